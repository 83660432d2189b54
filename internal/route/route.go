package route

import (
	"cmp"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// maxTrailingWait is how long after a stream's latest event one with no id may still be taken for its last.
const maxTrailingWait = 10 * time.Second

// route delivers an event and reports true, unless it must first see more of the events that follow it.
func (c *Connection) route(f *frame.Frame, ahead []queued) bool {
	switch {
	case c.router.Plain:
		c.deliver(c.currentOrNew(), f)
	case !f.HasPayload() && f.Name != "error":
		c.routeComment(f)
	case f.IsDone():
		c.routeTerminator(f)
	default:
		return c.routeData(f, ahead)
	}
	return true
}

func (c *Connection) routeData(f *frame.Frame, ahead []queued) bool {
	if e := c.runningStreamNamedBy(f); e != nil {
		c.interleaved = c.interleaved || e != c.current
		c.deliver(e, f)
		return true
	}
	if c.isRefusal(f) {
		failure := provider.ReadError(f.JSON)
		failure.Line = f.Line
		c.RefuseLogged(failure, f.Log)
		return true
	}
	d := c.router.Dialect
	if d == nil {
		var isKnown bool
		d, isKnown = c.confirm(dialect.Of(f.JSON), f, ahead)
		if !isKnown {
			return false
		}
	}
	if d != nil && f.JSON.Kind() == payload.Object {
		return c.routePayload(d, f, ahead)
	}
	c.routeUnknown(f)
	return true
}

// confirm returns the dialect that a payload seems to be of, or nil if the next payloads show a private protocol
// that only begins in the same way, as many do with {"type":"start"}. It reports false until that can be known.
func (c *Connection) confirm(d *assemble.Dialect, f *frame.Frame, ahead []queued) (*assemble.Dialect, bool) {
	isCurrent := c.current != nil && c.current.Protocol() == d
	if d == nil || d.Tentative == nil || isCurrent || !d.Tentative(f.JSON) {
		return d, true
	}
	const maxForeign = 4 // A server of the dialect may send a few events of its own first.
	foreign := 0
	for _, next := range ahead {
		isPlainObject := next.JSON.Kind() == payload.Object && !provider.IsError(next.JSON)
		switch {
		case !next.HasPayload():
		case !isPlainObject && foreign == 0, dialect.Of(next.JSON) == d:
			return d, true
		case !isPlainObject, foreign == maxForeign:
			return nil, true
		default:
			foreign++
		}
	}
	if foreign > 0 {
		return nil, c.seenEnough(ahead)
	}
	return d, c.seenEnough(ahead)
}

// runningStreamNamedBy is the common case, and spares an event the detection of its dialect. It may return nil.
func (c *Connection) runningStreamNamedBy(f *frame.Frame) *entry {
	if !c.Understood() || c.current.Protocol().Anonymous {
		return nil
	}
	e := c.current
	id := e.Protocol().ID(f.JSON)
	if e.id != string(id) {
		e = c.byID[string(id)]
	}
	if len(id) == 0 || e == nil || e.stopped {
		return nil
	}
	return e
}

// isRefusal reports whether an event is the body of an HTTP error, saved without its head.
func (c *Connection) isRefusal(f *frame.Frame) bool {
	followsReply := c.MidStream() || (c.current != nil && (c.scope == Exact || c.current.repeatsStop()))
	if f.Form != stream.Bare || followsReply {
		return false
	}
	v := f.JSON
	if !provider.IsError(v) && !provider.IsCodedError(v) {
		return false
	}
	return !isPartOfReply(v) && !v.Get("jsonrpc").Exists()
}

// isPartOfReply reports whether a payload that holds an error is a failed response or an event of a stream.
// A string such as its type does not show that, since the bodies of HTTP errors have those too.
func isPartOfReply(v payload.Value) bool {
	d := dialect.Of(v)
	if d == nil {
		return false
	}
	for place, field := range d.Fields.Walk(v) {
		if place.Distinctive() && field.NonEmpty() && field.Kind() != payload.String {
			return true
		}
	}
	return d.Place(v) == assemble.Alone && !provider.IsCodedError(v)
}

func (c *Connection) currentOrNew() *entry {
	if c.current == nil {
		return c.begin()
	}
	return c.current
}

// routeComment takes an event with no payload. A comment after a stream has stopped is the next one's keep-alive.
func (c *Connection) routeComment(f *frame.Frame) {
	e := c.current
	if e != nil && (!e.stopped || f.Form != stream.Comment || c.scope == Exact) {
		c.deliver(e, f)
		return
	}
	latest := cmp.Or(c.router.running.Back(), c.router.stopped.Back(), c.router.ended.Back())
	isOnlyFault := f.Form == stream.Blank && len(f.Faults) > 0
	if isOnlyFault && latest != nil {
		latest.Value.(*entry).Add(f) // its line names no connection, and must not pass in silence
		return
	}
	c.hold(f)
}

// routeTerminator takes a [DONE], which has no id.
func (c *Connection) routeTerminator(f *frame.Frame) {
	e := c.terminatedBy(f)
	if e == nil {
		if c.streams == 0 { // otherwise it is late, and its stream has been reported
			c.hold(f)
		}
		return
	}
	c.interleaved = c.interleaved || e != c.current
	e.endedEarly = false
	c.deliver(e, f)
}

// terminatedBy returns the stream that a [DONE] ends, or nil if that is not known. It is the stream before it, unless
// a log has let another stream's event come between.
func (c *Connection) terminatedBy(f *frame.Frame) *entry {
	if c.onWire() && !c.interleaved {
		return c.current
	}
	if c.current != nil && c.current.ended() && !c.current.awaitsDoneMarker() {
		return c.current // Cohere sends one after its own terminator, and gateways add one to any dialect
	}
	var best *entry
	candidates := 0
	for e := range recentFirst(&c.open, maxSearched) {
		if e.ended() || !e.awaitsDoneMarker() {
			continue
		}
		candidates++
		if best == nil || e.isLikelierToEnd(best, f.At) {
			best = e
		}
	}
	if c.interleaved && candidates > 1 && !best.stopped {
		return nil // Nothing shows whose it is. Its stream may have finished before the log began.
	}
	return cmp.Or(best, c.current)
}

// isLikelierToEnd reports whether a terminator is likelier to be e's than that of a stream with a later event.
func (e *entry) isLikelierToEnd(later *entry, now time.Duration) bool {
	switch {
	case !e.stopped || e.isLongSilent(now):
		return false
	case !later.stopped:
		return true
	}
	// Usage comes last. But a stream that was over before the other began has simply lost its terminator.
	overlaps := e.lastSeen > later.firstSeen
	return overlaps && e.Usage != nil && later.Usage == nil
}

func (e *entry) isLongSilent(now time.Duration) bool {
	return e.lastAt > 0 && now-e.lastAt > maxTrailingWait
}

// routeUnknown takes a payload that shows no dialect: a ping, an error, or something broken.
func (c *Connection) routeUnknown(f *frame.Frame) {
	isError := provider.IsError(f.JSON) || f.Name == "error"
	e := c.current
	if e == nil || (c.scope != Exact && c.unknownBeginsStream(f, isError)) {
		e = c.begin()
	}
	if isError && e.Protocol() == nil && e.Events == 0 {
		// An error is all that this stream may ever show of its dialect.
		if d := dialect.OfError(f.JSON); d != nil {
			e.Adopt(d)
		}
	}
	c.deliver(e, f)
}

// unknownBeginsStream reports whether a payload that shows no dialect cannot be the current stream's.
func (c *Connection) unknownBeginsStream(f *frame.Frame, isError bool) bool {
	e := c.current
	switch {
	case e.NonStreaming:
		return true
	case isError && e.Error != nil: // a stream fails once
		return true
	case isError && c.interleaved && c.open.Len() > 1:
		return true // It has no id, and to give it to the latest of several streams would be a guess.
	case !e.ended():
		return false
	case e.Protocol() == nil:
		return true
	}
	// Gateways send an error after the end when their own bookkeeping fails. In a busy log it is anyone's.
	return isError && (c.interleaved || e.isLongSilent(f.At))
}
