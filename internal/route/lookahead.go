package route

import "github.com/ssescope/ssescope/internal/frame"

// How many events may wait to show what a new id means. A log is searched
// further than a body, where a reader is waiting for the text.
const (
	lookAheadOnWire = 32
	lookAheadInLog  = 2048
)

// A lookAhead is the events that wait behind one that could not be routed yet, which is the first.
type lookAhead struct {
	queue    []queued
	decisive bool // the queue holds enough to decide
	needsAll bool // only a full queue, or one that is decisive, can decide on the first
	lastSeen int  // when the queue last grew, in the router's count of events
}

type queued struct {
	*frame.Frame
	id string
}

func (l *lookAhead) waiting() bool { return len(l.queue) > 0 }

func (c *Connection) enqueue(f *frame.Frame) {
	next := queued{Frame: f.Clone()}
	if c.Understood() {
		next.id = string(c.current.Protocol().ID(f.JSON))
	}
	c.lookAhead.queue = append(c.lookAhead.queue, next)
	c.lookAhead.lastSeen = c.router.events
	c.router.waits = append(c.router.waits, wait{conn: c, since: c.router.events})
	earlierIDReturns := c.byID[next.id] != nil
	decisive := earlierIDReturns || (f.IsDone() && c.onWire())
	if decisive || c.mayDecideNow() {
		c.routeQueue(decisive)
	}
}

// mayDecideNow reports whether it is worth trying again to route the first event of the queue.
func (c *Connection) mayDecideNow() bool {
	streamWasClosed := c.current == nil
	return !c.lookAhead.needsAll || streamWasClosed || c.seenEnough(c.lookAhead.queue[1:])
}

// A wait records that a connection has queued an event.
type wait struct {
	conn  *Connection
	since int // in the router's count of events
}

// drainSilent ends the look ahead of the connections that have fallen silent while others went on.
// A request in a log has a connection to itself, and is often over long before its queue is full.
func (r *Router) drainSilent() {
	for len(r.waits) > 0 && r.events-r.waits[0].since >= lingerEvents {
		oldest := r.waits[0]
		r.waits[0] = wait{}
		r.waits = r.waits[1:]
		nothingCameSince := oldest.conn.lookAhead.lastSeen == oldest.since
		if nothingCameSince {
			oldest.conn.Drain()
		}
	}
}

// Drain routes the events that wait for a look ahead, by what is known now.
func (c *Connection) Drain() { c.routeQueue(true) }

func (c *Connection) routeQueue(decisive bool) {
	l := &c.lookAhead
	l.decisive = decisive
	for l.waiting() {
		queue := l.queue
		l.needsAll = false
		l.queue = nil // so that the first is routed as if nothing waited
		first := queue[0].Frame
		isRouted := c.repeatQueued(first) || c.route(first, queue[1:])
		if !isRouted {
			l.queue = queue
			break
		}
		queue[0] = queued{}
		l.queue = queue[1:]
	}
	l.decisive = false
}

// repeatQueued gives an event that has waited the fast path that it could not take when it came.
func (c *Connection) repeatQueued(f *frame.Frame) bool {
	isSound := f.JSON.Exists() && len(f.Faults) == 0 && f.Lacks == 0
	return isSound && c.router.Observer.Event == nil && c.RepeatFrame(f)
}

// seenEnough reports whether it is time to decide on the first event of the queue.
func (c *Connection) seenEnough(ahead []queued) bool {
	enough := lookAheadInLog
	if c.onWire() {
		enough = lookAheadOnWire
	}
	return c.lookAhead.decisive || len(ahead) >= enough
}
