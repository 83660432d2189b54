package assemble_test

import (
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestATimeLimitThatRunsOutWhileEventsComeIsTheClients(t *testing.T) {
	const data = `{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"a"}}]}`
	for endedAt, want := range map[time.Duration]*stream.Rule{
		5 * time.Second: assemble.Abandoned,
		6 * time.Second: assemble.StreamCut,
		0:               assemble.StreamCut,
	} {
		x := &stream.Exchange{Ending: stream.TimedOut, EndedAt: endedAt}
		b := assemble.New(&stream.Stream{Exchange: x}, assemble.Settings{})
		b.Adopt(dialect.Of(payload.JSON(data).Value()))
		for line := 1; line <= 3; line++ {
			event := stream.Event{Data: []byte(data), JSON: payload.JSON(data).Value()}
			event.Line = line
			event.At = time.Duration(line) * time.Second
			b.Add(&frame.Frame{Event: event})
		}
		if s := b.Close(0); s.Findings.Of(want) == nil {
			t.Errorf("ended at %v: got %v, want %s", endedAt, s.Findings, want)
		}
	}
}

func TestWhichDeltasAreTakenForTheTextSoFar(t *testing.T) {
	for want, pieces := range map[string][]string{
		`text "110100", stop `:                      {"1", "10", "100"},
		`text " a an and", stop `:                   {" a", " an", " and"},
		`text "It is 6", stop text-cumulative@5`:    {"It", "It is", "It is 6"},
		`text "今天上海", stop text-cumulative@5`:       {"今", "今天", "今天上海"},
		`text "HighHigh water", stop `:              {"High", "High water"},
		`text "It is at six", stop text-resent@9`:   {"It", " is at", " six", "It is at six"},
		`text "It is sixIt is six", stop `:          {"It", " is", " six", "It is six"},
		`text "Low water 6.Low water 6.", stop `:    {"Low", " water 6.", "Low water 6."},
		`text "no no no no no no no no no ", stop `: {"no ", "no no no ", "no no no no no "},
	} {
		s := readOne(t, streamtest.Chat("c", pieces...))
		if got := streamtest.Said(s) + " " + streamtest.Faults(s); got != want {
			t.Errorf("%q: got %q, want %q", pieces, got, want)
		}
	}
}
