package route

import (
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// route delivers an event, unless it must first see more of those that follow.
func (c *Connection) route(f *frame.Frame, ahead []queued) bool {
	current := c.current
	switch {
	case c.router.Plain:
		c.deliver(c.currentOrNew(), f)
	case !f.HasPayload() && f.Name != "error":
		c.routeComment(f)
	case f.IsDone():
		c.deliver(c.terminated(), f)
	case current != nil && current.Speaks() != nil && c.routeByID(f):
	case f.Form == stream.Bare && !c.MidStream() && isRefusal(f.JSON):
		failure := wire.Error(f.JSON)
		failure.Line = f.Line
		c.Refuse(failure)
	default:
		d := c.router.Dialect
		if d == nil {
			d = dialect.Of(f.JSON)
		}
		if d != nil && f.JSON.Kind() == payload.Object {
			return c.routePayload(d, f, ahead)
		}
		c.routeUnknown(f)
	}
	return true
}

// routeByID is the common case: the event names a stream that is running.
func (c *Connection) routeByID(f *frame.Frame) bool {
	e, d := c.current, c.current.Speaks()
	id := d.ID(f.JSON)
	if len(id) == 0 || d.Anonymous {
		return false
	}
	if e.id != string(id) {
		if e = c.byID[string(id)]; e == nil || e.done {
			return false
		}
		c.mixed = true
	} else if e.done {
		return false
	}
	c.deliver(e, f)
	return true
}

func isRefusal(v payload.Value) bool {
	return wire.IsError(v) && !v.Get("choices").NonEmpty() && !v.Get("sequence_number").Exists() && !v.Get("output").Exists() ||
		wire.IsCodedError(v)
}

func (c *Connection) currentOrNew() *entry {
	if c.current == nil {
		return c.begin()
	}
	return c.current
}

func (c *Connection) routeComment(f *frame.Frame) {
	if e := c.current; e != nil && (!e.done || f.Form != stream.Comment || c.scope == Exact) {
		c.deliver(e, f)
	} else if latest := cmp.Or(c.router.running.Back(), c.router.finished.Back()); latest != nil && f.Form == stream.Blank && len(f.Faults) > 0 {
		latest.Value.(*entry).Add(f) // a line that names no connection, and must not pass in silence
	} else if len(c.held) < mostHeld {
		c.held = append(c.held, f.Clone())
	}
}

// terminated returns the stream that a [DONE], which has no id, most likely ends.
func (c *Connection) terminated() *entry {
	const farthest = 64
	best, bestScore := c.currentOrNew(), 0
	element := c.open.Back()
	for n := 0; element != nil && n < farthest && (c.mixed || !c.onWire() || n == 0); element, n = element.Prev(), n+1 {
		e, score := element.Value.(*entry), 1
		if e.done {
			if score++; e.Usage != nil {
				score++
			}
		}
		if !e.over() && score > bestScore {
			best, bestScore = e, score
		}
	}
	c.mixed = c.mixed || best != c.current
	return best
}

// routeUnknown takes a payload that shows no dialect: a ping, an error, or something broken.
func (c *Connection) routeUnknown(f *frame.Frame) {
	e, failed := c.current, wire.IsError(f.JSON) || f.Name == "error"
	if e == nil || c.scope != Exact && (e.Whole || e.Ended() && (failed || e.Speaks() == nil) || failed && e.Error != nil) {
		e = c.begin()
	}
	if failed && e.Speaks() == nil && e.Events == 0 && f.JSON.Get("error").Kind() == payload.Object {
		// An error is all that this stream may ever show of its dialect.
		if f.JSON.Get("type").Is("error") {
			e.Adopt(dialect.Named(stream.Anthropic))
		} else {
			e.Adopt(dialect.Named(stream.OpenAIChat))
		}
	}
	c.deliver(e, f)
}

func (c *Connection) routePayload(d *assemble.Dialect, f *frame.Frame, ahead []queued) bool {
	id, place := d.ID(f.JSON), d.Place(f.JSON)
	if place == assemble.Alone && f.Form == stream.Data && c.Evidence.Has(stream.HasFraming) {
		place = assemble.MayOpen
	}
	e := c.byID[string(id)]
	switch current := c.current; {
	case current == nil:
	case current.Speaks() == nil && !current.over():
		e = current
	case c.scope == Exact || c.scope == UntilEnd && !current.done:
		e = current
	case place == assemble.Alone:
		e = nil
	case e == nil && len(id) > 0 && current.id != "" && current.Speaks() == d:
		same, known := c.continuesUnderNewID(string(id), place, ahead)
		if !known {
			return false
		}
		if same {
			e, current.changesID = current, true
		}
	default:
		if e == nil {
			e = c.latestOf(d, place)
		}
		if e != nil && e.isFollowedBy(place, string(id)) {
			e = nil
		}
	}

	if e == nil {
		e = c.begin()
	} else if c.current != nil && e != c.current && e.Speaks() == c.current.Speaks() {
		if c.mixed = true; d.Anonymous {
			c.markAmbiguous(d)
		}
	}
	if e.Speaks() == nil {
		e.Adopt(d)
	}
	if e.Whole = e.Whole || place == assemble.Alone && e.Events == 0; place <= assemble.MayOpen {
		e.openings++
	}
	if len(id) > 0 && e.id != string(id) && e.Speaks() == d {
		delete(c.byID, e.id)
		e.id = string(id)
		c.byID[e.id] = e
	}
	c.deliver(e, f)
	return true
}

// latestOf returns the stream that an event with no id of its own would continue.
func (c *Connection) latestOf(d *assemble.Dialect, place assemble.Place) *entry {
	const farthest = 64
	var ended *entry
	element := c.open.Back()
	for n := 0; element != nil && n < farthest; element, n = element.Prev(), n+1 {
		switch e := element.Value.(*entry); {
		case e.Speaks() != d:
		case !e.over() || !d.Anonymous || place == assemble.Opens:
			return e
		case ended == nil:
			ended = e
		}
	}
	return ended
}

// isFollowedBy reports whether an event that could be e's is rather the first of the next stream.
func (e *entry) isFollowedBy(place assemble.Place, id string) bool {
	switch named := id != ""; {
	case e.Whole, named && id != e.id && (e.done || e.id != "" && (place <= assemble.MayOpen || !e.changesID)):
		return true
	case place == assemble.Opens:
		return e.over() || e.Error != nil || e.done && !e.Framed && !e.RepeatsRole() || e.HasOutput() && !named
	case place == assemble.MayOpen:
		return e.over() || e.done && (e.Error != nil || e.Speaks().Terminator == "" && !named)
	}
	return false
}

func (c *Connection) markAmbiguous(d *assemble.Dialect) {
	for element := c.open.Back(); element != nil; element = element.Prev() {
		if e := element.Value.(*entry); e.Speaks() == d {
			if e.ambiguousAt > 0 && e != c.current {
				return // and so are all before it
			}
			e.ambiguousAt = max(e.Line, 1)
		}
	}
}
