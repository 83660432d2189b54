package route

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// A new id in the middle of a stream is either another stream or a server that
// changes its ids. What follows decides: if an earlier id returns, streams interleave.
// A log is searched further than a body, where a reader is waiting for the text.
const (
	lookAheadOnWire = 32
	lookAheadInLog  = 2048
)

type queued struct {
	*frame.Frame
	id string
}

func (c *Connection) onWire() bool { return c.Evidence.Has(stream.HasFraming) }

func (c *Connection) enqueue(f *frame.Frame) {
	q := queued{Frame: f.Clone()}
	if c.current != nil && c.current.Speaks() != nil {
		q.id = string(c.current.Speaks().ID(f.JSON))
	}
	c.queue = append(c.queue, q)
	c.decisive = c.byID[q.id] != nil || f.IsDone() && c.onWire()
	c.drain()
	c.decisive = false
}

// Drain routes the events that wait for a look ahead, by what is known now.
func (c *Connection) Drain() {
	c.decisive = true
	c.drain()
	c.decisive = false
}

func (c *Connection) drain() {
	for len(c.queue) > 0 {
		waiting := c.queue
		if c.queue = nil; !c.route(waiting[0].Frame, waiting[1:]) {
			c.queue = waiting
			return
		}
		waiting[0], c.queue = queued{}, waiting[1:]
	}
}

// continuesUnderNewID reports whether an event with an id not seen before belongs to the current stream.
func (c *Connection) continuesUnderNewID(id string, place assemble.Place, ahead []queued) (same, known bool) {
	e := c.current
	opening, barelyBegun := place <= assemble.MayOpen, !e.HasOutput() && e.Events <= 2
	switch {
	case c.mixed || e.Whole:
		return false, true
	case e.Speaks().Anonymous:
		return !e.done && (!opening || barelyBegun && c.onWire()), true
	case e.done:
		return place == assemble.Trails && !e.over() || !opening && e.changesID && (!e.over() || place == assemble.Trails), true
	case e.changesID && (!opening || place == assemble.MayOpen && e.openings == e.Events):
		return true, true
	case opening && !barelyBegun && (place == assemble.Opens || e.Events > 1):
		return false, true
	case opening && len(ahead) > 0 && ahead[0].id != "" && ahead[0].id != id && (place == assemble.Opens || !c.onWire()):
		return false, true
	case !c.enoughAhead(len(ahead)):
		return false, false
	}

	seen, previous, repeats, changes := map[string]bool{}, id, 0, 0
	for _, q := range ahead {
		if q.IsDone() && c.onWire() {
			break
		}
		switch {
		case q.id == "":
		case q.id == previous:
			if changes == 0 {
				repeats++
			}
		case c.byID[q.id] != nil || seen[q.id] && opening:
			c.mixed = true
			return false, true
		default:
			seen[previous], previous = true, q.id
			changes++
		}
	}
	// An opening that is never continued is not a stream, and neither is each chunk of a server that repeats its role.
	return !opening || barelyBegun && repeats > 0 || place == assemble.MayOpen && repeats == 0 && changes > 0 && c.onWire(), true
}

func (c *Connection) enoughAhead(n int) bool {
	return c.decisive || n >= lookAheadInLog || n >= lookAheadOnWire && c.onWire()
}
