package cmd

import (
	"os"
	"slices"
	"sync"

	xterm "golang.org/x/term"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

// liveTotals are drawn on the terminal while a pipe is read, as in tail -f log | ssescope stats.
// The methods of nil do nothing.
type liveTotals struct {
	mutex    sync.Mutex
	totals   *stats.Totals
	streams  int
	progress spend.Progress
	stop     func()
}

// startLiveTotals returns nil unless the run reads only pipes, and writes text to a terminal.
func startLiveTotals(r *run, options stats.Options, colour string) *liveTotals {
	isNoPipe := func(in *source.Input) bool { return in.Request != nil || !in.IsLive() }
	if r.format != "text" || !r.screen.Terminal || slices.ContainsFunc(slices.Concat(r.groups...), isNoPipe) {
		return nil
	}
	l := &liveTotals{totals: stats.NewTotals(options), progress: spend.Progress{File: os.Stdout, Colour: colour}}
	l.stop = redraw(l.draw)
	return l
}

func (l *liveTotals) add(sample stats.Sample) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.totals.Add(sample)
	l.streams++
}

func (l *liveTotals) draw() {
	width, height, err := xterm.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.progress.Draw(l.totals.Progress(width, height), term.Count(l.streams, "stream")+" so far; Ctrl-C stops")
}

// erase makes room for a message or the result.
func (l *liveTotals) erase() {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.progress.Erase()
}

func (l *liveTotals) close() {
	if l != nil {
		l.stop()
		l.erase()
	}
}
