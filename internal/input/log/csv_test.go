package log_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestAStreamIsReadFromAnyColumnOfATable(t *testing.T) {
	const at = "2026-03-01 10:00:00.000"
	layouts := [][]string{
		{"CELL"},
		{"CELL", "INFO"},
		{at, "CELL", "a, b"},
		{at, `a "b", c`, "CELL"},
		{at, "request_id=7", "CELL", "200"},
		{at, `{"a":1}`, "CELL", `{"b":2}`},
	}
	for _, name := range []string{"qwen-tool-calls", "anthropic-tool-calls"} {
		sse := streamtest.Sample(t, name)
		want := streamtest.Said(readtest.One(t, sse))
		events := strings.SplitAfter(sse, "\n\n")
		reads := events[:1:1]
		for read := range slices.Chunk([]byte(sse[len(events[0]):]), 97) {
			reads = append(reads, string(read))
		}
		for _, cells := range [][]string{strings.Split(sse, "\n"), events, reads} {
			for _, columns := range layouts {
				for _, delimiter := range ",;\t" {
					input := Table(delimiter, columns, cells)
					if s := readtest.One(t, input); streamtest.Said(s) != want {
						t.Fatalf("got %s; %s; from\n%s", streamtest.Said(s), streamtest.Faults(s), input)
					}
				}
			}
		}
	}
}

func TestAColumnAfterTheCellTellsRequestsApart(t *testing.T) {
	var input string
	for event := range strings.SplitAfterSeq(streamtest.Sample(t, "anthropic-tool-calls"), "\n\n") {
		for _, request := range []string{"request_id=1", "request_id=2"} {
			input += Table(',', []string{"INFO", "CELL", request}, []string{event})
		}
	}
	streams := readtest.All(t, input)
	if len(streams) != 2 || !streams[0].Complete || !streams[1].Complete {
		t.Errorf("got %s", readtest.Everything(streams, nil))
	}
}

func TestAListOfStringsIsNoTable(t *testing.T) {
	sse := streamtest.Sample(t, "anthropic-tool-calls")
	var input string
	for line := range strings.Lines(sse + "data: [DONE]\n\n") {
		input += Quote(line) + ",\n"
	}
	s := readtest.One(t, input)
	clean := readtest.One(t, sse)
	if streamtest.Said(s) != streamtest.Said(clean) || streamtest.Faults(s) != streamtest.Faults(clean) {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestAnErrorIsReadFromACellOfSeveralLines(t *testing.T) {
	const refusal = "An assistant message with 'tool_calls' must be followed by tool messages"
	s := readtest.One(t, Table(',', []string{"INFO", "CELL", "pod-1"}, []string{"failed:\n" + refusal}))
	if s.Error == nil || !strings.HasSuffix(s.Error.Message, refusal) {
		t.Errorf("got %v", s.Error)
	}
}

func TestAnEventHasTheBytesOfItsRow(t *testing.T) {
	const header = "level,message\n"
	row := Table(',', []string{"INFO", "CELL"}, []string{streamtest.Role("c")})
	var got stream.Range
	observer := stream.Observer{Event: func(_ *stream.Stream, e *stream.Event) { got = e.Range }}
	if err := inspect.Read(strings.NewReader(header+row), inspect.Options{}, observer); err != nil {
		t.Fatal(err)
	}
	if want := (stream.Range{Start: int64(len(header)), End: int64(len(header + row))}); got != want {
		t.Errorf("got %v, not %v", got, want)
	}
}

func TestATruncatedRowTakesNoOther(t *testing.T) {
	lines := strings.Split(streamtest.Chat("c", "a", "b", "c"), "\n\n")
	rows := strings.SplitAfter(Table(',', []string{"INFO", "CELL", "200"}, lines), "\n")
	rows[2] = rows[2][:strings.Index(rows[2], "delta")] + "\n"
	if s := readtest.One(t, strings.Join(rows, "")); streamtest.Said(s) != `text "ac", stop, incomplete` {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestAFindingInACellIsOnItsOwnLine(t *testing.T) {
	sse := streamtest.Role("c") + "data: {\"id\":\"c\",\"choices\":[}\n\n" + streamtest.Stop("c")
	input := "trace,body\n" + Table(',', []string{"two\nlines", "CELL"}, []string{sse})
	if got := streamtest.Faults(readtest.One(t, input)); got != "json-invalid@5" {
		t.Errorf("got %s in\n%s", got, input)
	}
}
