package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func chat(finish string, deltas ...string) string {
	sse := streamtest.Role("c")
	for _, delta := range deltas {
		sse += streamtest.Chunk("c", delta, "")
	}
	return sse + streamtest.Chunk("c", "", finish) + streamtest.Done
}

// chatWithFields returns a chat stream in which each chunk's choice has one set of fields besides its delta.
func chatWithFields(fields ...string) string {
	input := streamtest.Role("c")
	for _, each := range fields {
		input += readtest.Events(`{"id":"c","choices":[{"index":0,"delta":{"content":"ha"},` + each + `}]}`)
	}
	return input + streamtest.Stop("c")
}

func TestMessagesToSendBack(t *testing.T) {
	call := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
	readtest.Messages{
		"reasoning beside calls": {chat("tool_calls", `"reasoning_content":"a"`, `"reasoning_content":"b"`, call+`}]`),
			`{"role":"assistant","content":null,"reasoning_content":"ab","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`},
		"a signature on its call": {chat("tool_calls", call+`,"extra_content":{"google":{"thought_signature":"s"}}}]`),
			`{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}]}`},
		"reasoning under two names counts once": {
			chat(
				"stop",
				`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]`,
				`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"}]`,
				`"content":"x"`,
			),
			`{"role":"assistant","content":"x","reasoning":"ab","reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"}]}`,
		},
		"Mistral's parts": {
			chat("stop", `"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]`, `"content":"x"`),
			`{"role":"assistant","content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"x"}]}`,
		},
		"a custom tool": {
			chat(
				"tool_calls",
				`"tool_calls":[{"index":0,"id":"a","type":"custom","custom":{"name":"f","input":"sel"}}]`,
				`"tool_calls":[{"index":0,"custom":{"input":"ect"}}]`,
			),
			`{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"custom","custom":{"name":"f","input":"select"}}]}`,
		},
		"function_call": {
			chat("function_call", `"function_call":{"name":"f","arguments":"{"}`, `"function_call":{"arguments":"}"}`),
			`{"role":"assistant","content":null,"function_call":{"name":"f","arguments":"{}"}}`,
		},
		"audio by its id": {
			chat("stop", `"audio":{"id":"au","transcript":"Hi","data":"YQ=="}`, `"audio":{"data":"Yg=="}`),
			`{"role":"assistant","content":"","audio":{"id":"au"}}`,
		},
		"a refusal": {
			chat("stop", `"refusal":"N"`, `"refusal":"o"`),
			`{"role":"assistant","content":null,"refusal":"No"}`,
		},
	}.Check(t)
}

