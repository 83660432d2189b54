package inspect_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func events(payloads ...string) string {
	return "data: " + strings.Join(payloads, "\n\ndata: ") + "\n\n"
}

func chat(finish string, deltas ...string) string {
	sse := streamtest.Role("c")
	for _, delta := range deltas {
		sse += streamtest.Chunk("c", delta, "")
	}
	return sse + streamtest.Chunk("c", "", finish) + streamtest.Done
}

func TestChatMessagesToSendBack(t *testing.T) {
	call := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
	tests := map[string]struct{ input, want string }{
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
	}
	checkMessages(t, tests)
}

func TestMessagesToSendBackInOtherDialects(t *testing.T) {
	tests := map[string]struct{ input, want string }{
		"anthropic": {
			streamtest.Sample(t, "anthropic-tool-calls"),
			`{"role":"assistant","content":[{"type":"thinking","thinking":"The weather tool takes a city.","signature":"d3JpdHRlbiBzYW1wbGU="},` +
				`{"type":"text","text":"Let me look."},{"type":"tool_use","id":"toolu_01Hs5Jm9Pd2Xa6Qe8Uw4Gk7N","name":"get_weather","input":{"city": "上海"}}]}`,
		},
		"gemini": {
			streamtest.Sample(t, "gemini-tool-calls"),
			`{"role":"model","parts":[{"text":"The weather tool takes a city.","thought":true},{"text":"Let me look."},` +
				`{"functionCall":{"name":"get_weather","args":{"city":"上海"}},"thoughtSignature":"d3JpdHRlbiBzYW1wbGU="}]}`,
		},
		"gemini's partial arguments": {events(
			`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","willContinue":true,"partialArgs":[{"jsonPath":"$.l[0].s","stringValue":"a"},{"jsonPath":"$.l[0].s","stringValue":"b"}]}}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$['n']","numberValue":2}]}}]},"finishReason":"STOP"}]}`),
			`{"role":"model","parts":[{"functionCall":{"name":"f","args":{"l":[{"s":"ab"}],"n":2}}}]}`},
		"responses, cut": {
			strings.SplitAfter(streamtest.Sample(t, "responses-tool-calls"), `" look.","sequence_number":4}`)[0],
			`[{"id":"msg_4c1d","type":"message","status":"in_progress","role":"assistant","content":[{"type":"output_text","text":"Let me look."}]}]`,
		},
		"ollama": {
			streamtest.Sample(t, "ollama-text"),
			`{"role":"assistant","content":"9.9 is larger: it is 9.90, and 90 > 11."}`,
		},
		"dashscope": {
			streamtest.Sample(t, "dashscope-text"),
			`{"role":"assistant","content":"9.9 is larger: it is 9.90, and 90 > 11."}`,
		},
	}
	checkMessages(t, tests)
}

