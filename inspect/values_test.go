package inspect_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// inCompletion returns the JSON at a path of the whole reply that a stream is rebuilt to.
func inCompletion(t *testing.T, input, path string) string {
	t.Helper()
	steps, err := payload.ParsePath(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(payload.JSON(inspect.Completion(readOne(t, input))).Value().Follow(steps).Raw())
}

// chatWithMembers returns a chat stream in which each chunk's choice has one set of members besides its delta.
func chatWithMembers(members ...string) string {
	input := streamtest.Role("c")
	for _, each := range members {
		input += events(`{"id":"c","choices":[{"index":0,"delta":{"content":"ha"},` + each + `}]}`)
	}
	return input + streamtest.Stop("c")
}

func gemini(parts ...string) string {
	var payloads []string
	for _, part := range parts {
		payloads = append(payloads, `{"responseId":"r","candidates":[{`+part+`}]}`)
	}
	return events(payloads...)
}

func geminiParts(parts string) string { return `"content":{"role":"model","parts":[` + parts + `]}` }

// anthropic returns a stream that has the given events between its opening and its end.
func anthropic(middle ...string) string {
	payloads := []string{`{"type":"message_start","message":{"id":"m","model":"a","usage":{"input_tokens":1}}}`}
	payloads = append(payloads, middle...)
	payloads = append(payloads,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}`,
		`{"type":"message_stop"}`)
	input := ""
	for _, each := range payloads {
		input += "event: " + payload.JSON(each).Value().Get("type").Str() + "\n" + events(each)
	}
	return input
}

func textBlock(index int, start, delta string) []string {
	return []string{
		fmt.Sprintf(
			`{"type":"content_block_start","index":%d,"content_block":{"type":"text","text":%q}}`,
			index,
			start,
		),
		fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%q}}`, index, delta),
		fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index),
	}
}

// responses returns a stream whose events are numbered from first. Each is given as its type and its other members.
func responses(first int, typesAndMembers ...string) string {
	var payloads []string
	for i := 0; i < len(typesAndMembers); i += 2 {
		payloads = append(payloads, fmt.Sprintf(`{"type":"response.%s",%s,"sequence_number":%d}`,
			typesAndMembers[i], typesAndMembers[i+1], first+i/2))
	}
	return events(payloads...)
}

func TestNothingThatAStreamCarriedIsDropped(t *testing.T) {
	const message = "choices[0].message."
	tests := map[string]struct{ input, path, want string }{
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
			chatWithMembers(`"token_ids":[7]`, `"token_ids":[7]`, `"token_ids":[7]`, `"token_ids":[7]`),
			"choices[0].token_ids", `[7,7,7,7]`},
		"logprobs, even the same ones": {
			chatWithMembers(`"logprobs":{"content":[{"p":0}]}`, `"logprobs":{"content":[{"p":0}]}`),
			"choices[0].logprobs", `{"content":[{"p":0},{"p":0}]}`},
		"citations that each chunk repeats": {
			events(`{"id":"c","citations":["a"],"choices":[{"index":0,"delta":{"role":"assistant"}}]}`,
				`{"id":"c","citations":["a","b"],"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`),
			"citations", `["a","b"]`},
		"a name with an escape": {chat("stop", `"\u0063ontent":"a"`, `"content":"b"`), message + "content", `"ab"`},
		"Gemini's citations": {
			gemini(`"index":0,"citationMetadata":{"citations":[{"n":1}]}`,
				`"citationMetadata":{"citations":[{"n":2}]},"finishReason":"STOP"`),
			"candidates[0].citationMetadata.citations", `[{"n":1},{"n":2}]`},
		"DashScope's image": {
			events(`{"request_id":"r","output":{"choices":[{"message":{"content":[{"text":"a"},{"image":"u"}]},"finish_reason":"stop"}]}}`),
			"output.choices[0].message.content", `[{"text":"a"},{"image":"u"}]`},
		"DashScope's usage for each choice": {
			events(
				`{"request_id":"r","output":{"choices":[{"index":0,"message":{}}]},"usage":{"input_tokens":5,"output_tokens":3,"total_tokens":8}}`,
				`{"request_id":"r","output":{"choices":[{"index":1,"message":{}}]},"usage":{"input_tokens":5,"output_tokens":4,"total_tokens":9}}`,
			),
			"usage", `{"input_tokens":5,"output_tokens":7,"total_tokens":12}`},
		"the name of a key in an answer": {
			responses(0, "created", `"response":{"id":"r","output":[]}`, "completed",
				`"response":{"id":"r","status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Use sk-abcdefghij0123456789"}]}]}`),
			"output[0].content[0].text", `"Use sk-abcdefghij0123456789"`},
	}
	for name, test := range tests {
		if got := inCompletion(t, test.input, test.path); got != test.want {
			t.Errorf("%s: %s is %s, want %s", name, test.path, got, test.want)
		}
	}
}

