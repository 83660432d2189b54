// Package route decides which stream each event belongs to: by connection
// first, and by id second. It keeps only the streams that are open.
//
// A stream goes through three states before it is closed and reported. It is running until the model
// has stopped. It is then stopped, and usage and a terminator may follow. After those it has ended.
package route

import (
	"container/list"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
)

const (
	// lingerEvents is how long a stopped stream waits, in events of others, for its usage and terminator.
	// A look ahead waits as long for its next event.
	lingerEvents = 4000
	// lingerAfterEnd is how long one that has had those waits for anything more, such as a gateway's error.
	lingerAfterEnd = 256
	// evictEvery is how many events may pass between two looks for streams that have waited too long.
	evictEvery = 128
)

// A Router holds the open streams of one input.
type Router struct {
	assemble.Settings

	Source     string
	Dialect    *assemble.Dialect // if set, detection is skipped
	Request    []byte            // for exchanges that have none
	RequestURL string            // where that was sent, or ""
	Observer   stream.Observer

	requestSecrets redact.Secrets // those that have been removed from Request
	requestIsClean bool

	streams int
	events  int // so far, which is the router's measure of time

	running, stopped, ended list.List
	waits                   []wait // the earliest first
	ticks                   []tick
	log                     logHistory
}

// A tick relates the count of events to the clock of the caller of [Router.Expire].
type tick struct {
	at     time.Duration
	events int
}

// Streams counts the streams found so far.
func (r *Router) Streams() int { return r.streams }

// Settle reports the streams that have ended, without waiting to see whether anything trails them.
func (r *Router) Settle() {
	for e := range oldestFirst(&r.ended) {
		if e.ended() && e.conn.scope != Exact {
			r.close(e)
		}
	}
}

// Expire reports the streams that have had no event for the idle time, as timed out if they are running.
// The router has no clock, so it knows when an event came only as well as this is called often.
//
// The latest stream of a bare body, such as curl's output, is left alone: when its server hangs up, the input ends.
func (r *Router) Expire(now, idle time.Duration) {
	r.ticks = append(r.ticks, tick{now, r.events})
	silentSince := -1
	for len(r.ticks) > 0 && now-r.ticks[0].at >= idle {
		silentSince = r.ticks[0].events
		r.ticks = r.ticks[1:]
	}
	open := slices.Collect(oldestFirst(&r.ended))
	open = slices.AppendSeq(open, oldestFirst(&r.stopped))
	open = slices.AppendSeq(open, oldestFirst(&r.running))
	for _, e := range open {
		if e.lastSeen > silentSince {
			continue
		}
		e.conn.Drain() // what waits for a look ahead may be its
		isBareBody := e == e.conn.current && e.conn.onWire()
		if e.closed() || e.lastSeen > silentSince || isBareBody {
			continue
		}
		if !e.stopped {
			own := *e.Exchange // the streams of a log share one
			own.Ending = stream.TimedOut
			own.EndingDetail = "nothing came for " + idle.String()
			e.Exchange = &own
		}
		r.close(e)
	}
}

func (r *Router) newStream(x *stream.Exchange) *stream.Stream {
	r.streams++
	return &stream.Stream{Source: r.Source, Number: r.streams, Exchange: x}
}

func (r *Router) listFor(e *entry) *list.List {
	switch {
	case !e.stopped:
		return &r.running
	case e.ended() || e.endsWithoutTerminator():
		return &r.ended
	}
	return &r.stopped
}

// touch records that a stream has had an event.
func (r *Router) touch(e *entry) {
	r.events++
	e.lastSeen = r.events
	e.stopped = e.modelStopped()
	state := r.listFor(e)
	if state == e.state {
		state.MoveToBack(e.inRouter)
	} else {
		e.state.Remove(e.inRouter)
		e.state = state
		e.inRouter = state.PushBack(e)
	}
	if e.Events == 1 || r.events%evictEvery == 0 {
		r.evict(e)
	}
}

// evict closes the streams that have waited longest, so that memory follows the open ones.
func (r *Router) evict(keep *entry) {
	r.closeAfter(lingerEvents, &r.stopped)
	r.closeAfter(lingerAfterEnd, &r.ended)
	for e := range oldestFirst(&r.running) {
		tooMany := r.running.Len() > limit.OpenStreams
		tooIdle := r.events-e.lastSeen >= limit.IdleEvents
		if e == keep || !(tooMany || tooIdle) {
			break
		}
		e.GiveUp(tooMany)
		r.close(e)
	}
}

// closeAfter closes the streams of a list that have waited for so many events of others.
func (r *Router) closeAfter(events int, entries *list.List) {
	for e := range oldestFirst(entries) {
		if r.events-e.lastSeen < events {
			return
		}
		r.close(e)
	}
}

func (r *Router) close(e *entry) {
	e.state.Remove(e.inRouter)
	e.state = nil
	e.conn.forget(e)

	e.Fields = e.fields.Map()
	evidence := e.evidenceAtEdges()
	e.applyLog()
	e.reportRetry()
	s := e.Close(evidence)
	if e.ambiguousAt > 0 {
		assemble.Withhold(s, e.ambiguousAt)
	}
	r.report(s)
}

func (r *Router) report(s *stream.Stream) {
	if r.Observer.Stream != nil {
		r.Observer.Stream(s)
	}
}
