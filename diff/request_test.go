package diff_test

import (
	"testing"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const chatRequest = `{"model":"m","stream":true,"max_tokens":50,"parallel_tool_calls":false,"messages":[` +
	`{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"},{"role":"user","content":"Time?"}],` +
	`"tools":[{"type":"function","function":{"name":"time","parameters":{"type":"object"}}}]}`

func compareRequests(t *testing.T, replyB, requestB string, options diff.Options) string {
	a := readWith(t, streamtest.Chat("c", "Noon."), inspect.Options{Request: []byte(chatRequest)})
	b := readWith(t, replyB, inspect.Options{Request: []byte(requestB)})
	return outline(diff.Compare(diff.Pair{A: a, B: b}, options))
}

func TestRequestsInOneDialect(t *testing.T) {
	const hi, time = `"content":"Hi"`, `"content":"Time?"`
	for _, test := range []struct {
		edits []string
		want  string
	}{
		{
			[]string{`"messages":[`, `"messages":[{"role":"system","content":"Be safe"},`},
			"different request.messages[0]",
		},
		{
			[]string{`"parallel_tool_calls":false`, `"temperature":0`},
			"different request.parallel_tool_calls request.temperature",
		},
		{[]string{"Time?", "Date?"}, "different request.messages[2]"},
		{[]string{hi, time, time, hi}, "different request.messages.order"},
		{[]string{`{"type":"object"}`, `{"type":"object","required":["zone"]}`}, "different request.tools[0]"},
		{[]string{`"model":"m"`, `"model":"cheap"`}, "different request.model"},
		{
			[]string{hi, `"content":[{"type":"text","text":"Hi","cache_control":{"type":"ephemeral"}}]`},
			"different request.messages[0]",
		},
		{[]string{hi, `"content":[{"type":"text","text":"Hi"}]`}, "identical"},
		{[]string{`"stream":true`, `"user":null, "stream": true`}, "identical"},
	} {
		got := compareRequests(t, streamtest.Chat("c", "Noon."), edit(t, chatRequest, test.edits...), diff.Options{})
		if got != test.want {
			t.Errorf("%q: got %q, want %q", test.edits, got, test.want)
		}
	}
}

func TestRequestsDoNotCountBetweenProviders(t *testing.T) {
	other := edit(t, chatRequest, "50", "60")
	got := compareRequests(t, streamtest.Chat("d", "Noon."), other, diff.Options{View: diff.ViewProviders})
	if got != "same-message" {
		t.Errorf("got %q", got)
	}
}

func TestAWholeTwinIsAskedForWithoutStreaming(t *testing.T) {
	const whole = `{"id":"d","object":"chat.completion","model":"m",` +
		`"choices":[{"index":0,"message":{"role":"assistant","content":"Noon."},"finish_reason":"stop"}]}`
	got := compareRequests(t, whole, edit(t, chatRequest, `"stream":true,`, ""), diff.Options{})
	if got != "same-message" {
		t.Errorf("got %q", got)
	}
}

func TestRequestsInTwoDialects(t *testing.T) {
	const whole = `{"id":"d","type":"message","role":"assistant","model":"m",` +
		`"content":[{"type":"text","text":"Noon."}],"stop_reason":"end_turn"}`
	const translated = `{"model":"m","max_tokens":50,"tool_choice":{"type":"auto","disable_parallel_tool_use":true},` +
		`"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":[{"type":"text","text":"Hello"}]},` +
		`{"role":"user","content":"Time?"}],"tools":[{"name":"time","input_schema":{"type":"object"}}]}`
	for request, want := range map[string]string{
		translated:                     "same-message",
		edit(t, translated, "50", "9"): "different request.token_limit",
		edit(t, translated, `"messages"`, `"system":"Be safe","messages"`): "different request.system",
	} {
		if got := compareRequests(t, whole, request, ignoring("findings")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