func TestLegalGeminiShapesAndTheirFaultyNeighbours(t *testing.T) {
	code := geminiParts(`{"executableCode":{"code":"1"}}`)
	checkOddStreams(t, map[string]oddStream{
		"Gemini in snake case": {
			`{"candidates":[{"content":{"parts":[{"function_call":{"name":"f","args":{}}}]},"finish_reason":"STOP"}],` +
				`"usage_metadata":{"prompt_token_count":5,"candidates_token_count":4,"total_token_count":9}}`,
			"=f({}), STOP, 5+4=9", ""},
		"Gemini's numbered reasons": {
			gemini(geminiParts(`{"text":"a"}`)+`,"finishReason":0`, `"index":0,"finishReason":2`),
			`text "a", MAX_TOKENS`,
			"",
		},
		"Vertex numbers them in its own way": {
			events(`{"createTime":"2026","candidates":[{"finishReason":9}]}`),
			"MALFORMED_FUNCTION_CALL, incomplete",
			"",
		},
		"Gemini's paths with quotes": {
			gemini(geminiParts(`{"functionCall":{"name":"f","partialArgs":[{"jsonPath":"$['a]b']['it\\'s']","numberValue":1}]}}`) +
				`,"finishReason":"STOP"`),
			`=f({"a]b":{"it's":1}}), STOP`, ""},
		"STOP between rounds of code": {
			gemini(code+`,"finishReason":"STOP"`, geminiParts(`{"text":"a"}`)+`,"finishReason":"STOP"`),
			`text "a", STOP`,
			"",
		},
		"text after STOP with no code": {
			gemini(geminiParts(`{"text":"a"}`)+`,"finishReason":"STOP"`, geminiParts(`{"text":"b"}`)),
			`text "ab", STOP`, "output-after-finish@3"},
	})
}

func TestLegalAnthropicShapesAndTheirFaultyNeighbours(t *testing.T) {
	withdrawn := []string{
		`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"delete","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"pa"}}`,
		`{"type":"content_block_stop","index":0,"incomplete":true}`,
	}
	checkOddStreams(t, map[string]oddStream{
		"a withdrawn call": {
			anthropic(append(withdrawn, textBlock(0, "", "a")...)...),
			`text "a", end_turn, 1+2=null`,
			"",
		},
		"a block that opens with the start of its text": {
			anthropic(textBlock(0, "At ", "six")...), `text "At six", end_turn, 1+2=null`, ""},
		"a block that opens with all its text": {
			anthropic(textBlock(0, "At six", "At six")...),
			`text "At six", end_turn, 1+2=null`,
			"text-start-repeated@8",
		},
	})
}

func TestLegalResponsesShapesAndTheirFaultyNeighbours(t *testing.T) {
	const (
		created   = `"response":{"id":"r","output":[]}`
		reasoning = `{"type":"reasoning","id":"i","content":[{"type":"reasoning_text","text":"ab"}]}`
		completed = `"response":{"id":"r","status":"completed","output":[` + reasoning + `]}`
		inItem    = `"item_id":"i","output_index":0,`
	)
	checkOddStreams(t, map[string]oddStream{
		"a resumed stream": {
			responses(7, "reasoning_text.delta", inItem+`"content_index":0,"delta":"b"`, "completed", completed),
			`reasoning "ab", completed`, ""},
		"a content index that counts the deltas": {
			responses(0, "created", created,
				"output_item.added", `"output_index":0,"item":{"type":"reasoning","id":"i"}`,
				"content_part.added", inItem+`"content_index":0,"part":{"type":"reasoning_text","text":""}`,
				"reasoning_text.delta", inItem+`"content_index":1,"delta":"a"`,
				"reasoning_text.delta", inItem+`"content_index":2,"delta":"b"`,
				"output_item.done", `"output_index":0,"item":`+reasoning,
				"completed", completed),
			`reasoning "ab", completed`, "responses-not-added@7"},
	})
}

func TestLegalChatShapesAndTheirFaultyNeighbours(t *testing.T) {
	checkOddStreams(t, map[string]oddStream{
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
		"Perplexity's whole reply": {
			`{"object":"chat.completion","choices":[{"message":{"content":"a"},"delta":{"content":""},"finish_reason":"stop"}]}`,
			`text "a", stop`, ""},
	})
}

