package source

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/input"
)

const idle = 10 * time.Second

// A writer feeds a pipe with the chunks of chat streams, each line behind a prefix.
type writer struct {
	io.Writer
	prefix string
}

func (w writer) chunk(id, rest string) {
	chunk := fmt.Sprintf(`{"id":%q,"object":"chat.completion.chunk","choices":[{"index":0,%s}]}`, id, rest)
	fmt.Fprint(w, w.prefix, "data: ", chunk, "\n\n")
}

func (w writer) begin(id string) { w.chunk(id, `"delta":{"role":"assistant"}`) }

func (w writer) text(id string) { w.chunk(id, `"delta":{"content":"more"}`) }

func (w writer) end(id string) {
	w.chunk(id, `"delta":{},"finish_reason":"stop"`)
	fmt.Fprint(w, w.prefix, "data: [DONE]\n\n")
}

// follow reads what a function writes to a pipe, and says when each stream was reported, and as what.
// After the first stream, the output is blocked for the given time.
func follow(t *testing.T, prefix string, blocked time.Duration, write func(writer)) (reports []string) {
	synctest.Test(t, func(t *testing.T) {
		from, to := io.Pipe()
		go func() {
			write(writer{to, prefix})
			to.Close()
		}()

		start := time.Now()
		in := &Input{config: &Config{Settings: live.Settings{Idle: idle}}}
		report := func(s *stream.Stream) {
			reports = append(reports, fmt.Sprintf("%s %s at %s", s.ID, s.Status, time.Since(start).Truncate(idle)))
			if len(reports) == 1 {
				time.Sleep(blocked)
			}
		}
		streams := in.newSelection(Visitor{Observer: stream.Observer{Stream: report}})
		err := in.readBytes(t.Context(), from, true, input.Options{}, streams)
		if err != nil {
			t.Fatal(err)
		}
	})
	return reports
}

func requireReports(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStreamThatDiesInAQuietLogIsReported(t *testing.T) {
	got := follow(t, "INFO ", 0, func(w writer) {
		w.begin("a")
		w.text("a")
		time.Sleep(time.Hour)
	})
	requireReports(t, got, "a incomplete at 10s")
}

func TestAStreamThatDiesInABusyLogIsReported(t *testing.T) {
	got := follow(t, "INFO ", 0, func(w writer) {
		w.begin("a")
		w.text("a")
		w.begin("b")
		for range 600 {
			time.Sleep(100 * time.Millisecond)
			w.text("b")
		}
		w.end("b")
	})
	requireReports(t, got, "a incomplete at 10s", "b complete at 1m0s")
}

func TestASlowBodyFromCurlIsNotCutShort(t *testing.T) {
	got := follow(t, "", 0, func(w writer) {
		w.begin("a")
		w.text("a")
		time.Sleep(time.Minute)
		w.end("a")
	})
	requireReports(t, got, "a complete at 1m0s")
}

func TestBlockedOutputTimesNoStreamOut(t *testing.T) {
	got := follow(t, "INFO ", time.Hour, func(w writer) {
		w.begin("a")
		w.text("a")
		w.end("a")
		w.begin("b")
		for range 20 {
			time.Sleep(idle / 2)
			w.text("b")
		}
		w.end("b")
	})
	requireReports(t, got, "a complete at 0s", "b complete at 1h0m0s")
}
