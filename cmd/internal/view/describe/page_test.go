package describe

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// findingAt returns an error of an invented rule.
func findingAt(line int, message string, related ...int) stream.Finding {
	rule := &stream.Rule{ID: "a-rule", Severity: stream.SeverityError}
	f := rule.At(stream.Position{Line: line, Column: 7}, message)
	for _, line := range related {
		f.Related = append(f.Related, stream.Related{Position: stream.Position{Line: line, Column: 7}})
	}
	return f
}

// describeOnPage returns the status and the finding as a stream's page has them.
func describeOnPage(s *stream.Stream, o Options, f stream.Finding) (view.Verdict, view.Finding) {
	blocks := o.Page(s, stream.Findings{f}, 100, false).Blocks
	return blocks[0].(view.Verdict), blocks[1].(view.Finding)
}

// linksIn returns each link as its text, and the place of its chunk.
func linksIn(text view.Text) []string {
	var links []string
	for _, span := range text {
		if span.IsPlace && span.Chunk != nil {
			links = append(links, span.Text+" → "+span.Chunk.Place)
		}
	}
	return links
}

func TestOnlyARelatedPlaceInAMessageIsALink(t *testing.T) {
	const message = `the text "see line 3" follows that on line 3, not line 30 or line 1`
	s, options := record(t, streamtest.Chat("c", "a", "b"))
	status, finding := describeOnPage(s, options, findingAt(5, message, 3))
	if got := linksIn(finding.Message); !slices.Equal(got, []string{"line 3 → line 3"}) {
		t.Errorf("the links are %q", got)
	}
	if finding.Message.String() != message {
		t.Errorf("the message became %q", finding.Message)
	}
	if status.Tone == view.Good {
		t.Error("a tick stands over an error")
	}
}

func TestAPlaceInAnEarlierStreamLeadsToThatStream(t *testing.T) {
	_, earlier := record(t, streamtest.Chat("a", "One"))
	s, options := record(t, strings.Repeat("\n", 20)+streamtest.Chat("b", "Two"))
	options.Earlier = []*Recording{earlier.Recording}

	_, finding := describeOnPage(s, options, findingAt(21, "as on line 3, but not line 15", 3, 15))
	if got := linksIn(finding.Message); !slices.Equal(got, []string{"line 3 → line 3"}) {
		t.Errorf("the links are %q", got)
	}
}

func TestAFindingInNoEventLeadsToTheRequestAndResponse(t *testing.T) {
	const head = `{"ssescope_capture":1,"method":"POST","url":"http://127.0.0.1/v1/chat/completions",` +
		`"body":"{\"messages\":[{\"role\":\"user\",\"content\":\"my prompt\"}]}"}
{"at_ms":1,"status":400,"headers":{"content-type":"application/json"}}
{"at_ms":2,"data":"{\"error\":{\"message\":\"no such model\"}}"}
{"at_ms":3,"end":"closed"}
`
	for _, full := range []bool{false, true} {
		s, options := record(t, head)
		options.Recording.exchange = nil
		options.Full = full
		describeOnPage(s, options, findingAt(2, "refused"))
		_, finding := describeOnPage(s, options, findingAt(2, "refused"))

		chunk := finding.Chunk
		for _, want := range []string{"POST http://127.0.0.1/", "HTTP 400\ncontent-type: application/json", "no such"} {
			if !strings.Contains(chunk.Data, want) {
				t.Errorf("%q lacks %q", chunk.Data, want)
			}
		}
		if strings.Contains(chunk.Data, "my prompt") != full || strings.Contains(chunk.Summary, "left out") == full {
			t.Errorf("with Full %v the chunk is %+v", full, chunk)
		}
		if len(chunk.Faults) != 1 {
			t.Errorf("a stream that was described twice has the faults %v", chunk.Faults)
		}
	}
}

