package capture

import (
	"io"
	"time"
)

// A Body gives recorded reads one at a time, so that what is made of each keeps its time.
type Body struct {
	reads []Read
	done  int // bytes of the first
	at    time.Duration
}

// NewBody returns a reader of the reads, which it does not change.
func NewBody(reads []Read) *Body { return &Body{reads: reads} }

// Arrival returns the time of the bytes that Read last returned.
func (b *Body) Arrival() time.Duration { return b.at }

func (b *Body) Read(buffer []byte) (int, error) {
	if len(b.reads) == 0 {
		return 0, io.EOF
	}
	n := copy(buffer, b.reads[0].Data[b.done:])
	if b.at, b.done = b.reads[0].At, b.done+n; b.done == len(b.reads[0].Data) {
		b.reads, b.done = b.reads[1:], 0
	}
	return n, nil
}
