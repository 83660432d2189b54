package assemble

import (
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
)

// Most streams are so short that allocating a builder for each, and growing its buffers, would be much of their cost.
// So a stream that closes leaves them to the next. Nothing that a final stream holds points into a builder.

var (
	spareBuilders = sync.Pool{New: func() any { return new(Builder) }}
	spareParts    = sync.Pool{New: func() any { return new(Part) }}
)

// These bound what is kept. Otherwise each of many open streams would in time have the room of the largest.
const (
	longestKept   = 16 // of a list that holds pointers
	mostBytesKept = 4 << 10
	mostTicksKept = 1 << 10
)

// buffers are what a builder keeps from one stream to the next.
type buffers struct {
	deltas   []stream.Delta // of the current event
	unquoted []byte
	marks    []provider.Mark
	repeat   repeater
	times    arrivals

	spareChoice *Choice
}

// recycle empties a builder whose stream has closed, and gives it to another.
func (b *Builder) recycle() {
	kept := buffers{
		deltas:   emptied(b.deltas),
		unquoted: truncated(b.unquoted, mostBytesKept),
		marks:    emptied(b.marks),
		repeat:   repeater{pattern: b.repeat.pattern, counts: b.repeat.counts[:0]},
		times:    arrivals{ticks: truncated(b.times.ticks, mostTicksKept)},
	}
	if len(b.choices) > 0 {
		if b.lean { // Otherwise a view may still hold a part that a delta showed it.
			recycleParts(b.choices[0].parts)
		}
		kept.spareChoice = b.choices[0]
		kept.spareChoice.empty()
	}
	choices := emptied(b.choices)
	members := emptied(b.Vendor.members)

	*b = Builder{}
	b.buffers = kept
	b.choices = choices
	b.Vendor.members = members
	spareBuilders.Put(b)
}

func recycleParts(parts []*Part) {
	for _, p := range parts {
		*p = Part{}
		spareParts.Put(p)
	}
}

// empty makes a choice as new, and keeps only the room in its lists.
func (c *Choice) empty() {
	parts := emptied(c.parts)
	members := emptied(c.Vendor.members)
	content := emptied(c.content.spans)
	reasoning := emptied(c.reasoning.spans)

	*c = Choice{}
	c.parts = parts
	c.Vendor.members = members
	c.content.spans = content
	c.reasoning.spans = reasoning
}

// emptied clears a list, as it points into a stream that would otherwise stay in memory. A long one is let go.
func emptied[Element any](list []Element) []Element {
	if cap(list) > longestKept {
		return nil
	}
	clear(list[:cap(list)])
	return list[:0]
}

// truncated empties a buffer that holds no pointers, and lets go of one whose capacity is past a limit.
func truncated[Element any](buffer []Element, limit int) []Element {
	if cap(buffer) > limit {
		return nil
	}
	return buffer[:0]
}