func TestCompletionKeepsWhatHasNoNeutralPlace(t *testing.T) {
	input := readtest.Events(
		`{"id":"c","created":1,"model":"m","choices":[{"index":0,"delta":{"role":"assistant","content":"a","annotations":[1],"audio":{"data":"YQ=="}},"logprobs":{"content":[1]}}]}`,
		`{"id":"c","choices":[{"index":0,"delta":{"content":"b","annotations":[2],"audio":{"data":"Yg=="}},"logprobs":{"content":[2]},"finish_reason":"stop","seed":7}],"llmeu":{"a":1}}`,
		"[DONE]",
	)
	got := string(inspect.Completion(readtest.One(t, input)))
	want := `{"id":"c","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"message":{"role":"assistant","content":"ab",` +
		`"refusal":null,"annotations":[1,2],"audio":{"transcript":"","data":"YWI="}},"logprobs":{"content":[1,2]},"finish_reason":"stop","seed":7}],"llmeu":{"a":1}}`
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestNothingThatAStreamCarriedIsDropped(t *testing.T) {
	const message = "choices[0].message."
	readtest.Completions{
		"a vendor's text": {
			chat("stop", `"thinking":"first "`, `"thinking":"second"`), message + "thinking", `"first second"`},
		"a label that each chunk repeats": {
			chat("stop", `"lane":"a"`, `"lane":"a"`, `"lane":"a"`, `"lane":"b"`), message + "lane", `"b"`},
		"a vendor's text that each chunk has whole": {
			chat("stop", `"plan":"a"`, `"plan":"a b"`, `"plan":"a b c"`), message + "plan", `"a b c"`},
		"text and lists in a vendor's object": {
			chat(
				"stop",
				`"x":{"text":"a","level":"low","refs":[{"n":1}]}`,
				`"x":{"text":"b","level":"high","refs":[{"n":2}]}`,
			),
			message + "x", `{"text":"ab","level":"high","refs":[{"n":1},{"n":2}]}`},
		"an empty array with a space in it": {
			chat("stop", `"annotations":[ ]`, `"annotations":[{"n":1}]`), message + "annotations", `[{"n":1}]`},
		"a null that the schema requires": {chat("stop", `"content":"a"`), message + "refusal", `null`},
		"token ids, even the same ones": {
			chatWithFields(`"token_ids":[7]`, `"token_ids":[7]`, `"token_ids":[7]`, `"token_ids":[7]`),
			"choices[0].token_ids", `[7,7,7,7]`},
		"logprobs, even the same ones": {
			chatWithFields(`"logprobs":{"content":[{"p":0}]}`, `"logprobs":{"content":[{"p":0}]}`),
			"choices[0].logprobs", `{"content":[{"p":0},{"p":0}]}`},
		"citations that each chunk repeats": {
			readtest.Events(`{"id":"c","citations":["a"],"choices":[{"index":0,"delta":{"role":"assistant"}}]}`,
				`{"id":"c","citations":["a","b"],"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`),
			"citations", `["a","b"]`},
		"a name with an escape": {chat("stop", `"\u0063ontent":"a"`, `"content":"b"`), message + "content", `"ab"`},
	}.Check(t)
}

func TestOddPayloads(t *testing.T) {
	fragment := func(arguments string) string {
		return `"tool_calls":[{"index":0,"function":{"arguments":` + string(payload.Quote(arguments)) + `}}]`
	}
	open := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f"}}]`
	role := streamtest.Role("c")
	readtest.Streams{
		"laughter is not cumulative": {streamtest.Chat("c", "ha", "haha", "hahaha"), `text "hahahahahaha", stop`, ""},
		"nor is a number":            {streamtest.Chat("c", "1", "10", "0"), `text "1100", stop`, ""},
		"nesting is not a snapshot": {
			chat("tool_calls", open, fragment(`{"a":`), fragment(`{"a":1}`), fragment(`}`)),
			`a=f({"a":{"a":1}}), tool_calls`,
			"",
		},
		"a pair split in arguments": {
			chat("tool_calls", open, fragment(`{"a":"\ud83d`), fragment(`\ude00"}`)),
			`a=f({"a":"\ud83d\ude00"}), tool_calls`,
			"",
		},
		"text completions": {
			readtest.Events(
				`{"id":"c","object":"text_completion","choices":[{"index":0,"text":"a"}]}`,
				`{"id":"c","object":"text_completion","choices":[{"index":0,"text":"b","finish_reason":"stop"}]}`,
				"[DONE]",
			),
			`text "ab", stop`,
			"",
		},
		"calls out of order": {
			chat("tool_calls", strings.NewReplacer("0", "1", `"a"`, `"b"`).Replace(open), open),
			`a=f(), b=f(), tool_calls`,
			"",
		},
		"Perplexity needs no terminator": {
			readtest.Events(`{"id":"c","citations":["u"],"choices":[{"index":0,"delta":{"role":"assistant","content":"a"},"finish_reason":"stop"}]}`),
			`text "a", stop`,
			"",
		},
		"Kimi's usage loses to the top level": {
			role + readtest.Events(
				`{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"stop","usage":{"total_tokens":1}}]}`,
				`{"id":"c","choices":[],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
				"[DONE]",
			),
			"stop, 1+1=2",
			"",
		},
		"one call with no array around it": {
			chat(
				"tool_calls",
				`"tool_calls":{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}`,
			),
			"a=f({}), tool_calls", "member-type@3"},
		"the role again, and then new text": {
			chat("stop", `"content":"The ferry leaves"`, `"role":"assistant"`, `"content":" at six"`),
			`text "The ferry leaves at six", stop`, ""},
		"the role again, and then the same text": {
			chat("stop", `"content":"The ferry leaves"`, `"role":"assistant"`, `"content":"The ferry leaves at six"`),
			`text "The ferry leaves at six", stop`, "stream-restarted@5"},
		"Perplexity's non-streaming response": {
			`{"object":"chat.completion","choices":[{"message":{"content":"a"},"delta":{"content":""},"finish_reason":"stop"}]}`,
			`text "a", stop`, ""},
	}.Check(t)
}

func TestAnEmptyAnswerIsNotSentBack(t *testing.T) {
	s := readtest.One(t, chat("length", `"reasoning_content":"a"`))
	if message := inspect.Message(s, s.Choices[0]); message != nil {
		t.Errorf("got %s", message)
	}
}

func TestClaimsThatDependOnTheCase(t *testing.T) {
	const usage = `{"id":"c","object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":1,"completion_tokens":1}}`
	finished := streamtest.Role("c") + streamtest.Chunk("c", "", "stop")
	tests := map[string]struct {
		input, rule string
		client      stream.Client
		want        string
	}{
		"no object": {
			readtest.Events(`{"id":"c","choices":[{"index":0,"delta":{"role":"assistant"}}]}`),
			"object-name",
			stream.Python,
			"skips the chunk",
		},
		"an error of Groq's": {
			streamtest.Role("c") + readtest.Events(`{"id":"c","choices":[],"x_groq":{"error":"busy"}}`),
			"stream-error", stream.Python, "never sees the error"},
		"a chunk after the usage": {
			finished + readtest.Events(usage, `{"id":"c","object":"chat.completion.chunk","choices":[]}`),
			"usage-erased", stream.Python, "loses the usage"},
		"the text so far beside each delta": {
			chatWithFields(`"message":{"content":"ha"}`, `"message":{"content":"haha"}`),
			"message-beside-delta", stream.Node, "builds the text from it, or throws for a lost call"},
	}
	for name, test := range tests {
		got := ""
		for _, f := range readtest.One(t, test.input).Findings {
			if f.Rule.ID == test.rule {
				got = f.Breaks[test.client]
			}
		}
		if got != test.want {
			t.Errorf("%s: %s %q, want %q", name, test.client, got, test.want)
		}
	}
}

func TestPartsAreInTheOrderSent(t *testing.T) {
	call := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
	readtest.Outlines{"text around a call": {
		chat("tool_calls", `"reasoning":"r"`, `"content":"a"`, call+`}]`, `"content":"b"`),
		"complete reasoning:r text:a call:f{} text:b [reasoning-field] [content-after-call]",
	}}.Check(t)
}

// withFields returns a stream whose second chunk has more fields at its top level.
func withFields(fields string) string {
	chunk := `{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"Hi"}}],` + fields + `}`
	return streamtest.Role("c") + readtest.Events(chunk) + streamtest.Stop("c")
}

func TestChunksAreHeldAgainstTheDeclaration(t *testing.T) {
	const counts = `"prompt_tokens":1,"completion_tokens":1,"total_tokens":`
	readtest.Findings{
		"a time as a float":  {withFields(`"created":17.0`), "member-not-integer", "note: created is 17.0, not an integer"},
		"a time as a string": {withFields(`"created":"17"`), "member-type", "error: created is a string, not a number"},
		"a minor field":      {withFields(`"service_tier":1`), "member-type", "warning: service_tier is a number, not a string"},
		"empty usage":        {withFields(`"usage":{},"created":1,"model":"m"`), "member-missing", "note: usage has no prompt_tokens"},
		"null usage":         {withFields(`"usage":null,"created":1,"model":"m"`), "member-missing", ""},
		"no time":            {withFields(`"model":"m"`), "member-missing", "note: an event has no created"},
		"a null time":        {withFields(`"created":null,"model":"m"`), "member-missing", "note: created is null, not a number"},
		"a count as a float": {
			withFields(`"usage":{` + counts + `2.0}`), "member-not-integer", "note: usage.total_tokens is 2.0, not an integer"},
		"a wrong count has a rule of its own": {withFields(`"usage":{` + counts + `"2"}`), "member-type", ""},
		"so have arguments as an object": {
			chat("tool_calls", `"tool_calls":[{"index":0,"function":{"name":"f","arguments":{"a":1}}}]`), "member-type", ""},
		"a vendor's field": {withFields(`"cluster":"a"`), "member-strayed", ""},
		"a field of Gemini's": {
			withFields(`"candidates":[{}]`), "member-strayed", "note: candidates is a field of gemini, not of openai-chat"},
		"a text completion's logprobs": {
			chatWithFields(`"logprobs":{"tokens":null}`),
			"member-missing", "note: logprobs has the fields of a text completion, and no content"},
	}.Check(t)
}

func TestWhatOneQuotedChunkCanShow(t *testing.T) {
	quoted := func(chunk string) string { return "Type validation failed: Value: " + chunk + "\n" }
	fragment := func(fields string) string {
		return quoted(`{"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,` + fields + `"function":{"arguments":"{"}}]}}]}`)
	}
	readtest.Findings{
		"an empty type": {fragment(`"type":"",`), "tool-type-empty", `warning: a later fragment has "type": ""`},
		"no type":       {fragment(``), "tool-type-empty", ""},
		"an empty role before an ellipsis": {
			quoted(`{"choices":[{"index":0,"delta":{"role":""}}],...}`), "role-empty", `warning: a delta has "role": ""`},
		"what the ellipsis stands for": {quoted(`{"choices":[{"index":0,"delta":{}}],...}`), "object-name", ""},
	}.Check(t)
}

