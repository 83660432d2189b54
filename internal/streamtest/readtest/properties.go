package readtest

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// EachPiece draws a way to cut text, and gives each piece to a format that has a %s for its JSON.
func EachPiece(t *rapid.T, format, text string) []string {
	var events []string
	for _, piece := range streamtest.Pieces(t, text) {
		events = append(events, fmt.Sprintf(format, payload.Quote(piece)))
	}
	return events
}

// AnyChunking holds that a message comes back whole and with no fault, however write cuts it into events.
func AnyChunking(t *testing.T, write func(*rapid.T, streamtest.Message) string) {
	rapid.Check(t, func(t *rapid.T) {
		want := streamtest.AnyMessage(t)
		input := write(t, want)
		s := One(t, input)
		c := s.Choices[0]
		got := streamtest.Message{Reasoning: c.Reasoning.String(), Content: c.Content.String()}
		for _, call := range c.Calls {
			got.Arguments = append(got.Arguments, call.Arguments.String())
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || !s.Complete || streamtest.Faults(s) != "" {
			t.Fatalf("got %q with %s, want %q", got, streamtest.Faults(s), want)
		}
		SameInPieces(t, input)
	})
}

// SameInPieces holds that an input gives the same when it is read byte by byte and without the fast path.
func SameInPieces(t Failer, input string) {
	t.Helper()
	atOnce := describe(strings.NewReader(input), stream.Observer{})
	watchEvents := stream.Observer{Event: func(*stream.Stream, *stream.Event) {}}
	if inPieces := describe(iotest.OneByteReader(strings.NewReader(input)), watchEvents); atOnce != inPieces {
		t.Fatalf("at once:\n%s\nin pieces:\n%s\nfrom:\n%s", atOnce, inPieces, input)
	}
}

func describe(r io.Reader, observer stream.Observer) string {
	var text strings.Builder
	observer.Stream = func(s *stream.Stream) {
		fmt.Fprintln(&text, s.Line, s.LastLine, s.Events, s.Dialect, streamtest.Said(s), string(inspect.Completion(s)))
		for _, f := range s.Findings {
			fmt.Fprintln(&text, f, f.Count)
		}
	}
	err := inspect.Read(r, inspect.Options{}, observer)
	return fmt.Sprint(text.String(), err)
}