func TestPartsAreInTheOrderSent(t *testing.T) {
	call := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]`
	search := []string{
		`{"type":"content_block_start","index":1,"content_block":{"type":"server_tool_use","id":"s","name":"search"}}`,
		`{"type":"content_block_stop","index":1}`,
	}
	inputs := map[string]string{
		"reasoning r, text a, call {}, text b": chat(
			"tool_calls",
			`"reasoning":"r"`,
			`"content":"a"`,
			call,
			`"content":"b"`,
		),
		"text a, other , text b": anthropic(slices.Concat(textBlock(0, "", "a"), search, textBlock(2, "", "b"))...),
		"text a, other , text bc": gemini(geminiParts(`{"text":"a"},{"inlineData":{"data":"AA=="}},{"text":"b"}`),
			geminiParts(`{"text":"c"}`)+`,"finishReason":"STOP"`),
	}
	for want, input := range inputs {
		s := readOne(t, input)
		var parts []string
		for _, p := range s.Choices[0].Parts {
			parts = append(parts, string(p.Kind)+" "+p.Text)
		}
		if got := strings.Join(parts, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if encoded, err := json.Marshal(s); err != nil || !strings.Contains(string(encoded), `"parts":[`) {
			t.Errorf("%s: the JSON does not give the order: %s %v", want, encoded, err)
		}
	}
}

func TestEveryInputEndsInAStatus(t *testing.T) {
	tests := map[string]struct {
		input string
		want  stream.Status
	}{
		"whole": {streamtest.Chat("c", "a"), stream.StatusComplete},
		"cut":   {streamtest.Role("c"), stream.StatusIncomplete},
		"an event lost": {
			streamtest.Role("c") + "data: {\"id\n\n" + streamtest.Stop("c"),
			stream.StatusIncomplete,
		},
		"an error":              {streamtest.Role("c") + events(`{"error":{"message":"no"}}`), stream.StatusFailed},
		"an aborted generation": {chat("error", `"content":"a"`), stream.StatusFailed},
		"a refusal": {
			"HTTP/1.1 400 Bad Request\n\n{\"error\":{\"message\":\"no\"}}\n",
			stream.StatusRefused,
		},
		"an unknown dialect":     {events(`{"event":"message"}`, `{"event":"error"}`), stream.StatusUnknown},
		"a response in progress": {`{"object":"response","status":"in_progress","output":[]}`, stream.StatusUnknown},
	}
	for name, test := range tests {
		s := readOne(t, test.input)
		if s.Status != test.want || s.Complete != (test.want == stream.StatusComplete) {
			t.Errorf("%s: the status is %s and Complete is %t, want %s", name, s.Status, s.Complete, test.want)
		}
		needsCause := test.want != stream.StatusComplete && test.want != stream.StatusUnknown
		if needsCause != (s.Cause.Line > 0) {
			t.Errorf("%s: the cause is %+v", name, s.Cause)
		}
	}
}

func TestAFallbackNamesTheModel(t *testing.T) {
	s := readOne(t, anthropic(
		`{"type":"content_block_start","index":0,"content_block":{"type":"fallback","to":{"model":"b"}}}`,
		`{"type":"content_block_stop","index":0}`))
	if s.Model != "b" || faults(s) != "" {
		t.Errorf("the model is %q, with %s", s.Model, faults(s))
	}
}

func TestAnEmptyAnswerIsNotSentBack(t *testing.T) {
	s := readOne(t, chat("length", `"reasoning_content":"a"`))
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
			events(`{"id":"c","choices":[{"index":0,"delta":{"role":"assistant"}}]}`),
			"object-name",
			stream.Python,
			"skips the chunk",
		},
		"an error of Groq's": {
			streamtest.Role("c") + events(`{"id":"c","choices":[],"x_groq":{"error":"busy"}}`),
			"stream-error", stream.Python, "never sees the error"},
		"a chunk after the usage": {
			finished + events(usage, `{"id":"c","object":"chat.completion.chunk","choices":[]}`),
			"usage-erased", stream.Python, "loses the usage"},
		"the text so far beside each delta": {
			chatWithMembers(`"message":{"content":"ha"}`, `"message":{"content":"haha"}`),
			"message-beside-delta", stream.Node, "builds the text from it, or throws for a lost call"},
	}
	for name, test := range tests {
		got := ""
		for _, f := range readOne(t, test.input).Findings {
			if f.Rule.ID == test.rule {
				got = f.Breaks[test.client]
			}
		}
		if got != test.want {
			t.Errorf("%s: %s %q, want %q", name, test.client, got, test.want)
		}
	}
}
