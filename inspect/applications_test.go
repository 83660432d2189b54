package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// These test the dialects between an application's server and its client: ai-sdk-ui and ag-ui.

// typedEvents frames events that are each written as a type, and perhaps a space and other members.
func typedEvents(events ...string) string {
	var body strings.Builder
	for _, event := range events {
		eventType, members, hasMembers := strings.Cut(event, " ")
		switch {
		case event == "[DONE]":
			body.WriteString(streamtest.Done)
		case hasMembers:
			fmt.Fprintf(&body, "data: {\"type\":%q,%s}\n\n", eventType, members)
		default:
			fmt.Fprintf(&body, "data: {\"type\":%q}\n\n", eventType)
		}
	}
	return body.String()
}

// outline gives a stream's status, its parts in order, and the rules of its findings.
func outline(s *stream.Stream) string {
	words := []string{string(s.Status)}
	for _, p := range s.Choices[0].Parts {
		switch p.Kind {
		case stream.PartStep, stream.PartOther:
			words = append(words, "<"+p.Type+">")
		default:
			words = append(words, fmt.Sprintf("%s:%s%s", p.Kind, p.Name, p.Text))
		}
	}
	for _, f := range s.Findings {
		words = append(words, "["+f.Rule.ID+"]")
	}
	return strings.Join(words, " ")
}