func TestTheTextSoFarIsEvidence(t *testing.T) {
	beside := func(deltasAndMessages ...string) string {
		input := streamtest.Role("c")
		for pair := range slices.Chunk(deltasAndMessages, 2) {
			const chunk = `{"id":"c","choices":[{"index":0,"delta":{"content":%q},"message":{"content":%q}}]}`
			input += readtest.Events(fmt.Sprintf(chunk, pair[0], pair[1]))
		}
		return input + streamtest.Stop("c")
	}
	readtest.Streams{
		"they agree":        {beside("Do", "Do", " not", "Do not"), `text "Do not", stop`, ""},
		"a lost chunk":      {beside("Do", "Do", " go", "Do not go"), `text "Do go", stop`, "message-text-differs@5"},
		"a lost last chunk": {beside("Do", "Do", "", "Do not"), `text "Do", stop`, "message-text-differs@5"},
		"a repeated chunk": {
			beside("1", "1", "0", "10", "0", "10"), `text "100", stop`, "message-text-differs@7"},
		"each message is its delta": {beside("Do", "Do", " not", " not", "", " not"), `text "Do not", stop`, ""},
	}.Check(t)
}

func TestAChunkThatComesTwiceIsKnownByItsPadding(t *testing.T) {
	padded := func(paddings ...string) string {
		input := streamtest.Role("c")
		for i, padding := range paddings {
			const chunk = `{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":%q}}],"obfuscation":%q}`
			input += readtest.Events(fmt.Sprintf(chunk, []string{"1", "0"}[min(i, 1)], padding))
		}
		finish := `{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"obfuscation":%q}`
		return input + readtest.Events(fmt.Sprintf(finish, paddings[0]+"x"), "[DONE]")
	}
	const said = `text "1000", stop`
	tests := readtest.Streams{
		"new padding each time":           {padded("aB3x", "Qm7t", "p0Lk", "Zz91"), said, ""},
		"the same padding":                {padded("aB3x", "Qm7t", "p0Lk", "p0Lk"), said, "event-duplicated@9"},
		"with a chunk between":            {padded("aB3x", "Qm7t", "p0Lk", "Qm7t"), said, "event-duplicated@9"},
		"short padding meets by chance":   {padded("aB3", "Qm7", "p0L", "p0L"), said, ""},
		"a recorder has masked each byte": {padded("XXXXX", "XXXXXX", "XXXXXX", "XXXXXX"), said, ""},
		"a recorder has replaced it": {
			strings.ReplaceAll(padded("REDACTED", "REDACTED", "REDACTED", "REDACTED"), "REDACTEDx", "REDACTED"), said, ""},
	}
	tests.Check(t)
	for _, test := range tests {
		readtest.SameInPieces(t, test[0])
	}
}

