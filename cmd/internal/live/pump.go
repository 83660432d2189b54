package live

import (
	"bytes"
	"context"
	"io"
	"time"
)

const (
	// Small reads are copied and queued, so that a slow terminal distorts no time.
	// Large ones are a backlog, and share a few buffers, so that memory stays flat.
	smallRead    = 4 << 10
	queuedReads  = 4096
	largeRead    = 64 << 10
	largeBuffers = 16

	quietAfter = 2 * time.Second
)

// A Pump reads a source on its own goroutine, and stamps the bytes as they arrive.
type Pump struct {
	OnWait  func()            // called before a read blocks
	OnQuiet func()            // called when it has blocked for a while
	OnEnd   func(error) error // may replace the error that ends the source

	ctx     context.Context
	Stop    context.CancelFunc
	reads   chan stampedRead
	free    chan []byte
	current stampedRead
}

type stampedRead struct {
	data, buffer []byte
	at           time.Duration
	err          error
}

// NewPump starts reading. Stamp is called on the pump's goroutine.
func NewPump(ctx context.Context, source io.Reader, stamp func(data []byte) time.Duration) *Pump {
	p := &Pump{reads: make(chan stampedRead, queuedReads), free: make(chan []byte, largeBuffers)}
	p.ctx, p.Stop = context.WithCancel(ctx)
	for range largeBuffers {
		p.free <- nil
	}
	go p.run(source, stamp)
	return p
}

func (p *Pump) run(source io.Reader, stamp func([]byte) time.Duration) {
	defer close(p.reads)
	for buffer := []byte(nil); ; {
		if buffer == nil {
			buffer = make([]byte, largeRead)
		}
		n, err := source.Read(buffer)
		read := stampedRead{data: buffer[:n], buffer: buffer, err: err}
		if n > 0 {
			read.at = stamp(read.data)
		}
		if n <= smallRead {
			read.data, read.buffer = bytes.Clone(read.data), nil
		} else {
			select {
			case buffer = <-p.free:
			case <-p.ctx.Done():
				return
			}
		}
		select {
		case p.reads <- read:
		case <-p.ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// Wait returns when the pump's goroutine has.
func (p *Pump) Wait() {
	for range p.reads {
	}
}

// Arrival returns the time of the bytes that Read last returned.
func (p *Pump) Arrival() time.Duration { return p.current.at }

func (p *Pump) Read(buffer []byte) (int, error) {
	for len(p.current.data) == 0 {
		if p.current.err != nil {
			if p.OnEnd != nil {
				p.current.err, p.OnEnd = p.OnEnd(p.current.err), nil
			}
			return 0, p.current.err
		}
		if p.current.buffer != nil {
			p.free <- p.current.buffer
		}
		at := p.current.at
		if p.current = p.next(); len(p.current.data) == 0 {
			p.current.at = at
		}
	}
	n := copy(buffer, p.current.data)
	p.current.data = p.current.data[n:]
	return n, nil
}

func (p *Pump) next() stampedRead {
	var quiet <-chan time.Time
	if len(p.reads) == 0 && p.OnWait != nil {
		p.OnWait()
		quiet = time.After(quietAfter)
	}
	for {
		select {
		case read, ok := <-p.reads:
			if ok {
				return read
			}
			return stampedRead{err: p.ctx.Err()}
		case <-p.ctx.Done():
			if len(p.reads) == 0 { // what has arrived is kept
				return stampedRead{err: p.ctx.Err()}
			}
		case <-quiet:
			if p.OnQuiet != nil {
				p.OnQuiet()
				p.OnWait()
			}
		}
	}
}
