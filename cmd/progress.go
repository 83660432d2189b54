package cmd

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

// progress is a bar on a terminal's stderr, once reading files has taken a while.
type progress struct {
	sync.Mutex
	total, done int64
	due         time.Time
	bar         *progressbar.ProgressBar
	midLine     bool // stdout, on the same terminal, has not ended its line
}

const progressAfter, progressEvery = 500 * time.Millisecond, 100 * time.Millisecond

func newProgress(inputs []*source.Input) *progress {
	p := &progress{due: time.Now().Add(progressAfter)}
	if term.IsTerminal(os.Stderr) {
		for _, in := range inputs {
			p.total += in.Size
		}
	}
	return p
}

func (p *progress) add(n int) {
	p.Lock()
	defer p.Unlock()
	if p.done += int64(n); p.total == 0 || p.midLine || time.Now().Before(p.due) {
		return
	}
	if p.due = time.Now().Add(progressEvery); p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowBytes(true),
			progressbar.OptionShowCount(), progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false))
	}
	p.bar.Set64(min(p.done, p.total-1))
}

func (p *progress) clear() {
	p.Lock()
	defer p.Unlock()
	if p.bar != nil && !p.midLine {
		p.bar.Clear()
	}
}

// around returns a writer that takes the bar off a terminal before it writes there.
func (p *progress) around(file *os.File) io.Writer {
	if p.total == 0 || !term.IsTerminal(file) {
		return file
	}
	return writerFunc(func(data []byte) (int, error) {
		p.clear()
		p.Lock()
		defer p.Unlock()
		p.midLine, p.due = len(data) > 0 && data[len(data)-1] != '\n', time.Now().Add(progressEvery)
		return file.Write(data)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
