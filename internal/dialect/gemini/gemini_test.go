package gemini_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func gemini(parts ...string) string {
	var payloads []string
	for _, part := range parts {
		payloads = append(payloads, `{"responseId":"r","candidates":[{`+part+`}]}`)
	}
	return readtest.Events(payloads...)
}

func geminiParts(parts string) string { return `"content":{"role":"model","parts":[` + parts + `]}` }

func TestMessagesToSendBack(t *testing.T) {
	readtest.Messages{
		"the sample": {
			streamtest.Sample(t, "gemini-tool-calls"),
			`{"role":"model","parts":[{"text":"The weather tool takes a city.","thought":true},{"text":"Let me look."},` +
				`{"functionCall":{"name":"get_weather","args":{"city":"上海"}},"thoughtSignature":"d3JpdHRlbiBzYW1wbGU="}]}`,
		},
		"partial arguments": {readtest.Events(
			`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","willContinue":true,"partialArgs":[{"jsonPath":"$.l[0].s","stringValue":"a"},{"jsonPath":"$.l[0].s","stringValue":"b"}]}}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$['n']","numberValue":2}]}}]},"finishReason":"STOP"}]}`),
			`{"role":"model","parts":[{"functionCall":{"name":"f","args":{"l":[{"s":"ab"}],"n":2}}}]}`},
	}.Check(t)
}

func TestNothingThatAStreamCarriedIsDropped(t *testing.T) {
	readtest.Completions{
		"Gemini's citations": {
			gemini(`"index":0,"citationMetadata":{"citations":[{"n":1}]}`,
				`"citationMetadata":{"citations":[{"n":2}]},"finishReason":"STOP"`),
			"candidates[0].citationMetadata.citations", `[{"n":1},{"n":2}]`},
	}.Check(t)
}

func TestLegalShapesAndTheirFaultyNeighbours(t *testing.T) {
	code := geminiParts(`{"executableCode":{"code":"1"}}`)
	readtest.Streams{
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
			readtest.Events(`{"createTime":"2026","candidates":[{"finishReason":9}]}`),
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
	}.Check(t)
}

func TestOddPayloads(t *testing.T) {
	readtest.Streams{
		"a blocked prompt": {readtest.Events(`{"promptFeedback":{"blockReason":"SAFETY"}}`), "SAFETY", ""},
		"STOP on every chunk, as the first models sent it": {
			"HTTP/1.1 200 OK\n\n" + strings.Repeat(readtest.Events(`{"candidates":[{`+geminiParts(`{"text":"a"}`)+`,"finishReason":"STOP"}]}`), 3),
			`text "aaa", STOP`, ""},
	}.Check(t)
}

func TestPartsAreInTheOrderSent(t *testing.T) {
	readtest.Outlines{"text around an image": {
		gemini(geminiParts(`{"text":"a"},{"inlineData":{"data":"AA=="}},{"text":"b"}`),
			geminiParts(`{"text":"c"}`)+`,"finishReason":"STOP"`),
		"complete text:a <inlineData> text:bc",
	}}.Check(t)
}

func TestAPartWithTextUnderAnotherNameIsNamed(t *testing.T) {
	readtest.Findings{"content": {
		gemini(geminiParts(`{"content":"a"}`) + `,"finishReason":"STOP"`),
		"event-unknown", `note: a part with the field "content" is not one that gemini defines`,
	}}.Check(t)
}

func TestTheURLShowsANonStreamingResponse(t *testing.T) {
	for method, want := range map[string]bool{"generateContent": true, "streamGenerateContent": false} {
		s := readtest.One(t, `{"request":{"method":"POST","url":"https://example.com/models/m:`+method+`","body":{}},`+
			`"response":{"status":200,"body":{"candidates":[{`+geminiParts(`{"text":"a"}`)+`}]}}}`)
		if s.NonStreaming != want || strings.Contains(streamtest.Faults(s), "stream-cut") == want {
			t.Errorf("%s: NonStreaming is %t, with %s", method, s.NonStreaming, streamtest.Faults(s))
		}
	}
}
