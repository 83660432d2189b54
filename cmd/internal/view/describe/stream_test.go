package describe

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// record reads one stream, and returns options with which all of its events are shown.
func record(t *testing.T, input string) (*stream.Stream, Options) {
	t.Helper()
	var recorder Recorder
	var final *stream.Stream
	observer := stream.Observer{Event: recorder.Event, Stream: func(s *stream.Stream) { final = s }}
	err := inspect.Read(strings.NewReader(input), inspect.Options{Source: "input", KeepWire: true}, observer)
	if err != nil {
		t.Fatal(err)
	}
	recording := recorder.Take(final)
	recording.prepare(nil, 0, true)
	return final, Options{Recording: recording}
}

func agentRun(events ...string) string {
	all := slices.Concat([]string{`"RUN_STARTED","threadId":"t","runId":"r"`}, events,
		[]string{`"RUN_FINISHED","threadId":"t","runId":"r"`})
	return `data: {"type":` + strings.Join(all, "}\n\n"+`data: {"type":`) + "}\n\n"
}

func start(id string) string {
	return `"TEXT_MESSAGE_START","role":"assistant","messageId":"` + id + `"`
}
func end(id string) string { return `"TEXT_MESSAGE_END","messageId":"` + id + `"` }

func content(id, text string) string {
	return `"TEXT_MESSAGE_CONTENT","messageId":"` + id + `","delta":"` + text + `"`
}

