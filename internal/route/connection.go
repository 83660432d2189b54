package route

import (
	"container/list"
	"slices"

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

// maxHeld bounds the events that wait for a stream to begin.
const maxHeld = 1000

// A Connection is a run of events that are known to belong together: one
// response, the lines of one request id, or a whole file.
type Connection struct {
	Exchange *stream.Exchange
	Evidence stream.Evidence
	// NumberEvents says that lines cannot tell the events apart, so their positions need their numbers.
	NumberEvents bool
	// Lacks is evidence that the form of its events cannot give, whatever they show.
	Lacks stream.Evidence
	// Request is the key by which a log names the connection's request, or "".
	Request string
	// Next is a request that has had no reply yet, or nil. The next stream or refusal takes it.
	Next *stream.Exchange

	router  *Router
	scope   Scope
	streams int // that it has begun
	open    list.List
	byID    map[string]*entry
	current *entry // had the latest event; nil if it has been closed

	interleaved    bool           // its streams have been seen to overlap
	held           []*frame.Frame // comments, or a terminator, that came before any stream was open
	lookAhead      lookAhead
	insteadOfReply string // see ExpectReply
}

// Connect begins a connection.
func (r *Router) Connect(x *stream.Exchange, evidence stream.Evidence, scope Scope) *Connection {
	r.supplyRequest(x)
	return &Connection{Exchange: x, Evidence: evidence, router: r, scope: scope}
}

// MidStream reports whether a stream is running.
func (c *Connection) MidStream() bool {
	return c.lookAhead.waiting() || (c.current != nil && !c.current.stopped)
}

// Awaiting reports whether a stream may yet get its terminator.
func (c *Connection) Awaiting() bool {
	return c.lookAhead.waiting() || c.open.Len() > 1 || (c.current != nil && !c.current.ended())
}

// AwaitsDone reports whether the current stream came as SSE, has stopped, and lacks only its [DONE].
func (c *Connection) AwaitsDone() bool {
	e := c.current
	return e != nil && e.Framed && e.stopped && !e.ended() && e.awaitsDoneMarker()
}

// Idle reports whether the connection holds nothing that has yet to be reported.
func (c *Connection) Idle() bool {
	return c.open.Len() == 0 && !c.lookAhead.waiting() && !c.holdsTerminator()
}

// Interleaved reports whether its streams have been seen to overlap.
func (c *Connection) Interleaved() bool { return c.interleaved }

// Framed reports whether the current stream came as SSE.
func (c *Connection) Framed() bool { return c.current != nil && c.current.Framed }

// Understood reports whether the current stream is of a known dialect.
func (c *Connection) Understood() bool { return c.current != nil && c.current.Protocol() != nil }

// LastActive orders connections by their latest event.
func (c *Connection) LastActive() int {
	if c.current == nil {
		return 0
	}
	return c.current.lastSeen
}

// onWire reports whether the events are as a server sent them, and not as a log has them.
func (c *Connection) onWire() bool { return c.Evidence.Has(stream.HasFraming) }

// Add takes the next event.
func (c *Connection) Add(f *frame.Frame) {
	c.router.drainSilent()
	if c.lookAhead.waiting() || !c.route(f, nil) {
		c.enqueue(f)
	}
}

// RepeatFrame offers an event that has not been parsed to the open streams, and reports whether one took it.
// Only the event's own stream can, as the bytes that it must repeat include the id.
func (c *Connection) RepeatFrame(f *frame.Frame) bool {
	if c.current == nil || c.lookAhead.waiting() || len(c.held) > 0 {
		return false
	}
	if c.repeatIn(c.current, f) {
		return true
	}
	if !c.interleaved {
		return false
	}
	for e := range recentFirst(&c.open, maxSearched) {
		switch {
		case e == c.current:
		case e.id == "" || e.Protocol().Anonymous:
			return false
		case c.repeatIn(e, f):
			return true
		}
	}
	return false
}

func (c *Connection) repeatIn(e *entry, f *frame.Frame) bool {
	if c.NumberEvents {
		f.Position.Event = e.Events + 1
	}
	if !e.Repeat(f) {
		return false
	}
	e.recordEvent(f)
	c.switchTo(e)
	c.router.touch(e)
	return true
}

// Refuse reports that the response is an error.
func (c *Connection) Refuse(failure stream.Error) { c.RefuseLogged(failure, frame.LogLine{}) }

// RefuseLogged is like Refuse, for an error that stands on a line of a log.
func (c *Connection) RefuseLogged(failure stream.Error, line frame.LogLine) {
	s := c.router.newStream(c.nextExchange())
	var fields frame.SharedFields
	fields.Add(line.Fields)
	s.Fields = fields.Map()
	s.LoggedAt = line.Time.UTC()
	s.Provider = c.router.Provider
	assemble.Refuse(s, failure)
	c.router.report(s)
}

// Close reports the streams that are still open.
func (c *Connection) Close() {
	c.Drain()
	if c.streams == 0 {
		c.reportMissingStream()
	}
	if c.current != nil {
		c.release(c.current)
	}
	for e := range oldestFirst(&c.open) {
		c.router.close(e)
	}
}

// nextExchange counts another stream, and returns what is known of the request and response around it.
func (c *Connection) nextExchange() *stream.Exchange {
	c.streams++
	if x := c.Next; x != nil {
		c.Next = nil
		c.router.supplyRequest(x)
		return x
	}
	if c.streams == 1 || c.scope == Exact {
		return c.Exchange
	}
	c.scope = Many
	if c.Exchange.Status != 0 || c.Exchange.RequestLine != 0 { // The head and the request were the first stream's.
		x := new(stream.Exchange)
		c.router.supplyRequest(x)
		return x
	}
	return c.Exchange
}

// begin opens a stream, and makes it the current one.
func (c *Connection) begin() *entry {
	r := c.router
	e := &entry{Builder: assemble.New(r.newStream(c.nextExchange()), r.Settings), conn: c, firstSeen: r.events}
	e.state = &r.running
	e.inRouter = r.running.PushBack(e)
	e.inConnection = c.open.PushBack(e)
	e.joinRequest()
	if r.Dialect != nil {
		e.Adopt(r.Dialect)
	}
	c.switchTo(e)
	return e
}

// switchTo makes e the current stream. The one before is closed if it has ended, as nothing more can trail it.
func (c *Connection) switchTo(e *entry) {
	last := c.current
	if e == last {
		return
	}
	if last != nil && last.ended() {
		c.closeStoppedBefore(last, e)
		c.router.close(last)
	}
	c.current = e
	c.open.MoveToBack(e.inConnection)
}

// closeStoppedBefore closes the streams that stopped with no terminator, and were followed by one that has ended.
func (c *Connection) closeStoppedBefore(last, keep *entry) {
	if c.interleaved {
		return
	}
	for older := range oldestFirst(&c.open) {
		if older == last || c.router.stopped.Len()+c.router.ended.Len() <= 1 {
			return
		}
		terminatorMayCome := older.Framed && !c.onWire() // a log may hold it back
		if older.stopped && older != keep && !terminatorMayCome {
			c.router.close(older)
		}
	}
}

// name makes id the one under which a stream's events are looked up.
func (c *Connection) name(e *entry, id string) {
	if c.byID == nil {
		c.byID = map[string]*entry{}
	}
	if c.byID[e.id] == e && !slices.Contains(e.choiceIDs, e.id) {
		delete(c.byID, e.id)
	}
	e.id = id
	c.byID[id] = e
}

// forget removes a stream that is being closed.
func (c *Connection) forget(e *entry) {
	c.open.Remove(e.inConnection)
	for _, id := range append(e.choiceIDs, e.id) {
		if c.byID[id] == e {
			delete(c.byID, id)
		}
	}
	if c.current == e {
		c.current = nil
	}
}

func (c *Connection) deliver(e *entry, f *frame.Frame) {
	c.switchTo(e)
	if len(c.held) > 0 {
		c.releaseBefore(e)
	}
	c.add(e, f)
	c.router.touch(e)
}

func (c *Connection) hold(f *frame.Frame) {
	if len(c.held) < maxHeld {
		c.held = append(c.held, f.Clone())
	}
}

func (c *Connection) holdsTerminator() bool {
	return slices.ContainsFunc(c.held, (*frame.Frame).IsDone)
}

// releaseBefore gives a stream the held events, as another event is about to follow them.
func (c *Connection) releaseBefore(e *entry) {
	if c.Evidence.Has(stream.HasStart) {
		// A gateway whose first attempt was empty sends [DONE], and then the answer.
		e.endedEarly = e.endedEarly || c.holdsTerminator()
	} else {
		// A log or a paste may begin with the end of an earlier stream.
		c.held = slices.DeleteFunc(c.held, (*frame.Frame).IsDone)
	}
	c.release(e)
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
		e.recordEvent(f)
		if e.Events == 0 {
			e.openedAt = f.Position
			e.LoggedAt = f.Log.Time.UTC()
			e.Fields = e.fields.Map()
		}
	}
	f.Lacks |= c.Lacks
	e.Add(f)

	isVisible := f.Form != stream.Blank || len(f.Wire) > 0
	if observe := c.router.Observer.Event; observe != nil && isVisible {
		observe(e.Stream, &f.Event)
	}
}
