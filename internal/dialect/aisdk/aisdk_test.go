package aisdk_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func typedEvents(events ...string) string { return readtest.Tagged("type", events...) }

const (
	uiTextStart = `text-start "id":"t"`
	uiTextDelta = `text-delta "id":"t","delta":"Hi"`
	uiTextEnd   = `text-end "id":"t"`
	uiCall      = `tool-input-available "toolCallId":"a","toolName":"f","input":{}`
)

const oldDataStream = `f:{"messageId":"m"}
g:"Hm."
0:"Let me"
0:" look."
b:{"toolCallId":"a","toolName":"f"}
c:{"toolCallId":"a","argsTextDelta":"{\"n\": 1}"}
9:{"toolCallId":"a","toolName":"f","args":{"n":1}}
a:{"toolCallId":"a","result":"six"}
e:{"finishReason":"tool-calls"}
f:{"messageId":"m"}
2:[{"n":1}]
0:"Six."
d:{"finishReason":"stop","usage":{"promptTokens":5,"completionTokens":9}}
`

var outlines = readtest.Outlines{
	"only [DONE] ends it": {typedEvents(uiTextStart, uiTextDelta, uiTextEnd, "[DONE]"), "complete text:Hi"},
	"only finish ends it": {typedEvents(uiTextStart, uiTextDelta, uiTextEnd, "finish"), "complete text:Hi"},
	"[DONE] too soon":     {typedEvents("start", uiTextStart, uiTextDelta, "[DONE]"), "incomplete text:Hi [stream-cut]"},
	"an abort":            {typedEvents("start", uiTextStart, uiTextDelta, "abort", "[DONE]"), "failed text:Hi"},
	"data after finish":   {typedEvents("start", "finish", `data-cost "data":1`, "[DONE]"), "complete <data-cost>"},
	"cut after an early finish": {
		typedEvents("start", "finish", uiTextStart, uiTextDelta),
		"incomplete text:Hi [ui-after-finish] [stream-cut]",
	},
	"a step is taken back": {
		typedEvents("start-step", uiCall, "reset-step", uiTextStart, uiTextDelta, uiTextEnd, "finish"),
		"complete <step-start> text:Hi [ui-version]",
	},
	"the SDK's fullStream in place of the UI stream": {
		typedEvents("start", uiTextStart, `text-delta "id":"t","text":"Hi"`, uiTextEnd, "finish"),
		"complete text:Hi [ui-event-invalid]",
	},
	"two messages in a file": {
		strings.Repeat(typedEvents("start", uiCall, "finish", "[DONE]"), 2),
		"complete call:f{}; complete call:f{}",
	},
	"the old format": {oldDataStream,
		`complete <step-start> reasoning:Hm. text:Let me look. call:f{"n": 1} result:fsix ` +
			"<step-start> <data> text:Six. [ui-old-format]",
	},
	"a ping before the start": {typedEvents("ping", uiCall, "finish"), "complete call:f{} [ui-type-unknown]"},
	"the old format, cut":     {"0:\"Hi\"\n0:\"!\"\n", "incomplete text:Hi! [ui-old-format] [stream-cut]"},
	"a finish that an error quotes": {
		`Type validation failed: Value: {"type":"finish","finishReason":"stop"}.`, "incomplete [capture-starts-late]"},
}

func TestStreams(t *testing.T) { outlines.Check(t) }

func TestAPrivateProtocolThatBeginsWithStartIsOfNoDialect(t *testing.T) {
	s := readtest.One(t, typedEvents("start", `token "text":"Hi"`, "done"))
	if s.Dialect != stream.SSE || s.Status != stream.StatusUnknown {
		t.Errorf("it is %s and %s", s.Dialect, s.Status)
	}
}

func TestMessageToSendBack(t *testing.T) {
	const want = `{"id":"msg_4fT9","role":"assistant","parts":[{"type":"step-start"},
			{"type":"tool-get_weather","toolCallId":"call_7Hq2","state":"output-available",
			 "input":{"city":"Zürich"},"output":{"sky":"clear","celsius":18}},
			{"type":"step-start"},{"type":"data-status","id":"s1","data":{"phase":"writing"}},
			{"type":"text","text":"It is clear and 18 °C in Zürich."}]}`
	s := readtest.One(t, streamtest.Sample(t, "ai-sdk-ui-steps"))
	if got := inspect.Message(s, s.Choices[0]); !payload.Equal(got, payload.JSON(want)) {
		t.Errorf("got %s", got)
	}
}

