package agui_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func typedEvents(events ...string) string { return readtest.Tagged("type", events...) }

const (
	runStarted  = `RUN_STARTED "threadId":"t","runId":"r"`
	runFinished = `RUN_FINISHED "threadId":"t","runId":"r"`
	textChunk   = `TEXT_MESSAGE_CHUNK "messageId":"m","delta":"Hi"`
)

var outlines = readtest.Outlines{
	"two runs": {
		typedEvents(runStarted, textChunk, `RUN_ERROR "message":"Busy"`, runStarted, textChunk, runFinished),
		"failed text:Hi [stream-error]; complete text:Hi",
	},
	"RUN_FINISHED after an error": {
		typedEvents(runStarted, `RUN_ERROR "message":"Busy"`, runFinished),
		"failed [stream-error] [agui-after-run]",
	},
	"chunks, state and a step, in order": {
		typedEvents(runStarted, `STEP_STARTED "stepName":"s"`, textChunk, `TEXT_MESSAGE_CHUNK "delta":"!"`,
			`STATE_SNAPSHOT "snapshot":{}`, `TOOL_CALL_CHUNK "toolCallId":"a","toolCallName":"f","delta":"{}"`,
			`STEP_FINISHED "stepName":"s"`, runFinished),
		"complete <step> text:Hi! <STATE_SNAPSHOT> call:f{}",
	},
	"a user's message is not the answer": {
		typedEvents(runStarted, `TEXT_MESSAGE_CHUNK "messageId":"u","role":"user","delta":"Who?"`,
			textChunk, runFinished),
		"complete <user message> text:Hi",
	},
	"the older names of reasoning": {
		typedEvents(runStarted, "THINKING_START", "THINKING_TEXT_MESSAGE_START",
			`THINKING_TEXT_MESSAGE_CONTENT "delta":"Hm."`,
			"THINKING_TEXT_MESSAGE_END", "THINKING_END", runFinished),
		"complete reasoning:Hm.",
	},
}

func TestStreams(t *testing.T) { outlines.Check(t) }

func TestMessageToSendBack(t *testing.T) {
	const want = `[{"id":"msg_1","role":"assistant","toolCalls":[{"id":"call_7Hq2","type":"function",
			 "function":{"name":"get_weather","arguments":"{\"city\":\"Zürich\"}"}}]},
			{"id":"msg_2","role":"tool","toolCallId":"call_7Hq2","content":"{\"sky\":\"clear\",\"celsius\":18}"},
			{"id":"msg_3","role":"assistant","content":"It is clear and 18 °C in Zürich."}]`
	s := readtest.One(t, streamtest.Sample(t, "ag-ui-run"))
	if got := inspect.Message(s, s.Choices[0]); !payload.Equal(got, payload.JSON(want)) {
		t.Errorf("got %s", got)
	}
}

func TestNestedStepsKnowTheirEnds(t *testing.T) {
	parts := readtest.One(t, typedEvents(runStarted, `STEP_STARTED "stepName":"outer"`, `STEP_STARTED "stepName":"inner"`,
		`STEP_FINISHED "stepName":"inner"`, `STEP_FINISHED "stepName":"outer"`, runFinished)).Choices[0].Parts
	if parts[0].End.Line != 9 || parts[1].End.Line != 7 {
		t.Errorf("the steps end at %v and %v", parts[0].End, parts[1].End)
	}
}

func asAGUIRun(t *rapid.T, m streamtest.Message) string {
	events := []string{runStarted}
	events = append(events, readtest.EachPiece(t, `REASONING_MESSAGE_CHUNK "messageId":"r","delta":%s`, m.Reasoning)...)
	events = append(events, `TEXT_MESSAGE_START "messageId":"m"`)
	events = append(events, readtest.EachPiece(t, `TEXT_MESSAGE_CONTENT "messageId":"m","delta":%s`, m.Content)...)
	for i, arguments := range m.Arguments {
		id := fmt.Sprintf(`"toolCallId":"c%d"`, i)
		events = append(events, "TOOL_CALL_START "+id+`,"toolCallName":"f"`)
		events = append(events, readtest.EachPiece(t, "TOOL_CALL_ARGS "+id+`,"delta":%s`, arguments)...)
		events = append(events, "TOOL_CALL_END "+id)
	}
	return typedEvents(append(events, `TEXT_MESSAGE_END "messageId":"m"`, runFinished)...)
}

func TestAnyChunkingGivesTheMessage(t *testing.T) { readtest.AnyChunking(t, asAGUIRun) }

// FuzzDecoder holds that no input crashes the decoder, and that the sizes of reads change nothing.
func FuzzDecoder(f *testing.F) {
	for _, test := range outlines {
		f.Add(test[0])
	}
	f.Add(streamtest.Sample(f, "ag-ui-run"))
	f.Fuzz(func(t *testing.T, input string) { readtest.SameInPieces(t, input) })
}
