package diff_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

// uiStream returns a stream of the AI SDK that says "Hello", and then has the given events.
func uiStream(events ...string) string {
	opening := []string{
		`{"type":"start"}`,
		`{"type":"text-start","id":"t"}`,
		`{"type":"text-delta","id":"t","delta":"Hello"}`,
		`{"type":"text-end","id":"t"}`,
	}
	return "data: " + strings.Join(append(opening, events...), "\n\ndata: ") + "\n\n" + streamtest.Done
}

func TestWhatABackendLoses(t *testing.T) {
	const (
		hello   = `"content":"Hello"`
		finish  = `{"type":"finish"}`
		stop    = `{"type":"finish","finishReason":"stop"}`
		ownData = `{"type":"data-status","data":1}`
		ownCall = `{"type":"tool-input-available","toolCallId":"own","toolName":"time","input":{}}`
		failure = `{"type":"error","errorText":"An error occurred."}`
	)
	plain := reply("c", "stop", hello)
	reasoned := reply("c", "stop", `"reasoning":"Hm."`, hello)
	limited := reply("c", "length", hello)
	cited := reply("c", "stop", hello, `"annotations":[{"type":"url_citation","url_citation":{"url":"a.org"}}]`)
	called := reply("c", "tool_calls", hello, call(0, "call_a", "time", "{}"))
	failed := streamtest.Role("c") + streamtest.Text("c", "Hello") + `data: {"error":{"message":"Overloaded"}}` + "\n\n"

	runVerdictTests(t, []verdictTest{
		{name: "nothing", a: plain, b: uiStream(ownData, finish), want: "same-message"},
		{name: "a call of its own", a: plain, b: uiStream(ownCall, finish), want: "same-message (tool_calls[0])"},
		{name: "reasoning", a: reasoned, b: uiStream(finish), want: "different reasoning"},
		{name: "citations", a: cited, b: uiStream(finish), want: "different other_output"},
		{name: "a call's id", a: called, b: uiStream(ownCall, finish), want: "different tool_calls[0].id"},
		{name: "no word of a cut answer", a: limited, b: uiStream(finish), want: "same-message (finish_reason)"},
		{name: "a cut answer called whole", a: limited, b: uiStream(stop), want: "different finish_reason"},
		{name: "a failure passed on", a: failed, b: uiStream(failure), want: "same-message (error) but"},
		{name: "a failure hidden", a: failed, b: uiStream(finish), want: "different complete error"},
	})
}
