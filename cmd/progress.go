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

const (
	progressAfter = 500 * time.Millisecond // a shorter run shows no bar
	progressEvery = 100 * time.Millisecond
)

// progress is a bar on a terminal's stderr, once reading files has taken a while.
// The bar is only a courtesy, so an error in drawing it does not stop the run.
type progress struct {
	total int64 // bytes; 0 if there is to be no bar

	mutex    sync.Mutex
	read     int64
	nextDraw time.Time
	bar      *progressbar.ProgressBar // nil until it is first drawn
	midLine  bool                     // stdout, on the same terminal, has not ended its line
}

func newProgress(inputs []*source.Input) *progress {
	p := &progress{nextDraw: time.Now().Add(progressAfter)}
	if term.IsTerminal(os.Stderr) {
		for _, in := range inputs {
			p.total += in.Size
		}
	}
	return p
}

// add counts bytes that were read.
func (p *progress) add(n int) {
	if p.total == 0 {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.read += int64(n)
	if p.midLine || time.Now().Before(p.nextDraw) {
		return
	}
	p.nextDraw = time.Now().Add(progressEvery)
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionShowBytes(true),
			progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false))
	}
	p.bar.Set64(min(p.read, p.total-1)) // a full bar would stay on the screen
}

// clear takes the bar off the terminal until it is next drawn.
func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.clearLocked()
}

func (p *progress) clearLocked() {
	if p.bar != nil && !p.midLine {
		p.bar.Clear()
	}
}

// around returns a writer that takes the bar off a terminal before it writes there.
func (p *progress) around(file *os.File) io.Writer {
	if p.total == 0 || !term.IsTerminal(file) {
		return file
	}
	return &progressWriter{progress: p, file: file}
}

type progressWriter struct {
	*progress
	file *os.File
}

func (w *progressWriter) Write(data []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.clearLocked()
	w.midLine = len(data) > 0 && data[len(data)-1] != '\n'
	w.nextDraw = time.Now().Add(progressEvery)
	return w.file.Write(data)
}
