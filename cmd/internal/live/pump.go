package live

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/ssescope/ssescope/internal/timed"
)

const (
	pipeReadSize = 64 << 10
	// responseReadSize is that of a TLS record. Larger buffers for hundreds of streams would delay their start.
	responseReadSize = 16 << 10
	// backlogRead is the size of a read from a pipe at which the bytes must have been waiting there.
	backlogRead = 32 << 10
	// maxQueuedBytes is how far a source may run ahead of its reader, so that a slow terminal distorts no time.
	maxQueuedBytes = 8 << 20

	defaultQuiet = 2 * time.Second
)

// A Pump reads a source on its own goroutine, and times the bytes as they arrive.
// Its functions are called from Read.
type Pump struct {
	*timed.Reader

	// OnWait is called before a read blocks.
	OnWait func()
	// OnQuiet is called each time that QuietEvery passes while a read blocks.
	OnQuiet    func()
	QuietEvery time.Duration
	// Stop ends the pump. What has arrived can still be read.
	Stop context.CancelFunc

	ctx   context.Context
	clock *timed.Clock
	queue *timed.Queue
	done  chan struct{}
}

// PumpPipe starts to read a pipe. A large read has been waiting in the pipe, so its time is 0, which is unknown.
func PumpPipe(ctx context.Context, pipe io.Reader) *Pump {
	clock := timed.StartClock()
	buffer := make([]byte, pipeReadSize)
	return startPump(ctx, clock, func() (timed.Read, error) {
		n, err := pipe.Read(buffer)
		read := timed.Read{Data: buffer[:n]}
		if n < backlogRead {
			read.At = clock.Now()
		}
		return read, err
	})
}

// startPump calls read on the pump's goroutine until it gives an error. It copies the bytes that it is given.
func startPump(ctx context.Context, clock *timed.Clock, read func() (timed.Read, error)) *Pump {
	p := &Pump{QuietEvery: defaultQuiet, clock: clock, queue: timed.NewQueue(), done: make(chan struct{})}
	p.Reader = timed.NewReader(p.next)
	p.ctx, p.Stop = context.WithCancel(ctx)
	go p.run(read)
	return p
}

// Now returns the time on the clock of the reads.
func (p *Pump) Now() time.Duration { return p.clock.Now() }

func (p *Pump) run(next func() (timed.Read, error)) {
	defer close(p.done)
	for p.waitForRoom() {
		read, err := next()
		read.Data = bytes.Clone(read.Data)
		p.queue.Add(read)
		if err != nil {
			p.queue.End(err)
			return
		}
	}
}

// waitForRoom reports whether to go on reading. The wait is left out of the times, so that a paused pager does not
// look like a server that stalls.
func (p *Pump) waitForRoom() bool {
	for p.ctx.Err() == nil && p.queue.Size() > maxQueuedBytes {
		blocked := time.Now()
		select {
		case <-p.queue.Taken:
		case <-p.ctx.Done():
		}
		p.clock.Skip(time.Since(blocked))
	}
	return p.ctx.Err() == nil
}

func (p *Pump) next() (timed.Read, error) {
	for {
		read, isReady, err := p.queue.Take()
		if isReady {
			return read, err
		}
		if p.ctx.Err() != nil {
			return timed.Read{}, p.ctx.Err()
		}
		if p.OnWait != nil {
			p.OnWait()
		}
		var quiet <-chan time.Time
		if p.OnQuiet != nil {
			quiet = time.After(p.QuietEvery)
		}
		select {
		case <-p.queue.Added:
		case <-p.ctx.Done():
		case <-quiet:
			p.OnQuiet()
		}
	}
}
