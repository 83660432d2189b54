package live

import (
	"bytes"
	"context"
	"io"
	"time"
)

const (
	readSize = 64 << 10
	// backlogRead is a size of read at which the bytes have been waiting for us.
	backlogRead = 32 << 10
	// queuedBytes is how far a source may run ahead of its reader, so that a slow terminal distorts no time.
	queuedBytes = 8 << 20
	freeBuffers = 32

	defaultQuiet = 2 * time.Second
)

// A Pump reads a source on its own goroutine, and stamps the bytes as they arrive.
// Its functions are called from Read.
type Pump struct {
	timedReader

	// OnWait is called before a read blocks.
	OnWait func()
	// OnQuiet is called each time that QuietEvery passes while a read blocks.
	OnQuiet    func()
	QuietEvery time.Duration
	// Stop ends the pump. What has arrived can still be read.
	Stop context.CancelFunc

	ctx   context.Context
	clock *clock
	queue *queue
	free  chan []byte
	done  chan struct{}
}

// PumpPipe starts to read a pipe. A large read has been waiting in the pipe, so its time is 0, which is unknown.
func PumpPipe(ctx context.Context, pipe io.Reader) *Pump {
	clock := startClock()
	return startPump(ctx, clock, func(buffer []byte) stampedRead {
		n, err := pipe.Read(buffer)
		read := stampedRead{data: buffer[:n], err: err}
		if n < backlogRead {
			read.at = clock.now()
		}
		return read
	})
}

// startPump calls read on the pump's goroutine until it gives an error.
func startPump(ctx context.Context, clock *clock, read func(buffer []byte) stampedRead) *Pump {
	p := &Pump{
		QuietEvery: defaultQuiet,
		clock:      clock,
		queue:      newQueue(),
		free:       make(chan []byte, freeBuffers),
		done:       make(chan struct{}),
	}
	p.next = p.waitForRead
	p.ctx, p.Stop = context.WithCancel(ctx)
	go p.run(read)
	return p
}

// Now returns the time on the clock of [Pump.Arrival].
func (p *Pump) Now() time.Duration { return p.clock.now() }

func (p *Pump) run(readInto func([]byte) stampedRead) {
	defer close(p.done)
	buffer := p.newBuffer()
	for p.waitForRoom() {
		read := readInto(buffer)
		if len(read.data) < backlogRead {
			read.data = bytes.Clone(read.data)
		} else {
			read.buffer = buffer
			buffer = p.newBuffer()
		}
		p.queue.add(read)
		if read.err != nil {
			return
		}
	}
}

func (p *Pump) newBuffer() []byte {
	select {
	case buffer := <-p.free:
		return buffer
	default:
		return make([]byte, readSize)
	}
}

// waitForRoom reports whether to go on reading.
func (p *Pump) waitForRoom() bool {
	for p.ctx.Err() == nil && p.queue.isHeavierThan(queuedBytes) {
		blocked := time.Now()
		select {
		case <-p.queue.taken:
		case <-p.ctx.Done():
		}
		p.clock.skip(time.Since(blocked))
	}
	return p.ctx.Err() == nil
}

func (p *Pump) waitForRead() stampedRead {
	if p.current.buffer != nil {
		select {
		case p.free <- p.current.buffer:
		default:
		}
	}
	for {
		if read, ok := p.queue.take(); ok {
			return read
		}
		if err := p.ctx.Err(); err != nil {
			return stampedRead{err: err}
		}
		if p.OnWait != nil {
			p.OnWait()
		}
		var quiet <-chan time.Time
		if p.OnQuiet != nil {
			quiet = time.After(p.QuietEvery)
		}
		select {
		case <-p.queue.added:
		case <-p.ctx.Done():
		case <-quiet:
			p.OnQuiet()
		}
	}
}
