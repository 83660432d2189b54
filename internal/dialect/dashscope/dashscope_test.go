package dashscope_test

import (
	"fmt"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestMessageToSendBack(t *testing.T) {
	readtest.Messages{
		"the sample": {
			streamtest.Sample(t, "dashscope-text"),
			`{"role":"assistant","content":"9.9 is larger: it is 9.90, and 90 > 11."}`,
		},
	}.Check(t)
}

func TestNothingThatAStreamCarriedIsDropped(t *testing.T) {
	readtest.Completions{
		"DashScope's image": {
			readtest.Events(`{"request_id":"r","output":{"choices":[{"message":{"content":[{"text":"a"},{"image":"u"}]},"finish_reason":"stop"}]}}`),
			"output.choices[0].message.content", `[{"text":"a"},{"image":"u"}]`},
		"DashScope's usage for each choice": {
			readtest.Events(
				`{"request_id":"r","output":{"choices":[{"index":0,"message":{}}]},"usage":{"input_tokens":5,"output_tokens":3,"total_tokens":8}}`,
				`{"request_id":"r","output":{"choices":[{"index":1,"message":{}}]},"usage":{"input_tokens":5,"output_tokens":4,"total_tokens":9}}`,
			),
			"usage", `{"input_tokens":5,"output_tokens":7,"total_tokens":12}`},
	}.Check(t)
}

func TestEventsAreNumbered(t *testing.T) {
	numbered := func(ids ...string) string {
		var input string
		for i, id := range ids {
			const event = `{"request_id":"r","output":{"text":"%c","finish_reason":%q}}`
			finish := "null"
			if i == len(ids)-1 {
				finish = "stop"
			}
			input += "id:" + id + "\n" + readtest.Events(fmt.Sprintf(event, 'a'+i, finish))
		}
		return input
	}
	const said = `text "abc", stop`
	readtest.Streams{
		"in order":                {numbered("1", "2", "3"), said, ""},
		"one is lost":             {numbered("1", "3", "4"), said, "dashscope-event-number@5"},
		"one is repeated":         {numbered("1", "2", "2"), said, "dashscope-event-number@8"},
		"two have changed places": {numbered("1", "3", "2"), said, "dashscope-event-number@5"},
		"a gateway's own ids":     {numbered("x", "y", "z"), said, ""},
		"an id that never moves":  {numbered("1", "1", "1"), said, ""},
	}.Check(t)

	s := readtest.One(t, numbered("1", "2", "3", "2", "4"))
	if s.Findings[len(s.Findings)-1].Count != 1 {
		t.Errorf("one stray event is not one fault: %+v", s.Findings)
	}
}

func TestAnApplicationCountsForEachModel(t *testing.T) {
	readtest.Streams{"two models": {
		`{"request_id":"r","output":{"text":"a","finish_reason":"stop"},"usage":{"models":[` +
			`{"input_tokens":50,"output_tokens":3},{"input_tokens":5,"output_tokens":1}]}}`,
		`text "a", stop, 55+4=null`, "",
	}}.Check(t)
}