const (
	uiTextStart = `text-start "id":"t"`
	uiTextDelta = `text-delta "id":"t","delta":"Hi"`
	uiTextEnd   = `text-end "id":"t"`
	uiCall      = `tool-input-available "toolCallId":"a","toolName":"f","input":{}`

	runStarted  = `RUN_STARTED "threadId":"t","runId":"r"`
	runFinished = `RUN_FINISHED "threadId":"t","runId":"r"`
	textChunk   = `TEXT_MESSAGE_CHUNK "messageId":"m","delta":"Hi"`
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

var applicationCases = []struct{ name, input, want string }{
	{"only [DONE] ends it", typedEvents(uiTextStart, uiTextDelta, uiTextEnd, "[DONE]"), "complete text:Hi"},
	{"only finish ends it", typedEvents(uiTextStart, uiTextDelta, uiTextEnd, "finish"), "complete text:Hi"},
	{"[DONE] too soon", typedEvents("start", uiTextStart, uiTextDelta, "[DONE]"), "incomplete text:Hi [stream-cut]"},
	{"an abort", typedEvents("start", uiTextStart, uiTextDelta, "abort", "[DONE]"), "failed text:Hi"},
	{"data after finish", typedEvents("start", "finish", `data-cost "data":1`, "[DONE]"), "complete <data-cost>"},
	{
		"cut after an early finish",
		typedEvents("start", "finish", uiTextStart, uiTextDelta),
		"incomplete text:Hi [ui-after-finish] [stream-cut]",
	},
	{
		"a step is taken back",
		typedEvents("start-step", uiCall, "reset-step", uiTextStart, uiTextDelta, uiTextEnd, "finish"),
		"complete <step-start> text:Hi [ui-version]",
	},
	{
		"the SDK's fullStream in place of the UI stream",
		typedEvents("start", uiTextStart, `text-delta "id":"t","text":"Hi"`, uiTextEnd, "finish"),
		"complete text:Hi [ui-event-invalid]",
	},
	{
		"two messages in a file",
		strings.Repeat(typedEvents("start", uiCall, "finish", "[DONE]"), 2),
		"complete call:f{}; complete call:f{}",
	},
	{
		"the old format", oldDataStream,
		`complete <step-start> reasoning:Hm. text:Let me look. call:f{"n": 1} result:fsix ` +
			"<step-start> <data> text:Six. [ui-old-format]",
	},
	{"a ping before the start", typedEvents("ping", uiCall, "finish"), "complete call:f{} [ui-type-unknown]"},
	{"the old format, cut", "0:\"Hi\"\n0:\"!\"\n", "incomplete text:Hi! [ui-old-format] [stream-cut]"},

	{
		"two runs",
		typedEvents(runStarted, textChunk, `RUN_ERROR "message":"Busy"`, runStarted, textChunk, runFinished),
		"failed text:Hi [stream-error]; complete text:Hi",
	},
	{
		"RUN_FINISHED after an error",
		typedEvents(runStarted, `RUN_ERROR "message":"Busy"`, runFinished),
		"failed [stream-error] [agui-after-run]",
	},
	{
		"chunks, state and a step, in order",
		typedEvents(runStarted, `STEP_STARTED "stepName":"s"`, textChunk, `TEXT_MESSAGE_CHUNK "delta":"!"`,
			`STATE_SNAPSHOT "snapshot":{}`, `TOOL_CALL_CHUNK "toolCallId":"a","toolCallName":"f","delta":"{}"`,
			`STEP_FINISHED "stepName":"s"`, runFinished),
		"complete <step> text:Hi! <STATE_SNAPSHOT> call:f{}",
	},
	{
		"a user's message is not the answer",
		typedEvents(runStarted, `TEXT_MESSAGE_CHUNK "messageId":"u","role":"user","delta":"Who?"`,
			textChunk, runFinished),
		"complete <user message> text:Hi",
	},
	{
		"the older names of reasoning",
		typedEvents(runStarted, "THINKING_START", "THINKING_TEXT_MESSAGE_START",
			`THINKING_TEXT_MESSAGE_CONTENT "delta":"Hm."`,
			"THINKING_TEXT_MESSAGE_END", "THINKING_END", runFinished),
		"complete reasoning:Hm.",
	},
}

func TestApplicationStreams(t *testing.T) {
	for _, test := range applicationCases {
		var outlines []string
		for _, s := range read(t, test.input) {
			outlines = append(outlines, outline(s))
		}
		if got := strings.Join(outlines, "; "); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestAPrivateProtocolThatBeginsWithStartIsOfNoDialect(t *testing.T) {
	s := readOne(t, typedEvents("start", `token "text":"Hi"`, "done"))
	if s.Dialect != stream.SSE || s.Status != stream.StatusUnknown {
		t.Errorf("it is %s and %s", s.Dialect, s.Status)
	}
}

func TestApplicationMessages(t *testing.T) {
	for sample, want := range map[string]string{
		"ai-sdk-ui-steps": `{"id":"msg_4fT9","role":"assistant","parts":[{"type":"step-start"},
			{"type":"tool-get_weather","toolCallId":"call_7Hq2","state":"output-available",
			 "input":{"city":"Zürich"},"output":{"sky":"clear","celsius":18}},
			{"type":"step-start"},{"type":"data-status","id":"s1","data":{"phase":"writing"}},
			{"type":"text","text":"It is clear and 18 °C in Zürich."}]}`,
		"ag-ui-run": `[{"id":"msg_1","role":"assistant","toolCalls":[{"id":"call_7Hq2","type":"function",
			 "function":{"name":"get_weather","arguments":"{\"city\":\"Zürich\"}"}}]},
			{"id":"msg_2","role":"tool","toolCallId":"call_7Hq2","content":"{\"sky\":\"clear\",\"celsius\":18}"},
			{"id":"msg_3","role":"assistant","content":"It is clear and 18 °C in Zürich."}]`,
	} {
		s := readOne(t, streamtest.Sample(t, sample))
		got := dialect.Message(s, s.Choices[0])
		if !payload.Equal(got, payload.JSON(want)) {
			t.Errorf("%s: got %s", sample, got)
		}
	}
}

// eachPiece draws a way to cut text, and gives each piece to a format that has a %s for its JSON.
func eachPiece(t *rapid.T, format, text string) (events []string) {
	for _, piece := range streamtest.Pieces(t, text) {
		events = append(events, fmt.Sprintf(format, payload.Quote(piece)))
	}
	return events
}

func asUIStream(t *rapid.T, m streamtest.Message) string {
	events := []string{"start", `reasoning-start "id":"t"`}
	events = append(events, eachPiece(t, `reasoning-delta "id":"t","delta":%s`, m.Reasoning)...)
	events = append(events, `reasoning-end "id":"t"`, uiTextStart)
	events = append(events, eachPiece(t, `text-delta "id":"t","delta":%s`, m.Content)...)
	for i, arguments := range m.Arguments {
		id := fmt.Sprintf(`"toolCallId":"c%d"`, i)
		events = append(events, "tool-input-start "+id+`,"toolName":"f"`)
		events = append(events, eachPiece(t, "tool-input-delta "+id+`,"inputTextDelta":%s`, arguments)...)
		events = append(events, "tool-input-available "+id+`,"toolName":"f","input":`+arguments)
	}
	return typedEvents(append(events, uiTextEnd, "finish", "[DONE]")...)
}

func asDataStream(t *rapid.T, m streamtest.Message) string {
	lines := []string{`f:{"messageId":"m"}`}
	lines = append(lines, eachPiece(t, "g:%s", m.Reasoning)...)
	lines = append(lines, eachPiece(t, "0:%s", m.Content)...)
	for i, arguments := range m.Arguments {
		lines = append(lines, fmt.Sprintf(`9:{"toolCallId":"c%d","toolName":"f","args":%s}`, i, arguments))
	}
	return strings.Join(lines, "\n") + "\n" + `d:{"finishReason":"stop"}` + "\n"
}

func asAGUIRun(t *rapid.T, m streamtest.Message) string {
	events := []string{runStarted}
	events = append(events, eachPiece(t, `REASONING_MESSAGE_CHUNK "messageId":"r","delta":%s`, m.Reasoning)...)
	events = append(events, `TEXT_MESSAGE_START "messageId":"m"`)
	events = append(events, eachPiece(t, `TEXT_MESSAGE_CONTENT "messageId":"m","delta":%s`, m.Content)...)
	for i, arguments := range m.Arguments {
		id := fmt.Sprintf(`"toolCallId":"c%d"`, i)
		events = append(events, "TOOL_CALL_START "+id+`,"toolCallName":"f"`)
		events = append(events, eachPiece(t, "TOOL_CALL_ARGS "+id+`,"delta":%s`, arguments)...)
		events = append(events, "TOOL_CALL_END "+id)
	}
	return typedEvents(append(events, `TEXT_MESSAGE_END "messageId":"m"`, runFinished)...)
}

func TestAnyChunkingOfAnApplicationStreamGivesItsMessage(t *testing.T) {
	writers := []func(*rapid.T, streamtest.Message) string{asUIStream, asDataStream, asAGUIRun}
	rapid.Check(t, func(t *rapid.T) {
		want := streamtest.AnyMessage(t)
		input := writers[rapid.IntRange(0, len(writers)-1).Draw(t, "dialect")](t, want)
		s := readOne(t, input)
		if got := messageOf(s); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || !s.Complete || faults(s) != "" {
			t.Fatalf("got %q with %s, want %q", got, faults(s), want)
		}
		sizes := rapid.SliceOfN(rapid.IntRange(1, 200), 1, 5).Draw(t, "sizes")
		if readAtOnce(input) != readSlowly(input, sizes...) {
			t.Fatalf("the result depends on the reads:\n%s", input)
		}
	})
}

// FuzzApplications holds that no input crashes their decoders, and that reads change nothing.
func FuzzApplications(f *testing.F) {
	for _, test := range applicationCases {
		f.Add(test.input, uint8(7))
	}
	f.Add(streamtest.Sample(f, "ai-sdk-ui-steps"), uint8(1))
	f.Add(streamtest.Sample(f, "ag-ui-run"), uint8(1))
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		if fast, slow := readAtOnce(input), readSlowly(input, int(size)+1); fast != slow {
			t.Fatalf("at once:\n%s\nin pieces:\n%s", fast, slow)
		}
	})
}
