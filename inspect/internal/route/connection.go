package route

import (
	"container/list"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// Scope says how many streams a connection can hold.
type Scope uint8

// The scopes.
const (
	Many     Scope = iota // a log
	UntilEnd              // a transcript: one response, after which the text may go on
	Exact                 // one response
)

// mostHeld bounds the comments that wait for a stream to begin.
const mostHeld = 1000

// A Connection is a run of events that are known to belong together: one
// response, the lines of one request id, or a whole file.
type Connection struct {
	Exchange *stream.Exchange
	Evidence stream.Evidence
	// NumberEvents says that lines cannot tell the events apart, so their positions need their numbers.
	NumberEvents bool

	insteadOfReply string // see ExpectReply

	router   *Router
	scope    Scope
	open     list.List // in order of activity
	byID     map[string]*entry
	current  *entry
	streams  int
	mixed    bool           // streams have been seen to interleave
	held     []*frame.Frame // comments between streams
	queue    []queued       // events that wait for a look ahead
	decisive bool           // the queue holds enough to decide
}

// Connect begins a connection.
func (r *Router) Connect(x *stream.Exchange, evidence stream.Evidence, scope Scope) *Connection {
	if len(x.RequestBody) == 0 {
		x.RequestBody = r.Request
	}
	return &Connection{Exchange: x, Evidence: evidence, router: r, scope: scope, byID: map[string]*entry{}}
}

// MidStream reports whether a stream has begun and the model has not stopped.
func (c *Connection) MidStream() bool {
	return len(c.queue) > 0 || c.current != nil && !c.current.Finished() && !c.current.Whole
}

// Awaiting reports whether a stream may yet get its terminator.
func (c *Connection) Awaiting() bool {
	return len(c.queue) > 0 || c.open.Len() > 1 || c.current != nil && !c.current.over()
}

// Idle reports whether the connection holds nothing.
func (c *Connection) Idle() bool { return c.open.Len() == 0 && len(c.queue) == 0 }

// Add takes the next event.
func (c *Connection) Add(f *frame.Frame) {
	if len(c.queue) > 0 || !c.route(f, nil) {
		c.enqueue(f)
	}
}

// Refuse reports that the response is an error.
func (c *Connection) Refuse(failure stream.Error) {
	s := c.router.newStream(c.Exchange)
	c.streams++
	assemble.Refuse(s, failure)
	c.router.report(s)
}

// Close reports the streams that are still open.
func (c *Connection) Close() {
	c.Drain()
	x := c.Exchange
	promised := x.Status/100 == 2 && strings.Contains(x.Header["content-type"], "event-stream") && c.insteadOfReply == ""
	if c.streams == 0 && (promised || c.router.Plain || x.Ending != "" && x.Ending != stream.Closed && x.Method != "") {
		c.begin()
	}
	if c.streams == 0 {
		c.reportMissingReply()
	}
	if c.current != nil {
		c.release(c.current)
	}
	for c.open.Len() > 0 {
		c.router.close(c.open.Front().Value.(*entry))
	}
}

func (c *Connection) begin() *entry {
	if c.streams++; c.streams == 2 && c.scope == UntilEnd {
		c.scope = Many
	}
	x := c.Exchange
	if c.streams > 1 && x.Status != 0 { // the head was the first stream's
		x = &stream.Exchange{RequestBody: c.router.Request}
	}
	e := &entry{Builder: assemble.New(c.router.newStream(x)), conn: c}
	e.inRouter, e.inOwn = c.router.running.PushBack(e), c.open.PushBack(e)
	if c.router.Dialect != nil {
		e.Adopt(c.router.Dialect)
	}
	c.switchTo(e)
	return e
}

// switchTo makes e the current stream. One that ended has had its chance of trailing events.
func (c *Connection) switchTo(e *entry) {
	if last := c.current; last != nil && last.over() {
		for element := c.open.Front(); !c.mixed && element != last.inOwn && c.router.finished.Len() > 1; {
			next := element.Next()
			if older := element.Value.(*entry); older.done && older != e && (c.onWire() || !older.Framed) { // in a log its terminator may yet come
				c.router.close(older)
			}
			element = next
		}
		c.router.close(last)
	}
	c.current = e
	c.open.MoveToBack(e.inOwn)
}

func (c *Connection) deliver(e *entry, f *frame.Frame) {
	if e != c.current {
		c.switchTo(e)
	}
	if len(c.held) > 0 {
		c.release(e)
	}
	c.add(e, f)
	c.touch(e)
}

// Repeat offers an event that has not been parsed to the open streams, and reports whether one took it.
// Only the event's own stream can, as the bytes that it must repeat include the id.
func (c *Connection) Repeat(event *stream.Event) bool {
	const farthest = 64
	e := c.current
	if e == nil || len(c.queue)+len(c.held) > 0 {
		return false
	}
	if c.NumberEvents {
		event.Event = e.Events + 1
	}
	for n := 0; !e.Repeat(event); n++ {
		element := e.inOwn.Prev()
		if !c.mixed || element == nil || n == farthest {
			return false
		}
		if e = element.Value.(*entry); e.id == "" || e.Speaks().Anonymous {
			return false
		}
	}
	if e != c.current {
		c.switchTo(e)
	}
	c.touch(e)
	return true
}

// RepeatFrame is Repeat for an event with its log line.
func (c *Connection) RepeatFrame(f *frame.Frame) bool {
	if !c.Repeat(&f.Event) {
		return false
	}
	c.current.fields.Add(f.Log.Fields)
	return true
}

// touch records that a stream has had an event.
func (c *Connection) touch(e *entry) {
	r := c.router
	r.events++
	e.seenAt = r.events
	if done := e.Finished() || e.Whole; done != e.done {
		r.listOf(e).Remove(e.inRouter)
		e.done = done
		e.inRouter = r.listOf(e).PushBack(e)
	} else {
		r.listOf(e).MoveToBack(e.inRouter)
	}
	if e.Events == 1 || r.events%1024 == 0 {
		r.evict(e)
	}
}

func (c *Connection) release(e *entry) {
	for _, f := range c.held {
		c.add(e, f)
	}
	c.held = nil
}

func (c *Connection) add(e *entry, f *frame.Frame) {
	if c.NumberEvents {
		f.Position.Event = e.Events + 1
		for i := range f.Faults {
			f.Faults[i].Position.Event = e.Events + 1
		}
	}
	if f.HasPayload() {
		e.fields.Add(f.Log.Fields)
		if e.Events == 0 {
			e.LoggedAt = f.Log.Time
			e.Fields = e.fields.Map()
		}
	}
	e.Add(f)
	if observe := c.router.Observer.Event; observe != nil && (f.Form != stream.Blank || len(f.Wire) > 0) {
		observe(e.Stream, &f.Event)
	}
}

// Framed reports whether the current stream came as SSE.
func (c *Connection) Framed() bool { return c.current != nil && c.current.Framed }

// LastActive orders connections by their latest event.
func (c *Connection) LastActive() int {
	if c.current == nil {
		return 0
	}
	return c.current.seenAt
}

// Understood reports whether the current stream is of a known dialect.
func (c *Connection) Understood() bool { return c.current != nil && c.current.Speaks() != nil }
