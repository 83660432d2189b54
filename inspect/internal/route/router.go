// Package route decides which stream each event belongs to: by connection
// first, and by id second. It keeps only the streams that are open.
package route

import (
	"container/list"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

// lingerEvents is how long a finished stream waits, in events of others, for its usage and terminator.
const lingerEvents = 4000

// A Router holds the open streams of one input.
type Router struct {
	Source   string
	Dialect  *assemble.Dialect // if set, detection is skipped
	Plain    bool              // no dialect at all
	Provider string
	Request  []byte // for exchanges that have none
	Observer stream.Observer

	streams int
	events  int
	// Both lists are in order of activity, least recent first.
	running, finished list.List
}

// An entry is an open stream.
type entry struct {
	*assemble.Builder
	conn            *Connection
	id              string // the latest
	fields          frame.SharedFields
	changesID       bool
	openings        int
	ambiguousAt     int
	seenAt          int // the router's count of events
	done            bool
	inRouter, inOwn *list.Element
}

// Streams counts the streams found so far.
func (r *Router) Streams() int { return r.streams }

// Settle reports the streams that have ended, without waiting to see whether anything trails them.
func (r *Router) Settle() {
	for e := r.finished.Front(); e != nil; {
		next, open := e.Next(), e.Value.(*entry)
		if open.over() && open.conn.scope != Exact {
			r.close(open)
		}
		e = next
	}
}

func (e *entry) over() bool { return e.Ended() || e.Whole }

func (r *Router) newStream(x *stream.Exchange) *stream.Stream {
	r.streams++
	return &stream.Stream{Source: r.Source, Number: r.streams, Exchange: x}
}

func (r *Router) listOf(e *entry) *list.List {
	if e.done {
		return &r.finished
	}
	return &r.running
}

// evict gives up the streams that have waited longest, so that memory follows the open ones.
func (r *Router) evict(keep *entry) {
	for front := r.finished.Front(); front != nil; front = r.finished.Front() {
		e := front.Value.(*entry)
		if e == keep || r.events-e.seenAt < lingerEvents {
			break
		}
		r.close(e)
	}
	for front := r.running.Front(); front != nil; front = r.running.Front() {
		e := front.Value.(*entry)
		if e == keep || r.running.Len() <= limit.OpenStreams && r.events-e.seenAt < limit.IdleEvents {
			break
		}
		e.GiveUp(r.running.Len() > limit.OpenStreams)
		r.close(e)
	}
}

func (r *Router) close(e *entry) {
	c := e.conn
	r.listOf(e).Remove(e.inRouter)
	c.open.Remove(e.inOwn)
	if c.byID[e.id] == e {
		delete(c.byID, e.id)
	}
	if c.current == e {
		c.current = nil
	}
	e.Fields = e.fields.Map()
	s := e.Close(c.Evidence, r.Provider)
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
