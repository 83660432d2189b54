package shrink_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/shrink"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

// private holds what must not survive, in any case and however it was split.
var private = []string{"quill", "feather", "zanzibar", "1120", "舟", "8675309"}

func ruleNamed(t testing.TB, id string) *stream.Rule {
	rules, err := validate.Match(id)
	if err != nil {
		t.Fatal(err)
	}
	return rules[0]
}

func findingsOf(t testing.TB, text []byte, options inspect.Options) stream.Findings {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	history := checker.NewHistory()
	streams, _ := inspect.ReadAll(bytes.NewReader(text), options)
	var all stream.Findings
	for _, s := range streams {
		all = append(all, history.Check(s).Findings...)
	}
	return all
}

func run(t testing.TB, text []byte, reading inspect.Options, rule *stream.Rule, options shrink.Options) *shrink.Result {
	t.Helper()
	collector, err := shrink.NewCollector(shrink.Goal{Rule: rule}, 1)
	if err != nil {
		t.Fatal(err)
	}
	reading.KeepWire = true
	err = inspect.Read(bytes.NewReader(text), reading, collector.Observer(0))
	if _, isFound := collector.Source(); !isFound {
		t.Fatalf("got %v and no finding, but %v", err, collector.Seen())
	}
	options.File = func() ([]byte, error) { return text, nil }
	result, err := collector.Shrink(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// shrunk shrinks a text, and holds that the result has the finding, no new error and nothing private.
func shrunk(t *testing.T, text []byte, reading inspect.Options, id string) *shrink.Result {
	t.Helper()
	rule := ruleNamed(t, id)
	result := run(t, text, reading, rule, shrink.Options{})
	before := findingsOf(t, text, reading)
	after := findingsOf(t, result.Text, inspect.Options{})
	if after.Of(rule) == nil {
		t.Errorf("the finding is gone from\n%s", result.Text)
	}
	for _, f := range after {
		if f.Severity == stream.SeverityError && before.Of(f.Rule) == nil {
			t.Errorf("%s is new in\n%s", f.Rule.ID, result.Text)
		}
	}
	said := strings.ToLower(fmt.Sprintf("%s %v %v", result.Text, result.Summary(), result.Issue("")))
	for _, word := range private {
		if strings.Contains(said, word) {
			t.Errorf("%q is still in\n%s", word, result.Text)
		}
	}
	return result
}

func TestEveryRulesExampleShrinks(t *testing.T) {
	t.Parallel()
	for _, rule := range validate.Rules() {
		example := examples.Of(rule).Bytes()
		reading := inspect.Options{Request: example.Request, Handling: example.Handling}
		if rule == assemble.StreamMissing {
			continue // it has no stream to shrink
		}
		if findingsOf(t, example.Failing, reading).Of(rule) == nil {
			continue // it needs an option of validate
		}
		t.Run(rule.ID, func(t *testing.T) {
			result := shrunk(t, example.Failing, reading, rule.ID)
			if result.After.Events > result.Before.Events {
				t.Errorf("it grew from %v to %v", result.Before, result.After)
			}
			pasted := run(t, example.Failing, reading, rule, shrink.Options{Pasteable: true})
			if findingsOf(t, pasted.Text, inspect.Options{}).Of(rule) == nil {
				t.Errorf("the finding is gone from the text to paste:\n%s", pasted.Text)
			}
		})
	}
}

// pieces returns private text in so many deltas, which split its words.
func pieces(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = []string{" Quill", "feather", fmt.Sprint(" 078-05-1120 ", i), " Zanzibar 舟山"}[i%4]
	}
	return list
}

func callChunk(id, name, arguments string) string {
	const call = `{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}`
	return chunk(`{"tool_calls":[`+fmt.Sprintf(call, id, name, arguments)+`]}`, "null")
}

func chunk(delta, finish string) string {
	const text = `data: {"id":"c","object":"chat.completion.chunk","model":"ft:Quillfeather","created":1,` +
		`"account":8675309,"vendor":{"Zanzibar":"feather"},"token_ids":[1120],` +
		`"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}` + "\n\n"
	return fmt.Sprintf(text, delta, finish)
}

// reusedIndex returns a stream with much private text, in which two calls have one index.
func reusedIndex(deltas int) []byte {
	var text bytes.Buffer
	text.WriteString(chunk(`{"role":"assistant"}`, "null"))
	for _, piece := range pieces(deltas) {
		text.WriteString(chunk(fmt.Sprintf(`{"content":%q}`, piece), "null"))
	}
	text.WriteString(callChunk("call_Quill", "pay_Zanzibar", `{"quillfeather":1120,"to":"\u821f"}`))
	text.WriteString(": Zanzibar\n\n")
	text.WriteString(callChunk("call_feather", "pay_Zanzibar", `{"to":"Quillfeather"}`))
	text.WriteString(chunk(`{}`, `"tool_calls"`) + streamtest.Done)
	return text.Bytes()
}

func TestALongStreamShrinksToItsFault(t *testing.T) {
	result := shrunk(t, reusedIndex(3000), inspect.Options{}, "tool-index-reused")
	if result.IsCapture || result.Before.Events != 3005 || result.After.Events > 5 || len(result.Stayed) > 0 {
		t.Errorf("got %v → %v, with %v left, in\n%s", result.Before, result.After, result.Stayed, result.Text)
	}
}

func TestKeptTextIsTheServersOwnBytes(t *testing.T) {
	text := reusedIndex(100)
	result := run(t, text, inspect.Options{}, nil, shrink.Options{KeepText: true})
	for event := range bytes.SplitAfterSeq(result.Text, []byte("\n\n")) {
		if !bytes.Contains(text, event) {
			t.Errorf("the server did not send %s", event)
		}
	}
	if result.IsScrubbed || result.After.Events > 5 || !bytes.Contains(result.Text, []byte("call_Quill")) {
		t.Errorf("got\n%s", result.Text)
	}

	const key = "sk-proj-test1234567890abcdefGHIJ"
	text = bytes.ReplaceAll(text, []byte(`:"feather"`), []byte(`:"`+key+`"`))
	result = run(t, text, inspect.Options{}, nil, shrink.Options{KeepText: true})
	if bytes.Contains(result.Text, []byte(key)) {
		t.Errorf("a key is in\n%s", result.Text)
	}
}

func TestWhatHadToStayIsNamed(t *testing.T) {
	text := streamtest.Chat("c", "<think>"+strings.Join(pieces(500), "")+"</think> Zanzibar")
	result := shrunk(t, []byte(text), inspect.Options{}, "leak-think-tags")
	want := []shrink.Remnant{{Text: "think", Field: "content"}}
	if !slices.Equal(result.Stayed, want) || len(result.Text) > 1000 {
		t.Errorf("got %v in\n%s", result.Stayed, result.Text)
	}
}

func TestTheFaultIsNotMovedToAHealthyCall(t *testing.T) {
	fragment := func(index int, arguments string) string {
		return chunk(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%q}}]}`, index, arguments), "null")
	}
	text := chunk(`{"role":"assistant"}`, "null") +
		callChunk("call_a", "f", "") + fragment(0, `{"a":`) + fragment(0, `true`) + fragment(0, `}`) +
		strings.Replace(callChunk("call_b", "g", ""), `[{"index":0,"id"`, `[{"index":1,"id"`, 1) +
		fragment(1, `{"b":null`) + fragment(1, `,,`) + fragment(1, `}`) +
		chunk(`{}`, `"tool_calls"`) + streamtest.Done
	result := shrunk(t, []byte(text), inspect.Options{}, "tool-arguments-invalid")
	if !bytes.Contains(result.Text, []byte(`,,`)) {
		t.Errorf("the stray comma is gone from\n%s", result.Text)
	}
}

// An item's closing events repeat its whole text, so its deltas cannot simply be left out.
func TestTextThatLaterEventsRepeatShrinks(t *testing.T) {
	var text strings.Builder
	event := func(kind, members string) {
		fmt.Fprintf(&text, "event: response.%[1]s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, members)
	}
	const place = `"item_id":"msg_1","output_index":0,"content_index":0`
	deltas := pieces(2000)
	deltas[1000] = "<|im_end|>"
	whole, _ := json.Marshal(strings.Join(deltas, ""))
	part := fmt.Sprintf(`{"type":"output_text","text":%s}`, whole)
	item := `{"id":"msg_1","type":"message","role":"assistant","content":[%s]}`

	event("created", `"response":{"id":"resp_1","status":"in_progress","output":[],"metadata":{"zanzibar":"a"}}`)
	event("output_item.added", `"output_index":0,"item":`+fmt.Sprintf(item, ""))
	event("content_part.added", place+`,"part":{"type":"output_text","text":""}`)
	for _, delta := range deltas {
		event("output_text.delta", fmt.Sprintf(`%s,"delta":%q`, place, delta))
	}
	event("output_text.done", fmt.Sprintf(`%s,"text":%s`, place, whole))
	event("content_part.done", place+`,"part":`+part)
	event("output_item.done", `"output_index":0,"item":`+fmt.Sprintf(item, part))
	event("completed", `"response":{"id":"resp_1","status":"completed","output":[`+fmt.Sprintf(item, part)+`]}`)

	result := shrunk(t, []byte(text.String()), inspect.Options{}, "leak-stop-token")
	if result.After.Events > 8 || len(result.Text) > 2000 {
		t.Errorf("got\n%s", result.Text)
	}
}

func recording(request string, wait time.Duration, events ...string) *capture.Recording {
	r := &capture.Recording{Exchange: &stream.Exchange{
		Method:        "POST",
		URL:           "https://quillfeather.example/zanzibar/v1/chat/completions?tenant=1120",
		RequestHeader: stream.Header{"x-zanzibar": "Quillfeather"},
		RequestBody:   []byte(request),
		Status:        200,
		Header:        stream.Header{"content-type": "text/event-stream", "x-quillfeather": "Zanzibar"},
		Ending:        stream.Closed,
		EndingDetail:  "read from zanzibar",
	}}
	for _, e := range events {
		r.EndedAt += wait
		r.Reads = append(r.Reads, capture.Read{At: r.EndedAt, Data: []byte(e)})
	}
	return r
}

func captureOf(t *testing.T, recordings ...*capture.Recording) []byte {
	var text bytes.Buffer
	if err := capture.Write(&text, recordings...); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func answer(deltas []string, more ...string) []string {
	events := []string{chunk(`{"role":"assistant"}`, "null")}
	for _, delta := range deltas {
		events = append(events, chunk(fmt.Sprintf(`{"content":%q}`, delta), "null"))
	}
	finish := `"stop"`
	if len(more) > 0 {
		finish = `"tool_calls"`
	}
	return append(append(events, more...), chunk(`{}`, finish), streamtest.Done)
}

func TestAStallKeepsItsLengthAndNoOtherIsMade(t *testing.T) {
	r := recording(`{"messages":[{"role":"user","content":"Zanzibar"}]}`, time.Second, answer(pieces(200))...)
	for i := 100; i < len(r.Reads); i++ {
		r.Reads[i].At += 41 * time.Second
	}
	r.EndedAt += 41 * time.Second
	result := shrunk(t, captureOf(t, r), inspect.Options{}, "timing-stall")
	if !result.IsCapture || result.After.Events > 5 || !strings.Contains(result.Finding.Message, "42") {
		t.Errorf("got %q in\n%s", result.Finding.Message, result.Text)
	}
}

func TestARequestKeepsOnlyTheToolAtFault(t *testing.T) {
	var tools []string
	for i := range 40 {
		tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":"quill_%d","description":"Zanzibar",`+
			`"parameters":{"type":"object","properties":{"feather":{"type":"integer"},`+
			`"zanzibar":{"enum":["舟"]}}}}}`, i))
	}
	request := fmt.Sprintf(`{"model":"m","stream":true,"user":"Quillfeather",`+
		`"messages":[{"role":"user","content":%q}],"tools":[%s]}`,
		strings.Join(pieces(300), ""), strings.Join(tools, ","))
	events := answer(pieces(50), callChunk("call_1", "quill_17", `{"feather":"Zanzibar"}`))

	text := captureOf(t, recording(request, time.Millisecond, events...))
	result := shrunk(t, text, inspect.Options{}, "request-tool-schema")
	keywords := []shrink.Remnant{
		{Text: "properties", Field: "parameters"},
		{Text: "type", Field: "parameters"},
		{Text: "integer", Field: "parameters"},
	}
	if result.After.RequestBytes > 250 || !slices.Equal(result.Stayed, keywords) {
		t.Errorf("got %v left in\n%s", result.Stayed, result.Text)
	}
}

