package validate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

func findingsOf(t *testing.T, input string) stream.Findings {
	t.Helper()
	return check(t, []byte(input), inspect.Options{}, validate.Options{})
}

func TestFloodsAndLoops(t *testing.T) {
	const limit, flood, loop = "warning answer-token-limit", "warning text-whitespace", "warning text-loop"
	repeat := strings.Repeat
	for _, test := range []struct{ name, text, finish, want string }{
		{"a flood at the end", "Done." + repeat(" \t\n ", 250), "stop", flood},
		{"a flood inside", "上" + repeat("\u3000", 1000) + repeat("海。", 2), "stop", flood},
		{"just short of one", "a" + repeat(" ", 999) + "b", "stop", ""},
		{"a flood up to the limit", "{" + repeat("\n", 120), "length", flood},
		{"an indent at the limit", "{" + repeat(" ", 119), "length", limit},
		{"a padded table", repeat("| 0"+repeat(" ", 300)+"|\n", 20), "stop", ""},
		{"a ruled line at the limit", "Times\n" + repeat("–", 60), "length", limit},
		{"a row of zeros at the limit", "[" + repeat("0, ", 90), "length", limit},
		{"a line that never ends", repeat("-", 1000), "length", loop},
		{"one token up to the limit", repeat("!", 120), "length", loop},
		{"seven repeats", repeat("Let me check again. ", 7), "length", limit},
		{"eight repeats", repeat("Let me check again. ", 8), "length", loop},
	} {
		input := chatOf(test.finish, `"content":`+string(payload.Quote(test.text)))
		if got := graded(findingsOf(t, input)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
	if got := graded(findingsOf(t, chatWithCall("f", "{"+repeat("\n", 1000)+"}"))); !strings.Contains(got, flood) {
		t.Errorf("in arguments: got %q", got)
	}
}

func TestEmptyDeltas(t *testing.T) {
	empty := func(count int) []string { return slices.Repeat([]string{`"content":""`}, count) }
	text := []string{`"content":"The"`, `"content":" tide"`, `"content":" is"`}
	for _, test := range []struct {
		name, finish, want string
		deltas             []string
	}{
		{"up to the limit", "length", "warning text-empty-deltas", slices.Concat(text, empty(100))},
		{"too few", "length", "warning answer-token-limit", slices.Concat(text, empty(99))},
		{"two short runs", "stop", "", slices.Concat(empty(60), text, empty(60))},
		{"keep-alives", "stop", "note text-empty-deltas", slices.Concat(empty(100), text)},
		{
			"keep-alives, and then the limit", "length", "note text-empty-deltas, warning answer-token-limit",
			slices.Concat(empty(100), text),
		},
	} {
		if got := graded(findingsOf(t, chatOf(test.finish, test.deltas...))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestArgumentsInOneEvent(t *testing.T) {
	arguments := func(size int) string { return `{"a":"` + strings.Repeat("-", size-len(`{"a":""}`)) + `"}` }
	if got := graded(findingsOf(t, chatWithCall("f", arguments(1000)))); got != "note tool-arguments-at-once" {
		t.Errorf("got %q", got)
	}
	gemini := `data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"f","args":` +
		arguments(2000) + `}}]},"finishReason":"STOP"}]}` + "\n\n"
	for _, input := range []string{chatWithCall("f", arguments(999)), gemini} {
		if got := graded(findingsOf(t, input)); got != "" {
			t.Errorf("got %q", got)
		}
	}
}

func TestArgumentsThatLackTheirStartAreNotTheModelsFaultAlone(t *testing.T) {
	for _, arguments := range []string{`"city": "Oslo"}`, `city": "Oslo"}`, `"Oslo"}`} {
		found := findingsOf(t, chatWithCall("f", arguments))
		if len(found) != 1 || found[0].Blame != stream.ServerOrModel || !strings.Contains(found[0].Message, "start") {
			t.Errorf("%s: got %v", arguments, found)
		}
	}
}

func TestALimitThatTheRequestDidNotSetIsNotTheClients(t *testing.T) {
	for limit, want := range map[string]stream.Blame{``: stream.Server, `,"max_tokens":9`: stream.Caller} {
		reading := inspect.Options{Request: []byte(`{"model":"m","stream":true,"messages":[]` + limit + `}`)}
		options := validate.Options{Select: []string{"answer-*"}}
		found := check(t, []byte(chatOf("length", `"content":"a"`)), reading, options)
		if len(found) != 1 || found[0].Blame != want {
			t.Errorf("with %q: got %v", limit, found)
		}
	}
}

func TestMarkupThatModelsWriteByDesign(t *testing.T) {
	for _, test := range []struct{ model, text, want string }{
		{"claude-3-opus", "<thinking>Hm.</thinking>Six.", ""},
		{"us.amazon.Nova-pro", "<thinking>Hm.</thinking>Six.", ""},
		{"claude-3-opus", "<think>Hm.</think>Six.", "leak-think-tags"},
		{"glm-4.5v", "At <|begin_of_box|>six<|end_of_box|>.", ""},
	} {
		input := strings.ReplaceAll(streamtest.Chat("c", test.text), `"m"`, `"`+test.model+`"`)
		if got := verdict(t, input, inspect.Options{}); got != test.want {
			t.Errorf("%s from %s: got %q, want %q", test.text, test.model, got, test.want)
		}
	}
}

func TestGeminisCountFallsOnlyAfterItsOwnTool(t *testing.T) {
	const event = `data: {"candidates":[{"content":{"role":"model","parts":[%s]}%s}],"responseId":"r",` +
		`"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":%d,"totalTokenCount":%d}}` + "\n\n"
	withTool := fmt.Sprintf(event, `{"text":"a"}`, "", 12, 21) + fmt.Sprintf(event, `{"text":"b"}`, "", 3, 12) +
		strings.Replace(fmt.Sprintf(event, `{"text":"c"}`, `,"finishReason":"STOP"`, 6, 20),
			`"totalTokenCount"`, `"toolUsePromptTokenCount":5,"totalTokenCount"`, 1)
	if got := verdict(t, withTool, inspect.Options{}); got != "" {
		t.Errorf("with a tool that only the last event shows: got %q", got)
	}
	for first, want := range map[string]string{
		`{"text":"The ferry"}`:                                "usage-falls",
		`{"executableCode":{"language":"PYTHON","code":"1"}}`: "",
	} {
		input := fmt.Sprintf(event, first, "", 12, 21) +
			fmt.Sprintf(event, `{"text":"Six."}`, `,"finishReason":"STOP"`, 6, 15)
		if got := verdict(t, input, inspect.Options{}); got != want {
			t.Errorf("after %s: got %q, want %q", first, got, want)
		}
	}
}

func TestACauseNamesTheClientsOfWhatItHides(t *testing.T) {
	found := findingsOf(t, chatOf("length", `"content":"`+strings.Repeat("Let me see. ", 20)+`"`))
	if graded(found) != "warning text-loop" || found[0].Breaks[stream.Python] != "throws" {
		t.Errorf("got %v", found)
	}
}

func TestTheLimitMayCutACharacter(t *testing.T) {
	for finish, want := range map[string]string{"length": "answer-token-limit", "stop": "text-broken-character"} {
		if got := verdict(t, chatOf(finish, `"content":"a\ufffd"`), inspect.Options{}); got != want {
			t.Errorf("%s: got %q, want %q", finish, got, want)
		}
	}
}

func TestEmptyDeltasInOtherDialects(t *testing.T) {
	// Each is the events before the text, an event with a piece of text, and the events that end the stream.
	for dialect, events := range map[string][3]string{
		"anthropic": {
			`{"type":"message_start","message":{"id":"m"}}` + "\n" +
				`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}`,
			`{"type":"content_block_stop","index":0}` + "\n" +
				`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}` + "\n" + `{"type":"message_stop"}`,
		},
		"responses": {
			`{"type":"response.created","response":{"id":"r"}}`,
			`{"type":"response.output_text.delta","item_id":"m","output_index":0,"content_index":0,"delta":%q}`,
			`{"type":"response.incomplete","response":{"id":"r","status":"incomplete",` +
				`"incomplete_details":{"reason":"max_output_tokens"}}}`,
		},
		"gemini": {
			"", `{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]}}]}`,
			`{"candidates":[{"finishReason":"MAX_TOKENS"}]}`,
		},
		"ollama": {
			"", `{"model":"m","message":{"role":"assistant","content":%q},"done":false}`,
			`{"model":"m","message":{"role":"assistant","content":""},"done":true,"done_reason":"length"}`,
		},
	} {
		piece := func(text string) string { return fmt.Sprintf(events[1], text) + "\n" }
		input := events[0] + "\n" + piece("Six.") + strings.Repeat(piece(""), 200) + events[2] + "\n"
		options := validate.Options{Select: []string{"text-*", "answer-*"}}
		if got := graded(check(t, []byte(input), inspect.Options{}, options)); got != "warning text-empty-deltas" {
			t.Errorf("%s: got %q", dialect, got)
		}
	}
}
