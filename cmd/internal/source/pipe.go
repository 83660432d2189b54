package source

import (
	"context"
	"io"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/internal/input"
)

const (
	// settleAfter is the silence after which a finished stream is reported without waiting for what may trail it.
	settleAfter = 2 * time.Second
	// A timeout is noticed at most this much too late, or a quarter of it if that is less.
	maxTick = time.Second
	minTick = 10 * time.Millisecond
)

// A pipe is an input whose bytes arrive over time. The reader has no clock, so the pipe tells it when time passes.
type pipe struct {
	*live.Pump
	reader input.Reader  // that reads from the pipe
	idle   time.Duration // the silence after which a stream has died; 0 for never

	lastBytes time.Duration // when bytes were last handed on
	lastTick  time.Duration
}

// openPipe starts to read. The caller calls Stop when it is done.
func openPipe(ctx context.Context, from io.Reader, idle time.Duration) *pipe {
	p := &pipe{Pump: live.PumpPipe(ctx, from), idle: idle}
	p.OnQuiet = p.onQuiet
	p.QuietEvery = maxTick
	if idle > 0 {
		p.QuietEvery = max(minTick, min(maxTick, idle/4))
	}
	return p
}

func (p *pipe) ReadBy(reader input.Reader) { p.reader = reader }

// Read also keeps time, because a busy log is never quiet, and one of its streams can still die.
// It goes by when the bytes arrived, and not by when they are read: if our own output has been
// blocked for a while, the stream's next event is waiting in the queue.
func (p *pipe) Read(buffer []byte) (int, error) {
	n, err := p.Pump.Read(buffer)
	p.lastBytes = p.Now()
	if p.Arrival()-p.lastTick >= p.QuietEvery {
		p.tick(p.Arrival())
	}
	return n, err
}

func (p *pipe) onQuiet() {
	now := p.Now()
	if now-p.lastBytes >= settleAfter {
		p.reader.Settle()
	}
	p.tick(now)
}

func (p *pipe) tick(now time.Duration) {
	p.lastTick = now
	if p.idle > 0 {
		p.reader.Expire(now, p.idle)
	}
}
