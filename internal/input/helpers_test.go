package input_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func read(t failer, input string) []*stream.Stream {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, input)
	}
	return streams
}

func readOne(t failer, input string) *stream.Stream {
	t.Helper()
	streams := read(t, input)
	if len(streams) != 1 {
		t.Fatalf("there are %d streams:\n%s", len(streams), everything(streams, nil))
	}
	return streams[0]
}

// said writes out what a stream says, and nothing of how it was captured.
func said(s *stream.Stream) string {
	var parts []string
	for _, c := range s.Choices {
		parts = append(parts,
			labelled("reasoning", c.Reasoning),
			labelled("text", c.Content),
			labelled("refusal", c.Refusal),
		)
		for _, call := range c.Calls {
			parts = append(parts, fmt.Sprintf("%s=%s(%s)", call.ID, call.Name, call.Arguments.String()))
		}
		parts = append(parts, c.Finish)
	}
	if u := s.Usage; u != nil {
		parts = append(parts, fmt.Sprintf("%s+%s=%s", u.Input, u.Output, u.Total))
	}
	if !s.Complete && s.Status != stream.StatusUnknown {
		parts = append(parts, "incomplete")
	}
	return joinFilled(parts)
}

// labelled quotes a text after its label, and gives "" for an empty one.
func labelled(label string, text stream.Text) string {
	if text.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("%s %q", label, text.String())
}

func joinFilled(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// faults lists a stream's errors and warnings with their lines.
func faults(s *stream.Stream) string {
	var parts []string
	for _, f := range s.Findings {
		if f.Severity > stream.SeverityNote {
			parts = append(parts, fmt.Sprintf("%s@%d", f.Rule.ID, f.Line))
		}
	}
	return joinFilled(parts)
}

// everything writes out all that reading gave.
func everything(streams []*stream.Stream, err error) string {
	text := fmt.Sprintln(err)
	for _, s := range streams {
		text += fmt.Sprintln(s.Number, s.Line, s.LastLine, s.Events, s.Dialect, s.ID, s.Model, s.Provider)
		text += fmt.Sprintln(" ", s.Evidence, said(s), s.Timing, string(s.Exchange.RequestBody))
		if u := s.Usage; u != nil {
			text += fmt.Sprintln(" ", u.Position, u.Reasoning, u.Raw)
		}
		for _, f := range s.Findings {
			text += fmt.Sprintln(" ", f.Rule.ID, f.Position, f.Count, f.Message, f.Repair, f.Excerpt)
		}
		for _, c := range s.Choices {
			for _, joined := range []*stream.Text{&c.Content, &c.Reasoning} {
				for p := range joined.Pieces() {
					text += fmt.Sprint(p)
				}
			}
		}
		if dialect.Named(s.Dialect) != nil {
			text += string(dialect.Completion(s)) + "\n"
		}
	}
	return text
}

// cutReader gives its text in reads whose sizes go round a list.
type cutReader struct {
	text  string
	sizes []int
	turn  int
}

func (r *cutReader) Read(buffer []byte) (int, error) {
	if r.text == "" {
		return 0, io.EOF
	}
	size := min(len(r.text), r.sizes[r.turn%len(r.sizes)])
	n := copy(buffer, r.text[:size])
	r.text = r.text[n:]
	r.turn++
	return n, nil
}

// readSlowly reads in pieces and with an observer of events, which turns the fast path off.
func readSlowly(input string, sizes ...int) string {
	var streams []*stream.Stream
	err := inspect.Read(&cutReader{text: input, sizes: sizes}, inspect.Options{}, stream.Observer{
		Event:  func(*stream.Stream, *stream.Event) {},
		Stream: func(s *stream.Stream) { streams = append(streams, s) },
	})
	return everything(streams, err)
}

func readAtOnce(input string) string {
	return everything(inspect.ReadAll(strings.NewReader(input), inspect.Options{}))
}
