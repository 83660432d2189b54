package interactions_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func tagged(list ...string) string { return readtest.Tagged("event_type", list...) }

const (
	created   = `interaction.created "interaction":{"id":"i","status":"in_progress"}`
	completed = `interaction.completed "interaction":{"id":"i","status":"completed"}`
	output    = `step.start "index":0,"step":{"type":"model_output"}`
	hi        = `step.delta "index":0,"delta":{"type":"text","text":"Hi"}`
	stop      = `step.stop "index":0`
)

var outlines = readtest.Outlines{
	"text":                   {tagged(created, output, hi, stop, completed, "[DONE]"), "complete text:Hi"},
	"cut":                    {tagged(created, output, hi), "incomplete text:Hi [stream-cut]"},
	"cut, with [DONE] added": {tagged(created, output, hi, "[DONE]"), "incomplete text:Hi [stream-cut]"},
	"an error":               {tagged(created, output, hi, `error "error":{"message":"Busy"}`), "failed text:Hi [stream-error]"},
	"two in a file":          {strings.Repeat(tagged(created, output, hi, stop, completed, "[DONE]"), 2), "complete text:Hi; complete text:Hi"},
	"the token limit stops no step": {
		tagged(created, output, hi, strings.Replace(completed, `"completed"`, `"incomplete"`, 1)), "complete text:Hi"},
	"text in the start, and an image": {
		tagged(created, `step.start "index":0,"step":{"type":"model_output","content":[{"type":"text","text":"Oh "}]}`, hi,
			`step.delta "index":0,"delta":{"type":"image","data":"AA=="}`, hi, stop, completed),
		"complete text:Oh Hi <image> text:Hi"},
	"arguments in the start": {
		tagged(created, `step.start "index":0,"step":{"type":"function_call","id":"c","name":"f","arguments":{"a":1}}`, stop, completed),
		`complete call:f{"a":1}`},
	"text under another type": {
		tagged(created, output, `step.delta "index":0,"delta":{"type":"text_delta","text":"Hi"}`, stop, completed),
		"complete text:Hi [gemini-delta-misfit]"},
	"a new type of delta": {
		tagged(created, output, hi, `step.delta "index":0,"delta":{"type":"score"}`, stop, completed),
		"complete text:Hi [event-unknown]"},
	"a stream that was resumed": {
		"> GET /v1beta/interactions/i?stream=true&last_event_id=7 HTTP/2\n>\n< HTTP/2 200\n<\n" + tagged(hi, stop, completed),
		"complete text:Hi"},
	"the first revision": {
		tagged(`interaction.start "interaction":{"id":"i"}`,
			`content.start "index":0,"content":{"type":"text"}`, `content.delta "index":0,"delta":{"type":"text","text":"Hi"}`,
			`content.stop "index":0`, `content.start "index":1,"content":{"type":"function_call","id":"c"}`,
			`content.delta "index":1,"delta":{"type":"function_call","id":"c","name":"f","arguments":{}}`,
			`content.stop "index":1`, `interaction.complete "interaction":{"id":"i","status":"requires_action"}`),
		"complete text:Hi call:f{}"},
	"in the background": {`{"id":"i","object":"interaction","status":"in_progress"}`, "unknown"},
}

func TestStreams(t *testing.T) { outlines.Check(t) }

func TestASearchIsSentBackWhole(t *testing.T) {
	readtest.Messages{"its start and its delta": {
		tagged(created, `step.start "index":0,"step":{"type":"google_search_call","id":"s","signature":""}`,
			`step.delta "index":0,"delta":{"type":"google_search_call","signature":"c2ln","arguments":{"queries":["ferry"]}}`,
			stop, completed),
		`[{"type":"google_search_call","id":"s","signature":"c2ln","arguments":{"queries":["ferry"]}}]`,
	}}.Check(t)
}

func TestTheCompletionReadsAsTheStreamDoes(t *testing.T) {
	s := readtest.One(t, streamtest.Sample(t, "interactions-call"))
	rebuilt := readtest.One(t, string(inspect.Completion(s)))
	const want = `reasoning "The forecast needs a tool.", text "I will look it up.", ` +
		`fc_41=get_weather({"city":"Paris"}), requires_action, 61+22=123`
	if streamtest.Said(s) != want || streamtest.Said(rebuilt) != want || !rebuilt.NonStreaming {
		t.Errorf("got %s, and then %s", streamtest.Said(s), streamtest.Said(rebuilt))
	}
}

func TestRequestsAreToldFromThoseOfResponses(t *testing.T) {
	tests := []struct {
		address, body string
		want          stream.Dialect
	}{
		{"/v1beta/interactions", `{"model":"m","input":"Hi","stream":true}`, "gemini-interactions"},
		{"/v1beta/interactions", `{"model":"m","input":"Hi"}`, "gemini-interactions"},
		{"", `{"model":"m","input":[{"type":"user_input","content":[]}]}`, "gemini-interactions"},
		{"", `{"model":"m","input":"Hi","stream":true}`, "openai-responses"},
		{"/v1/embeddings", `{"model":"m","input":"Hi"}`, ""},
	}
	for _, test := range tests {
		var got stream.Dialect
		if r := dialect.ReadRequest(test.address, []byte(test.body), ""); r != nil {
			got = r.Dialect
		}
		if got != test.want {
			t.Errorf("%s %s is of %q", test.address, test.body, got)
		}
	}
}

func asStream(t *rapid.T, m streamtest.Message) string {
	list := []string{created, `step.start "index":0,"step":{"type":"thought"}`}
	const thought = `step.delta "index":0,"delta":{"type":"thought_summary","content":{"type":"text","text":%s}}`
	list = append(list, readtest.EachPiece(t, thought, m.Reasoning)...)
	list = append(list, stop, `step.start "index":1,"step":{"type":"model_output"}`)
	list = append(list, readtest.EachPiece(t, `step.delta "index":1,"delta":{"type":"text","text":%s}`, m.Content)...)
	list = append(list, `step.stop "index":1`)
	for i, arguments := range m.Arguments {
		index := fmt.Sprintf(`"index":%d`, i+2)
		list = append(list, fmt.Sprintf(`step.start %s,"step":{"type":"function_call","id":"c%d","name":"f"}`, index, i))
		fragment := "step.delta " + index + `,"delta":{"type":"arguments_delta","arguments":%s}`
		list = append(list, readtest.EachPiece(t, fragment, arguments)...)
		list = append(list, "step.stop "+index)
	}
	return tagged(append(list, completed)...)
}

func TestAnyChunkingGivesTheMessage(t *testing.T) { readtest.AnyChunking(t, asStream) }

// FuzzDecoder holds that no input crashes the decoder, and that the sizes of reads change nothing.
func FuzzDecoder(f *testing.F) {
	for _, test := range outlines {
		f.Add(test[0])
	}
	f.Add(streamtest.Sample(f, "interactions-call"))
	f.Fuzz(func(t *testing.T, input string) { readtest.SameInPieces(t, input) })
}