func checkMessages(t *testing.T, tests map[string]struct{ input, want string }) {
	t.Helper()
	for name, test := range tests {
		s := readOne(t, test.input)
		if got := string(dialect.Message(s, s.Choices[0])); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestCompletionKeepsWhatHasNoNeutralPlace(t *testing.T) {
	input := events(
		`{"id":"c","created":1,"model":"m","choices":[{"index":0,"delta":{"role":"assistant","content":"a","annotations":[1],"audio":{"data":"YQ=="}},"logprobs":{"content":[1]}}]}`,
		`{"id":"c","choices":[{"index":0,"delta":{"content":"b","annotations":[2],"audio":{"data":"Yg=="}},"logprobs":{"content":[2]},"finish_reason":"stop","seed":7}],"llmeu":{"a":1}}`,
		"[DONE]",
	)
	got := string(dialect.Completion(readOne(t, input)))
	want := `{"id":"c","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"message":{"role":"assistant","content":"ab",` +
		`"refusal":null,"annotations":[1,2],"audio":{"transcript":"","data":"YWI="}},"logprobs":{"content":[1,2]},"finish_reason":"stop","seed":7}],"llmeu":{"a":1}}`
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestARepairGivesTheMessageOfTheFixedExample(t *testing.T) {
	// The fixed examples of these rules say something other than what a repair can recover.
	exempt := []string{"anthropic-delta-misfit", "member-type", "key-echoed", "utf8-invalid"}
	repairs := 0
	for _, rule := range dialect.Rules("") {
		example := examples.Of(rule).Bytes()
		options := inspect.Options{Handling: example.Handling, Request: example.Request}
		failing, _ := inspect.ReadAll(bytes.NewReader(example.Failing), options)
		finding := failing[0].Findings.Of(rule)
		isRepaired := finding != nil && finding.Repair != "" && failing[0].Complete
		if !isRepaired || slices.Contains(exempt, rule.ID) {
			continue
		}
		got := said(failing[0])
		want := said(readOne(t, string(example.Fixed)))
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", rule.ID, got, want)
		}
		repairs++
	}
	if repairs < 20 {
		t.Errorf("only %d repairs were seen", repairs)
	}
}

// An oddStream is an input, with what [said] and [faults] must give for it.
type oddStream struct{ input, said, faults string }

func checkOddStreams(t *testing.T, tests map[string]oddStream) {
	t.Helper()
	for name, test := range tests {
		s := readOne(t, test.input)
		if said(s) != test.said || faults(s) != test.faults {
			t.Errorf("%s: got %s; %s\nwant %s; %s", name, said(s), faults(s), test.said, test.faults)
		}
	}
}

func TestOddPayloads(t *testing.T) {
	fragment := func(arguments string) string {
		return `"tool_calls":[{"index":0,"function":{"arguments":` + quote(arguments) + `}}]`
	}
	open := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f"}}]`
	role := streamtest.Role("c")
	tests := map[string]oddStream{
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
			events(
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
			events(`{"id":"c","citations":["u"],"choices":[{"index":0,"delta":{"role":"assistant","content":"a"},"finish_reason":"stop"}]}`),
			`text "a", stop`,
			"",
		},
		"a blocked prompt": {events(`{"promptFeedback":{"blockReason":"SAFETY"}}`), "SAFETY", ""},
		"no known dialect": {"event: tick\ndata: 1\n\ndata: {\"n\":2}\n\n", "", "dialect-unknown@2"},
		"Kimi's usage loses to the top level": {
			role + events(
				`{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"stop","usage":{"total_tokens":1}}]}`,
				`{"id":"c","choices":[],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
				"[DONE]",
			),
			"stop, 1+1=2",
			"",
		},
	}
	checkOddStreams(t, tests)
}

func TestOddFramingAndEndings(t *testing.T) {
	role := streamtest.Role("c")
	hi := streamtest.Text("c", "Hi")
	stop := streamtest.Stop("c")
	tests := map[string]oddStream{
		"an error is the only finding": {
			role + hi + "event: error\ndata: overloaded\n\n",
			`text "Hi", incomplete`,
			"stream-error@6",
		},
		"a cut in an event is one":    {role + hi + hi[:70], `text "Hi", incomplete`, "stream-cut@5"},
		"a lost event hides no other": {hi[:70] + "\n\n" + hi + stop, `text "Hi", stop, incomplete`, "json-invalid@1"},
		"all on one line": {
			strings.ReplaceAll(role+hi+stop, "\n", ""),
			`text "Hi", stop`,
			"sse-events-glued@1",
		},
		"line ends written out": {
			strings.ReplaceAll(role+hi+stop, "\n", `\n`),
			`text "Hi", stop`,
			"sse-events-glued@1",
		},
		"legal data over two lines": {
			role + strings.Replace(hi, `"choices":[`, "\"choices\":[\ndata: ", 1) + stop,
			`text "Hi", stop`,
			"",
		},
		"a misspelled field": {role + "D" + hi[1:] + stop, `text "Hi", stop`, "sse-prefix-missing@3"},
		"a paste wrapped in a string": {
			"See:\n" + role + strings.Replace(hi, "chunk", "ch\nunk", 1) + stop,
			`text "Hi", stop`,
			"",
		},
		"curl says who hung up": {
			role + hi + hi[:70] + "curl: (18) transfer closed\n",
			`text "Hi", incomplete`,
			"stream-cut@5",
		},
		"null as a string": {
			role + streamtest.Chunk("c", `"content":"Hi"`, "null") + stop,
			`text "Hi", stop`,
			"finish-empty@3",
		},
	}
	checkOddStreams(t, tests)
}

func TestOddLogs(t *testing.T) {
	role := streamtest.Role("c")
	hi := streamtest.Text("c", "Hi")
	stop := streamtest.Stop("c")
	asRecords := logged(`{"ts":%q,"chunk":%s}`, plain)
	tests := map[string]oddStream{
		"an error in a record": {
			asRecords(eachPayload(role+hi+events(`{"error":{"message":"no"}}`), "\n", plain)),
			`text "Hi", incomplete`,
			"stream-error@3",
		},
		"a log's own data": {
			logged("INFO %[2]s", plain)(role + `user data: {"name":"x"}` + "\n" + hi + stop),
			`text "Hi", stop`,
			"",
		},
		"a log line in a clean stream": {
			role + `WARN retry {"attempt":2}` + "\n" + hi + stop,
			`text "Hi", stop`,
			"sse-unknown-field@3",
		},
		"a cut line of a request": {
			logged("rid=1 %[2]s", plain)(role + hi[len(hi)-60:] + stop),
			"stop, incomplete",
			"capture-line-unread@3",
		},
		"a cut line of no request": {
			"rid=1 " + role + "INFO " + hi[len(hi)-60:] + logged("rid=1 %[2]s", plain)(stop),
			"stop, incomplete",
			"capture-line-unread@3",
		},
	}
	checkOddStreams(t, tests)
}

func TestProvidersAreNamedByTheirSigns(t *testing.T) {
	tests := []struct{ input, want string }{
		{streamtest.Sample(t, "qwen-tool-calls"), "qwen"},
		{streamtest.Sample(t, "kimi-tool-calls"), "kimi"},
		{streamtest.Sample(t, "openai-text"), "openai"},
		{streamtest.Sample(t, "llmeu-text"), "llmeu"},
		{streamtest.Sample(t, "qwen-reasoning"), ""}, // a model's name does not say who serves it
		{": OPENROUTER PROCESSING\n\n" + streamtest.Sample(t, "openai-text"), "openrouter"},
		{"> POST /v1 HTTP/2\n> Host: api.x.ai\n>\n< HTTP/2 200\n<\n" + streamtest.Chat("c"), "xai"},
	}
	for _, test := range tests {
		if got := readOne(t, test.input).Provider; got != test.want {
			t.Errorf("%s is %q, not %q", excerpt.Quote(test.input), got, test.want)
		}
	}
}
