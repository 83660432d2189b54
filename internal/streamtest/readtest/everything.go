package readtest

import (
	"fmt"
	"io"
	"strings"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// Everything writes out all that reading gave.
func Everything(streams []*stream.Stream, err error) string {
	text := fmt.Sprintln(err)
	for _, s := range streams {
		text += fmt.Sprintln(s.Number, s.Line, s.LastLine, s.Events, s.Dialect, s.ID, s.Model, s.Provider)
		text += fmt.Sprintln(" ", s.Evidence, streamtest.Said(s), s.Timing, string(s.Exchange.RequestBody))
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

// InReads returns a reader that gives a text in reads whose sizes go round a list.
func InReads(text string, sizes ...int) io.Reader { return &cutReader{text: text, sizes: sizes} }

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

// Slowly reads in pieces and with an observer of events, which turns the fast path off.
func Slowly(input string, sizes ...int) string {
	var streams []*stream.Stream
	err := inspect.Read(InReads(input, sizes...), inspect.Options{}, stream.Observer{
		Event:  func(*stream.Stream, *stream.Event) {},
		Stream: func(s *stream.Stream) { streams = append(streams, s) },
	})
	return Everything(streams, err)
}

// AtOnce is like [Slowly], in one read and with the fast path.
func AtOnce(input string) string {
	return Everything(inspect.ReadAll(strings.NewReader(input), inspect.Options{}))
}
