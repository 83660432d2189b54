package cohere_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/cohere"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func event(kind string, index int, message string) string {
	return fmt.Sprintf(`data: {"type":%q,"index":%d,"delta":{"message":{%s}}}`+"\n\n", kind, index, message)
}

func content(index int, kind string, pieces ...string) string {
	events := event("content-start", index, `"content":{"type":"`+kind+`"}`)
	for _, piece := range pieces {
		events += event("content-delta", index, fmt.Sprintf(`"content":{%q:%s}`, kind, payload.Quote(piece)))
	}
	return events + event("content-end", index, "")
}

func call(index int, pieces ...string) string {
	events := event("tool-call-start", index, fmt.Sprintf(`"tool_calls":{"id":"f_%d","function":{"name":"f"}}`, index))
	for _, piece := range pieces {
		delta := fmt.Sprintf(`"tool_calls":{"function":{"arguments":%s}}`, payload.Quote(piece))
		events += event("tool-call-delta", index, delta)
	}
	return events + event("tool-call-end", index, "")
}

const start = `data: {"id":"c","type":"message-start","delta":{"message":{"role":"assistant"}}}` + "\n\n"

func end(reason string) string {
	return `data: {"type":"message-end","delta":{"finish_reason":"` + reason + `"}}` + "\n\n" + streamtest.Done
}

type failer interface{ Fatalf(string, ...any) }

func readOne(t failer, input string) *stream.Stream {
	streams, err := inspect.ReadAll(iotest.HalfReader(strings.NewReader(input)), inspect.Options{})
	if err != nil || len(streams) != 1 {
		t.Fatalf("there are %d streams; %v", len(streams), err)
	}
	return streams[0]
}

func TestAnyChunkingGivesTheMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := streamtest.AnyMessage(t)
		input := start +
			content(0, "thinking", streamtest.Pieces(t, want.Reasoning)...) +
			content(1, "text", streamtest.Pieces(t, want.Content)...)
		for i, arguments := range want.Arguments {
			input += call(i, streamtest.Pieces(t, arguments)...)
		}
		s := readOne(t, input+end("COMPLETE"))
		c := s.Choices[0]
		got := streamtest.Message{Reasoning: c.Reasoning.String(), Content: c.Content.String()}
		for _, call := range c.Calls {
			got.Arguments = append(got.Arguments, call.Arguments.String())
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || !s.Complete {
			t.Fatalf("got %q, %v; want %q", got, s.Findings, want)
		}
	})
}

func TestMessagesToSendBack(t *testing.T) {
	const citation = `{"start":0,"end":3,"text":"Six"}`
	for name, test := range map[string]struct{ input, want string }{
		"a plan and a call": {
			start + event("tool-plan-delta", 0, `"tool_plan":"Look"`) + call(0) + end("TOOL_CALL"),
			`{"role":"assistant","tool_plan":"Look",
			"tool_calls":[{"id":"f_0","type":"function","function":{"name":"f","arguments":"{}"}}]}`,
		},
		"thinking and a citation": {
			start + content(0, "thinking", "Hm") + content(1, "text", "Six") +
				event("citation-start", 0, `"citations":`+citation) + event("citation-end", 0, "") + end("COMPLETE"),
			`{"role":"assistant","citations":[` + citation + `],
			"content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Six"}]}`,
		},
		"version 1, whose calls come in pieces and then whole": {
			`{"event_type":"stream-start","generation_id":"g"}
			{"event_type":"tool-calls-chunk","text":"Look"}
			{"event_type":"tool-calls-chunk","tool_call_delta":{"index":0,"name":"f"}}
			{"event_type":"tool-calls-chunk","tool_call_delta":{"index":0,"parameters":"{\"a\":1}"}}
			{"event_type":"tool-calls-generation","text":"Look","tool_calls":[{"name":"f","parameters":{"a":1}}]}
			{"event_type":"stream-end","finish_reason":"COMPLETE","response":{"text":"Look"}}`,
			`{"role":"CHATBOT","message":"Look","tool_calls":[{"name":"f","parameters":{"a":1}}]}`,
		},
	} {
		streamed := readOne(t, test.input)
		whole := readOne(t, string(dialect.Completion(streamed)))
		for _, s := range []*stream.Stream{streamed, whole} {
			if got := dialect.Message(s, s.Choices[0]); !payload.Equal(got, payload.JSON(test.want)) || !s.Complete {
				t.Errorf("%s, whole is %t: %s, %v", name, s.NonStreaming, got, s.Findings)
			}
		}
	}
}

func TestHowAStreamEnds(t *testing.T) {
	const v1End = `{"event_type":"stream-end","finish_reason":"COMPLETE","response":{"text":"Six"}}`
	text := start + content(0, "text", "Six")
	for input, want := range map[string]stream.Status{
		text:                   stream.StatusIncomplete,
		text + streamtest.Done: stream.StatusIncomplete,
		text + end("TIMEOUT"):  stream.StatusFailed,
		text + string(cohere.Dialect.ErrorEvent("no")):                    stream.StatusFailed,
		`{"event_type":"text-generation","text":"Six"}` + v1End:           stream.StatusComplete,
		`INFO {"event_type":"text-generation","text":"x"}` + "\n" + v1End: stream.StatusIncomplete,
	} {
		if s := readOne(t, input); s.Status != want {
			t.Errorf("it is %s, not %s:\n%s", s.Status, want, input)
		}
	}
}

func TestUsageIsWhatTheModelSaw(t *testing.T) {
	for sample, want := range map[string]string{"cohere-tool-calls": "1204 46", "cohere-v1-text": "73 7"} {
		if u := readOne(t, streamtest.Sample(t, sample)).Usage; fmt.Sprint(u.Input, u.Output) != want {
			t.Errorf("%s has %s and %s", sample, u.Input, u.Output)
		}
	}
}
