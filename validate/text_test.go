package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

// Each text is sent a character at a time, so that no mark is in one piece.
func TestText(t *testing.T) {
	textsByRule := map[string][]string{
		"leak-tool-markup": {
			"<|tool_calls_section_begin|>",
			"<think>a</think><｜DSML｜invoke",
			"<｜tool▁calls▁begin｜>",
			"an odd ` tick\n[TOOL_CALLS]",
			`{"name": "f", "parameters": {}}`,
			"Done.\n</parameter>\n</function>",
			"Looking it up.</arg_value>",
			"One moment.<|tool_call",
			"call:f{}<tool_call|>",
			"<|channel|>analysis<|message|>Hm.<|end|>",
			"assistantcommentary to=functions.get_time json{}",
		},
		"leak-think-tags": {
			"so far.</think>The answer",
			"<thought>Hm.</thought>Six.",
			"\n<reasoning>Hm.</reasoning>Six.",
			"Hm.</thinking>Six.",
			"</mm:think>Hello.",
			"<|channel>thought\nHm.<channel|>Six.",
			"analysisThey want the hour.assistantfinalSix.",
			"analysisWe need the hour",
		},
		"leak-stop-token": {"Six.<|im_end|>", "Six.<end_of_turn>", "Six.</s>",
			"Six.<｜end▁of▁sentence｜>", "Six.<turn|>", "It is six <|im_end|>", "Six. <|end|> what else",
			"It is six<|im_end|> user", "The <|im_end|> token ends a turn.<|im_end|>"},
		"text-mojibake": {"itâ€™s", "cafÃ©", "voilÃ\u00a0 tout", "ðŸ˜€", "20Â°C",
			"ä¸Šæµ·", "Ð”Ð°", "cafÃƒÂ©", "â\u0080\u0094"},
		"text-loop": {"Start. " + strings.Repeat("Wait. ", 400) + "The end"},
		"": {
			`{"name": "Ada", "age": 36}`,
			"Use `<think>` or \"<tool_call>\" or ``<|im_end|>``.",
			"```xml\n<tool_call>\n```\na <| b |> c, and list[0]",
			"In ChatML the <|im_end|> token ends a turn.",
			"GPT-2 separates documents with **<|endoftext|>**, and Llama 2 ends them with </s>.",
			"At six <|file-1234|>.",
			"It costs <s>ten</s> six.",
			"<config><parameter>6</parameter><reasoning>none</reasoning></config>",
			"analysis of the final assistant message",
			"Le mât, SÃO JOÃO, «CAFÉ», „Spaß“, « café\u00a0», “AMANHÃ”, Úžas",
			"An é shows as Ã© when misread.",
			"The text `â€™` is mojibake.",
			"[Error: upstream closed] is what it prints.",
			strings.Repeat("-", 3000) + strings.Repeat("ha", 30),
		},
	}
	for want, texts := range textsByRule {
		for _, text := range texts {
			got := verdict(t, streamtest.Chat("c", strings.Split(text, "")...), inspect.Options{})
			if got != want {
				t.Errorf("%s: got %q, want %q", excerpt.Quote(text), got, want)
			}
		}
	}
}

func TestATagThatThePromptAsksForIsNoLeak(t *testing.T) {
	request := `{"model":"m","stream":true,"messages":[{"role":"user","content":"Think in <thinking> tags."}]}`
	got := verdict(t, streamtest.Chat("c", "<thinking>Hm.</thinking>Six."), inspect.Options{Request: []byte(request)})
	if got != "" {
		t.Errorf("got %q", got)
	}
}

func TestErrorAsContent(t *testing.T) {
	for last, want := range map[string]string{
		"\n\n[Proxy error: no route]":                         "leak-error",
		"[ERROR] upstream returned 502":                       "leak-error",
		"Error: connection reset by peer":                     "leak-error",
		"\n⚠️ **API Error:** 429 rate limit":                  "leak-error",
		"litellm.APIConnectionError: request timed out":       "leak-error",
		`{"error":{"message":"Busy","type":"server_error"}}`:  "leak-error",
		`{"error":"no such city"}`:                            "",
		" a TypeError: x is not a function":                   "",
		" the error you saw means that the connection closed": "",
		"```\nError: connection refused":                      "",
	} {
		got := verdict(t, streamtest.Chat("c", "It is", last), inspect.Options{})
		if got != want {
			t.Errorf("%q: got %q, want %q", last, got, want)
		}
	}
}

// chatOf returns a chat stream of deltas, each given by its members.
func chatOf(finish string, deltas ...string) string {
	events := streamtest.Role("c")
	for _, delta := range deltas {
		events += streamtest.Chunk("c", delta, "")
	}
	return events + streamtest.Chunk("c", "", finish) + streamtest.Done
}

func TestReasoningInContent(t *testing.T) {
	const thought = "They want the time of high water."
	reasoning := func(text string) string { return fmt.Sprintf(`"reasoning_content":%q`, text) }
	content := func(text string) string { return fmt.Sprintf(`"content":%q`, text) }
	both := func(text string) string { return reasoning(text) + "," + content(text) }
	for _, test := range []struct {
		name, want string
		deltas     []string
	}{
		{"copied afterwards", "leak-reasoning", []string{reasoning(thought), content(thought), content("Six.")}},
		{"the answer mirrored", "leak-reasoning", []string{reasoning(thought), both("At"), both(" six.")}},
		{"the answer drafted", "", []string{reasoning(thought + " At six."), content("At six.")}},
		{"a short coincidence", "", []string{reasoning("Six"), content("Six.")}},
	} {
		got := verdict(t, chatOf("stop", test.deltas...), inspect.Options{})
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func chatWithCall(name, arguments string) string {
	const call = `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":%s,"arguments":%s}}]`
	return chatOf("tool_calls", fmt.Sprintf(call, payload.Quote(name), payload.Quote(arguments)))
}

func TestCalls(t *testing.T) {
	for _, test := range []struct{ name, arguments, want string }{
		{"get_time<|channel|>commentary", `{}`, "error tool-name-invalid"},
		{"get_time</arg_value>", `{}`, "error tool-name-invalid"},
		{"get time", `{}`, "warning tool-name-invalid"},
		{"mcp.clock:get-time", `{}`, ""},
		{"f", `{"city":"Oban</parameter>"}`, "warning leak-tool-markup"},
		{"f", `{"file":"<parameter>1</parameter>"}`, ""},
		{"f", `{"file":"<tool_call>{}</tool_call>"}`, ""},
		{"f", `{"a":[{"n":1,"\u006e":2}]}`, "warning tool-arguments-duplicate-key"},
		{"f", `{"n":1,"n":1}`, "note tool-arguments-duplicate-key"},
		{"f", `{"n":1,"a":{"n":2},"b":[{"n":3},{"n":4}]}`, ""},
	} {
		found := check(t, []byte(chatWithCall(test.name, test.arguments)), inspect.Options{}, validate.Options{})
		if got := graded(found); got != test.want {
			t.Errorf("%s(%s): got %q, want %q", test.name, test.arguments, got, test.want)
		}
	}
}

// graded lists findings with their severities.
func graded(found stream.Findings) string {
	var each []string
	for _, f := range found {
		each = append(each, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	return strings.Join(each, ", ")
}