func TestAnUnknownEventAfterABareStartIsReportedOnItsLine(t *testing.T) {
	s := readtest.One(t, typedEvents("start", "oops", `text-start "id":"a"`, `text-end "id":"a"`, "finish", "[DONE]"))
	if streamtest.Faults(s) != "ui-type-unknown@3" {
		t.Errorf("got %s", streamtest.Faults(s))
	}
}

func TestAnApprovalIsSentBackWithItsSignature(t *testing.T) {
	const (
		request  = `tool-approval-request "approvalId":"p","toolCallId":"a","signature":"s","reason":null`
		response = `tool-approval-response "approvalId":"p","approved":true`
		message  = `{"id":"","role":"assistant","parts":[{"type":"tool-f","toolCallId":"a","state":"approval-%s","input":{},"approval":%s}]}`
	)
	readtest.Messages{
		"requested": {typedEvents(uiCall, request, "finish"), fmt.Sprintf(message, "requested", `{"id":"p","signature":"s"}`)},
		"answered": {
			typedEvents(uiCall, request, response, "finish"),
			fmt.Sprintf(message, "responded", `{"id":"p","signature":"s","approved":true}`)},
	}.Check(t)
}

func TestAStepKnowsItsEnd(t *testing.T) {
	parts := readtest.One(t, typedEvents("start", "start-step", "finish-step", "start-step")).Choices[0].Parts
	if parts[0].End.Line != 5 || parts[1].End.Line != 0 {
		t.Errorf("the steps end at %v and %v", parts[0].End, parts[1].End)
	}
}

func asUIStream(t *rapid.T, m streamtest.Message) string {
	events := []string{"start", `reasoning-start "id":"t"`}
	events = append(events, readtest.EachPiece(t, `reasoning-delta "id":"t","delta":%s`, m.Reasoning)...)
	events = append(events, `reasoning-end "id":"t"`, uiTextStart)
	events = append(events, readtest.EachPiece(t, `text-delta "id":"t","delta":%s`, m.Content)...)
	for i, arguments := range m.Arguments {
		id := fmt.Sprintf(`"toolCallId":"c%d"`, i)
		events = append(events, "tool-input-start "+id+`,"toolName":"f"`)
		events = append(events, readtest.EachPiece(t, "tool-input-delta "+id+`,"inputTextDelta":%s`, arguments)...)
		events = append(events, "tool-input-available "+id+`,"toolName":"f","input":`+arguments)
	}
	return typedEvents(append(events, uiTextEnd, "finish", "[DONE]")...)
}

func asDataStream(t *rapid.T, m streamtest.Message) string {
	lines := []string{`f:{"messageId":"m"}`}
	lines = append(lines, readtest.EachPiece(t, "g:%s", m.Reasoning)...)
	lines = append(lines, readtest.EachPiece(t, "0:%s", m.Content)...)
	for i, arguments := range m.Arguments {
		lines = append(lines, fmt.Sprintf(`9:{"toolCallId":"c%d","toolName":"f","args":%s}`, i, arguments))
	}
	return strings.Join(lines, "\n") + "\n" + `d:{"finishReason":"stop"}` + "\n"
}

func TestAnyChunkingGivesTheMessage(t *testing.T) {
	t.Run("the UI message stream", func(t *testing.T) { readtest.AnyChunking(t, asUIStream) })
	t.Run("the data stream", func(t *testing.T) { readtest.AnyChunking(t, asDataStream) })
}

// FuzzDecoder holds that no input crashes the decoder, and that the sizes of reads change nothing.
func FuzzDecoder(f *testing.F) {
	for _, test := range outlines {
		f.Add(test[0])
	}
	f.Add(streamtest.Sample(f, "ai-sdk-ui-steps"))
	f.Fuzz(func(t *testing.T, input string) { readtest.SameInPieces(t, input) })
}