func TestOutputStaysInItsStepAndItsMessage(t *testing.T) {
	s, options := record(t, agentRun(
		`"STEP_STARTED","stepName":"plan"`, `"STEP_STARTED","stepName":"search"`,
		start("a"), content("a", "One"), end("a"), start("b"), content("b", "Two"), end("b"),
		`"STEP_FINISHED","stepName":"search"`, start("c"), content("c", "Three"), end("c"),
		`"STEP_FINISHED","stepName":"plan"`, `"STEP_STARTED","stepName":"write"`, `"STEP_FINISHED","stepName":"write"`))
	var got []string
	for _, row := range options.Parts(s.Choices[0]) {
		got = append(got, row.Label+" "+row.Text.String())
	}
	want := []string{"step plan", "step plan › search", "text One", "text Two", "end of step search", "text Three",
		"step write"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWordOfInterleavedMessagesLeadsToItsChunk(t *testing.T) {
	s, options := record(t, agentRun(start("a"), start("b"),
		content("a", "Good"), content("b", "Bon"), content("a", " day"), content("b", "jour"), end("a"), end("b")))
	var words []string
	for _, row := range options.Parts(s.Choices[0]) {
		for _, span := range row.Text {
			words = append(words, span.Text)
			if field := span.Chunk.Data[span.Chunk.FieldStart:span.Chunk.FieldEnd]; field != `"delta":"`+span.Text+`"` {
				t.Errorf("%q leads to %s, and marks %s", span.Text, span.Chunk.Data, field)
			}
		}
	}
	if want := []string{"Good", " day", "Bon", "jour"}; !slices.Equal(words, want) {
		t.Errorf("got %q, want %q", words, want)
	}
}

func TestEachChoiceKeepsItsOwn(t *testing.T) {
	s, options := record(t, `data: {"id":"c","object":"chat.completion.chunk","choices":[`+
		`{"index":0,"delta":{"content":"Apples"}},{"index":1,"delta":{"content":"Bananas"}}]}`+"\n\n")
	const want = `choice 0  text "Apples"  choice 1  text "Bananas"`
	if got := options.Recording.events[0].chunk.Summary; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	blocks := options.Reply(s)
	heading, _ := blocks[len(blocks)-2].(view.Heading)
	rows := blocks[len(blocks)-1].(view.Rows).Rows
	if heading.Text.String() != "all choices" || rows[0].Label != "usage" {
		t.Errorf("the usage is under %q, in %v", heading.Text, rows)
	}
}

func TestAChunkHasTheLinesThatWereSentWithIt(t *testing.T) {
	for _, test := range []struct{ earlier, sent string }{
		{"", "event: note\nid: 7\ndata: {\"a\":1}\nretry: 5\n\n"},
		{"", "id: 7\r\nevent: note\r\ndata: a\r\ndata: b\r\n\r\n"},
		{"", "id:1\nevent:result\n:ok\ndata:{\"a\":1}\n\n"},
		{": keep-alive\n\n", "data: {\"a\":1}\n\n"},
		{": keep-alive\r\n\r\n", "data: {\"a\":1}\r\n\r\n"},
	} {
		_, options := record(t, test.earlier+test.sent)
		chunk := options.Recording.payloads[0].chunk
		if got := chunk.Before + chunk.Data + chunk.After; got != test.sent || chunk.Stream != "input" {
			t.Errorf("got %q in %q, want %q", got, chunk.Stream, test.sent)
		}
	}
}

func TestJoinedLinesWithACredentialAreNotShownAsSent(t *testing.T) {
	_, options := record(t, "data: {\"error\":{\"message\":\"no\",\ndata: \"api_key\":\"hunter2hunter2\"}}\n\n")
	chunk := options.Recording.payloads[0].chunk
	if strings.Contains(chunk.Before+chunk.Data, "hunter2") || chunk.ConvertedFrom == "" {
		t.Errorf("got %+v", chunk)
	}
}

func TestStepsAndMessagesThatHaveNoNamesOfTheirOwnStayApart(t *testing.T) {
	text := func(delta string) []string {
		return []string{`"text-start","id":"0"`, `"text-delta","id":"0","delta":"` + delta + `"`, `"text-end","id":"0"`}
	}
	events := slices.Concat([]string{`"start"`, `"start-step"`, `"finish-step"`, `"start-step"`},
		text("One"), text("Two"), []string{`"finish-step"`}, text("Three"), []string{`"finish"`})
	s, options := record(t, `data: {"type":`+strings.Join(events, "}\n\n"+`data: {"type":`)+"}\n\n")
	var got []string
	for _, row := range options.Parts(s.Choices[0]) {
		got = append(got, row.Label+" "+row.Text.String())
	}
	want := []string{"step 1", "step 2", "text One", "text Two", "end of step 2", "text Three"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAConvertedEventSaysSo(t *testing.T) {
	_, options := record(t, streamtest.Sample(t, "bedrock-tool-calls"))
	if chunk := options.Recording.payloads[0].chunk; chunk.ConvertedFrom == "" || chunk.Before != "" {
		t.Errorf("a binary frame passes for what was sent: %+v", chunk)
	}
}

func TestTextWhoseEventsAreLeftOutSaysSoThere(t *testing.T) {
	for full, want := range map[bool]int{false: 1, true: 0} {
		s, options := record(t, streamtest.Chat("c", slices.Repeat([]string{" one", " two"}, 50)...))
		for _, event := range options.Recording.events {
			event.isShown = false
		}
		options.Full = full
		options.Page(s, nil, 20, false)
		remarks := 0
		for _, span := range options.Parts(s.Choices[0])[0].Text {
			if (span.Chunk == nil) != (span.Remark != "") {
				t.Errorf("%q has the chunk %v and the remark %q", span.Text, span.Chunk, span.Remark)
			}
			if span.Remark != "" {
				remarks++
			}
		}
		if remarks != want {
			t.Errorf("with Full %v there are %d remarks", full, remarks)
		}
	}
}

func TestAComparisonMarksWhatDiffers(t *testing.T) {
	table := sideBySide(&stream.Comparison{Streamed: `{"city":"Zürich"}`, SentBack: `{"city":"Zärich"}`}, nil)
	for i, want := range []string{"ü", "ä"} {
		if marked := table.Rows[0].Cells[i].Text[1]; !marked.Marked || marked.Text != want {
			t.Errorf("side %d marks %+v", i, marked)
		}
	}
}