func TestZeroValuesOfAGoSDKAreNoOutput(t *testing.T) {
	s := readtest.One(t, `{"object":"chat.completion","choices":[{"index":0,"finish_reason":"stop",`+
		`"message":{"content":"Hi","audio":{"id":"","data":"","expires_at":0}},"logprobs":{"content":null}}]}`)
	if c := s.Choices[0]; len(c.Parts) != 1 || c.Extensions.Len() > 0 {
		t.Errorf("the parts are %v, and the extensions %s", c.Parts, c.Extensions)
	}
}

func TestCostAndDetailsOfUsage(t *testing.T) {
	for _, cost := range []string{`"cost":0.25`, `"cost":{"total_cost":0.25}`, `"estimated_cost":0.25`, `"cost_in_usd_ticks":2500000000`} {
		const details = `"prompt_tokens_details":{"cached_tokens":2,"audio_tokens":3,"image_tokens":0}`
		u := readtest.One(t, withFields(`"usage":{"prompt_tokens":9,`+details+`,`+cost+`}`)).Usage
		if got := fmt.Sprint(u.Cost.Value, u.Cached, u.InputDetails); got != "0.25 2 [{audio_tokens 3}]" {
			t.Errorf("%s: got %s", cost, got)
		}
	}
}

func TestALogThatBeginsBetweenTheRolesOfTwoChoices(t *testing.T) {
	const line = `INFO {"id":"c","choices":[{"index":%d,"delta":{%s},"finish_reason":%s}]}` + "\n"
	input := fmt.Sprintf(line, 1, `"role":"assistant"`, "null") +
		fmt.Sprintf(line, 0, `"content":"a"`, `"stop"`) + fmt.Sprintf(line, 1, `"content":"b"`, `"stop"`)
	readtest.Streams{"it starts late": {input, `text "a", stop, text "b", stop, incomplete`, "capture-starts-late@1"}}.Check(t)
}

func TestATextCompletionNeedsText(t *testing.T) {
	readtest.Findings{"a choice with only an index": {
		readtest.Events(`{"id":"c","object":"text_completion","choices":[{"index":0}]}`),
		"member-missing", "warning: a choice of a text completion has no text",
	}}.Check(t)
}

func TestADroppedConnectionMakesEveryClientThrow(t *testing.T) {
	body := streamtest.Role("c") + streamtest.Text("c", "Hi")
	for ending, want := range map[string]string{"": "takes it for a whole answer", "curl: (18) transfer closed\n": "throws"} {
		s := readtest.One(t, body+ending)
		if got := s.Findings[len(s.Findings)-1].Breaks[stream.Go]; got != want {
			t.Errorf("after %q, openai-go %s", ending, got)
		}
	}
}