func TestAConversationShrinksToTheTurnsAtFault(t *testing.T) {
	var recordings []*capture.Recording
	messages := `{"role":"user","content":"Quillfeather"}`
	for turn := range 12 {
		id := fmt.Sprint("call_Zanzibar", turn)
		deltas := append(pieces(100), fmt.Sprint(" ", turn))
		events := answer(deltas, callChunk(id, "quill", `{"feather":"Zanzibar"}`))
		request := `{"model":"m","stream":true,"messages":[` + messages + `]}`
		recordings = append(recordings, recording(request, 0, events...))

		sentBack := `{"feather":"Zanzibar"}`
		if turn == 8 {
			sentBack = `{}`
		}
		messages += fmt.Sprintf(`,{"role":"assistant","content":%q,"tool_calls":[{"id":%[2]q,"type":"function",`+
			`"function":{"name":"quill","arguments":%[3]q}}]},{"role":"tool","tool_call_id":%[2]q,"content":"1120"}`,
			strings.Join(deltas, ""), id, sentBack)
	}
	result := shrunk(t, captureOf(t, recordings...), inspect.Options{}, "history-call-changed")
	isSmall := result.After.Exchanges == 2 && result.After.Events <= 10 && result.After.RequestBytes <= 500
	if !isSmall || len(result.Stayed) > 0 {
		t.Errorf("got %v, with %v left, in\n%s", result.After, result.Stayed, result.Text)
	}
}

func BenchmarkShrink100000Events(b *testing.B) {
	text := reusedIndex(100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if result := run(b, text, inspect.Options{}, nil, shrink.Options{}); result.After.Events > 5 {
			b.Fatalf("%d events are left", result.After.Events)
		}
	}
}

func TestBinaryFramesAreScrubbedInside(t *testing.T) {
	recordings, err := capture.ReadAll(strings.NewReader(streamtest.Sample(t, "bedrock-tool-calls")))
	if err != nil {
		t.Fatal(err)
	}
	var frames []byte
	for _, read := range recordings[0].Reads {
		frames = append(frames, read.Data...)
	}
	frames[len(frames)-10]++

	result := shrunk(t, frames, inspect.Options{}, "bedrock-frame-damaged")
	small, err := capture.ReadAll(bytes.NewReader(result.Text))
	if err != nil || len(small) != 1 || len(result.Stayed) > 0 {
		t.Fatalf("got %v, with %v left", err, result.Stayed)
	}
	for _, read := range small[0].Reads {
		if bytes.Contains(read.Data, []byte("weather")) {
			t.Errorf("got %q", read.Data)
		}
	}
}
