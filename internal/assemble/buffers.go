package assemble

import (
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
)

// buffers are what a stream needs only while it is open. Most streams are so short that growing these anew for
// each would be much of its cost, so a stream that closes leaves them to the next.
type buffers struct {
	deltas   []stream.Delta // of the current event
	unquoted []byte
	marks    []provider.Mark
	repeat   repeater
	times    arrivals
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// release empties the buffers, and gives them to another stream unless a huge one has grown them.
func (b *buffers) release() {
	const mostKept = 1 << 14
	if max(cap(b.deltas), cap(b.unquoted), cap(b.times.ticks)) > mostKept {
		return
	}
	clear(b.deltas[:cap(b.deltas)]) // They point into the stream, which would stay in memory.
	*b = buffers{
		deltas:   b.deltas[:0],
		unquoted: b.unquoted[:0],
		marks:    b.marks[:0],
		repeat:   repeater{pattern: b.repeat.pattern, counts: b.repeat.counts[:0]},
		times:    arrivals{ticks: b.times.ticks[:0]},
	}
	spareBuffers.Put(b)
}
