package input

import (
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file decides when an object is a part of a chunk that was printed without the rest.

// partState is what a connection remembers of the parts in it.
type partState struct {
	wrapper   partial.Wrapper
	isFlowing bool         // the latest payload was a part
	kind      partial.Kind // of the latest part
	// deltas may just as well be messages, or another program's records. They wait until they show a stream.
	deltas []arrival
}

// kindOfPart returns the part that a value is. Among deltas, one may have fields of a vendor's, or only those.
func (c *connection) kindOfPart(v payload.Value) partial.Kind {
	s := &c.parts
	kind := partial.KindOf(v)
	amongDeltas := s.isFlowing && s.kind == partial.Delta && c.MidStream()
	switch {
	case kind != partial.None:
		return kind
	case chunk.IsRecord(v):
		return partial.None
	case (amongDeltas || len(s.deltas) > 0) && partial.MayBeDelta(v), amongDeltas && v.Len() == 1:
		return partial.Delta
	}
	return partial.None
}

// isCopyOfPart reports whether a part stands among whole chunks, and so only repeats one.
func (c *connection) isCopyOfPart(v payload.Value, kind partial.Kind) bool {
	opensAnother := kind == partial.MessageChunk || partial.HasRole(v)
	return !c.parts.isFlowing && (c.MidStream() || (c.Awaiting() && !opensAnother))
}

// addPart takes a part that is no copy.
func (c *connection) addPart(a arrival, kind partial.Kind) {
	const maxHeld = 64
	s := &c.parts
	if kind != partial.Delta {
		c.deliverPart(a, kind)
		return
	}
	style := a.context.Style()
	if s.isFlowing {
		if c.in.styles.Has(style) || (partial.HasRole(a.JSON) && !c.MidStream()) {
			c.deliverPart(a, kind)
		}
		return
	}

	if len(s.deltas) > 0 && s.deltas[0].context.Style() != style && style != (log.Style{}) {
		s.deltas = nil
	}
	s.deltas = append(s.deltas, a.clone())
	first := s.deltas[0].JSON
	// A message has a role, and of a stream's deltas the first alone need have one.
	showsStream := !partial.HasRole(a.JSON) && (partial.HasRole(first) || partial.HasCallFragment(a.JSON))
	if showsStream || len(s.deltas) == maxHeld {
		c.deliverDeltas()
	}
}

// releaseDeltas takes the deltas that wait for a stream, if the input has held no other.
func (c *connection) releaseDeltas() {
	deltas := c.parts.deltas
	mayBeStream := len(deltas) > 1 || (len(deltas) == 1 && partial.HasCallFragment(deltas[0].JSON))
	if mayBeStream && (c.in.payloads == 0 || c.in.isInStyle(deltas[0].context)) {
		c.deliverDeltas()
	}
	c.parts.deltas = nil
}

func (c *connection) deliverDeltas() {
	deltas := c.parts.deltas
	c.parts.deltas = nil
	for _, delta := range deltas {
		c.deliverPart(delta, partial.Delta)
	}
}

func (c *connection) deliverPart(a arrival, kind partial.Kind) {
	s := &c.parts
	wrapped, lacks := s.wrapper.Wrap(a.JSON, kind)
	if wrapped == nil {
		return
	}
	s.isFlowing = true
	s.kind = kind
	c.Evidence &= c.kept
	a.written = a.JSON
	a.Frame = a.WithData(wrapped, kind.String())
	a.Lacks |= lacks
	a.isLoose = true
	c.deliver(a)
}
