package assemble

import (
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
)

// Most streams are so short that allocating a builder for each, and growing its buffers, would be much of their cost.
// So a stream that closes leaves them to the next. Nothing that a final stream holds points into a builder.

var spareBuilders = sync.Pool{New: func() any { return new(Builder) }}

// buffers are what a builder keeps from one stream to the next.
type buffers struct {
	deltas        []stream.Delta  // of the current event
	spareFindings stream.Findings // the room in which an open stream collects them
	unquoted      []byte
	marks         []provider.Mark
	repeat        repeater
	times         arrivals

	spareChoice *Choice
}

// recycle empties a builder whose stream has closed, and gives it to another unless a huge one has grown it.
func (b *Builder) recycle() {
	const mostKept = 1 << 14
	if max(cap(b.unquoted), cap(b.times.ticks)) > mostKept {
		return
	}
	kept := buffers{
		deltas:        emptied(b.deltas),
		unquoted:      b.unquoted[:0],
		spareFindings: emptied(b.spareFindings),
		marks:         emptied(b.marks),
		repeat:        repeater{pattern: b.repeat.pattern, counts: b.repeat.counts[:0]},
		times:         arrivals{ticks: b.times.ticks[:0]},
	}
	if len(b.choices) > 0 {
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
	const longestKept = 16
	if cap(list) > longestKept {
		return nil
	}
	clear(list[:cap(list)])
	return list[:0]
}