func TestTheListOfEventsCountsEachRunThatItLeavesOut(t *testing.T) {
	s, options := record(t, streamtest.Chat("c", slices.Repeat([]string{"a", "b", "c"}, 10)...))
	for maxEvents, want := range map[int][]string{
		0:  {"⋯ 1 event", "⋯ 18 events", "⋯ 12 events"},
		10: {"⋯ 11 events", "⋯ 11 events"},
		33: nil,
	} {
		for _, event := range options.Recording.events {
			event.isShown = false
		}
		options.Recording.chunkAt(stream.Position{Line: 3})
		blocks := options.Page(s, stream.Findings{findingAt(41, "here")}, maxEvents, false).Blocks
		var got []string
		for _, row := range blocks[len(blocks)-1].(view.Fold).Blocks[0].(view.Table).Rows {
			if count, _, isNote := strings.Cut(row.Note.String(), " not shown"); isNote {
				got = append(got, count)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %d events: got %q, want %q", maxEvents, got, want)
		}
	}
}

func TestAPlaceInAnotherInputIsNoLink(t *testing.T) {
	s, options := record(t, streamtest.Chat("c", "a", "b"))
	f := findingAt(5, "as on line 3", 3)
	f.Related[0].Source = "another"
	if _, finding := describeOnPage(s, options, f); linksIn(finding.Message) != nil {
		t.Errorf("the links are %q", linksIn(finding.Message))
	}
}

func TestInAHAROnOneLineAHeaderIsInNoEvent(t *testing.T) {
	s, options := record(t, `{"log":{"entries":[{"request":{"method":"POST","url":"http://127.0.0.1/"},`+
		`"response":{"status":200,"content":{"text":`+strconv.Quote(streamtest.Chat("c", "a"))+`}}}]}}`)
	_, finding := describeOnPage(s, options, findingAt(1, "a header"))
	if finding.Chunk.Place != "request and response" {
		t.Errorf("it leads to %s", finding.Chunk.Place)
	}
}

func TestAKeyInTheFramingIsRemoved(t *testing.T) {
	_, options := record(t, "id: Bearer k3y0fTheRequest42abcdef\n"+streamtest.Chat("c", "a"))
	if before := options.Recording.payloads[0].chunk.Before; before != "id: REDACTED\ndata: " {
		t.Errorf("the framing is %q", before)
	}
}

func TestTheLineEndsOfALogAreNotShownAsSent(t *testing.T) {
	_, options := record(t, streamtest.Sample(t, "gateway-log"))
	if after := options.Recording.payloads[0].chunk.After; after != "" {
		t.Errorf("%q follows the data", after)
	}
}

func TestNoFieldIsMarkedWhereTwoCarryOutput(t *testing.T) {
	_, options := record(t, streamtest.Chunk("c", `"reasoning_content":"a","content":"b"`, ""))
	if chunk := options.Recording.payloads[0].chunk; chunk.FieldEnd != 0 {
		t.Errorf("it marks %s", chunk.Data[chunk.FieldStart:chunk.FieldEnd])
	}
}

func TestTheBytesThatAFaultMarks(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{`{"a" : `, `[1, 2],"b":3}`, `"a" : [1, 2]`},
		{`["a",`, `"b"]`, `"b"`},
		{`{"a":`, `é}`, `é`},
		{`{"a":"é`, ``, `é`},
	} {
		data := test.before + test.after
		if start, end := fieldAt(data, len(test.before)); data[start:end] != test.want {
			t.Errorf("in %s it marks %s, not %s", data, data[start:end], test.want)
		}
	}
}

func TestFullShowsEveryLogField(t *testing.T) {
	fields := map[string]string{"a": "1", "b": "2", "c": "3", "d": "4", "e": "5", "f": "6", "id": "7"}
	for all, want := range map[bool]string{
		false: "id=7 a=1 b=2 c=3 d=4 e=5 and 1 more in --format json",
		true:  "id=7 a=1 b=2 c=3 d=4 e=5 f=6",
	} {
		if got := logFields(fields, all).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
