package route

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// An arrival is a payload of a known dialect, with what it says of where it belongs.
type arrival struct {
	*frame.Frame
	dialect *assemble.Dialect
	id      string // "" if it has none
	place   assemble.Place
}

// mayOpen reports whether the payload can be the first of a stream.
func (a *arrival) mayOpen() bool { return a.place == assemble.Opens || a.place == assemble.MayOpen }

// A routing is a named reason why a payload begins a stream, or belongs to an open one.
type routing string

// The routings that begin a stream.
const (
	// nothingOpen is the first payload of a connection, or the first since its streams were closed.
	nothingOpen routing = "nothing is open"
	// nonStreaming is a reply that was not streamed, in a log of several.
	nonStreaming routing = "a non-streaming response"
	// nextRun is another run in one body, which AG-UI allows.
	nextRun routing = "the next run"
	// nextStream is the usual case: an opening or a new id, after a stream that stopped or was cut.
	nextStream routing = "the next stream"
	// concurrentStream is a stream that overlaps others in a gateway's log.
	concurrentStream routing = "a concurrent stream"
)

// The routings that continue a stream.
const (
	// afterPreamble is the first payload to show the dialect of a stream that began with a ping, as Anthropic's may.
	afterPreamble routing = "after a preamble"
	// sameResponse is any payload of a body that is known to be one response.
	sameResponse routing = "the same response"
	// sameID is a payload that names a stream, such as OpenAI's usage chunk after the finish reason.
	sameID routing = "the same id"
	// noID is a payload that names no stream, as is true of all of Ollama's and most of Anthropic's.
	noID routing = "no id"

	// idForEachChoice is the first chunk of a choice from SGLang, which gives each choice an id of its own.
	idForEachChoice routing = "an id for each choice"
	// idOnEveryChunk is a chunk of Groq's compound models or of Foundry Local, where no id comes twice.
	idOnEveryChunk routing = "an id on every chunk"
	// idAndRoleOnEveryChunk is the same from a server that also repeats the role, so that any chunk could open.
	idAndRoleOnEveryChunk routing = "an id and a role on every chunk"
	// openingUnderOwnID is Avian's second chunk: its opening has one id, and all the rest another.
	openingUnderOwnID routing = "an opening under its own id"
	// usageUnderOwnID is a usage chunk that a gateway has made and added.
	usageUnderOwnID routing = "usage under its own id"
	// idRewritten is an event from a gateway that gives the response a new id each time it is named.
	idRewritten routing = "an id that is rewritten"
)

// undecided says that the events after the payload must be seen first.
const undecided routing = "undecided"

func (r routing) beginsStream() bool {
	return r == nothingOpen || r == nonStreaming || r == nextRun || r == nextStream || r == concurrentStream
}

func (r routing) changesID() bool {
	return r == idOnEveryChunk || r == idAndRoleOnEveryChunk || r == openingUnderOwnID ||
		r == usageUnderOwnID || r == idRewritten
}

// routePayload delivers a payload of a known dialect and reports true, unless it must first see more of what follows.
func (c *Connection) routePayload(d *assemble.Dialect, f *frame.Frame, ahead []queued) bool {
	a := c.arrivalOf(d, f)
	e, why := c.streamOf(&a, ahead)
	switch {
	case why == undecided:
		c.lookAhead.needsAll = len(ahead) > 0 // Only the very next event can decide on a new id any sooner.
		return false
	case why.beginsStream():
		e = c.beginWith(&a, why)
	case why == idForEachChoice:
		e.choiceIDs = append(e.choiceIDs, e.id)
	case why.changesID():
		e.changesID = true
	case e != c.current && c.current != nil && e.Protocol() == c.current.Protocol():
		c.interleaved = true
		if d.Anonymous {
			c.markAmbiguous(d)
		}
	}

	if e.Protocol() == nil {
		e.Adopt(d)
	}
	if a.place == assemble.Alone && e.Events == 0 {
		e.NonStreaming = true
	}
	if a.mayOpen() {
		e.openings++
	}
	if a.id != "" && !e.hasID(a.id) && e.Protocol() == d {
		c.name(e, a.id)
	}
	c.deliver(e, f)
	return true
}

func (c *Connection) arrivalOf(d *assemble.Dialect, f *frame.Frame) arrival {
	a := arrival{Frame: f, dialect: d, id: string(d.ID(f.JSON)), place: d.Place(f.JSON)}
	if a.place == assemble.Alone && f.Form == stream.Data && c.onWire() {
		a.place = assemble.MayOpen // a server that sends a non-streaming response as an event is still streaming
	}
	return a
}

// streamOf returns the open stream that a payload belongs to, or nil, and why.
func (c *Connection) streamOf(a *arrival, ahead []queued) (*entry, routing) {
	current := c.current
	named := c.byID[a.id]
	switch {
	case current == nil && named == nil:
		return nil, nothingOpen
	case current == nil:
		return named, sameID
	case current.Protocol() == nil && !current.ended():
		return current, afterPreamble
	case a.dialect.Application && a.place == assemble.Opens && (current.ended() || current.Error != nil):
		return nil, nextRun
	case c.scope == Exact, c.scope == UntilEnd && !current.stopped:
		return current, sameResponse
	case a.place == assemble.Alone:
		return nil, nonStreaming
	case named != nil:
		return unlessFollowed(named, a, sameID)
	case a.id == "" || current.id == "" || current.Protocol() != a.dialect:
		return unlessFollowed(c.latestOf(a), a, noID)
	}
	why := c.judgeNewID(a, ahead)
	if why.beginsStream() || why == undecided {
		return nil, why
	}
	return current, why
}

func (c *Connection) beginWith(a *arrival, why routing) *entry {
	var suspicion *retry
	last := c.current
	if why == nextStream && a.mayOpen() && c.onWire() && !last.stopped {
		suspicion = suspectRetry(last, a.Position)
	}
	c.interleaved = c.interleaved || why == concurrentStream
	e := c.begin()
	e.retry = suspicion
	return e
}

// latestOf returns the stream that a payload would continue if it had no id, or nil.
func (c *Connection) latestOf(a *arrival) *entry {
	// With no ids at all, an event that is not an opening is likelier to be of any stream that has not ended.
	skipsEnded := a.dialect.Anonymous && a.place != assemble.Opens
	var latestEnded *entry
	for e := range recentFirst(&c.open, maxSearched) {
		switch {
		case e.Protocol() != a.dialect:
		case !e.ended() || !skipsEnded:
			return e
		case latestEnded == nil:
			latestEnded = e
		}
	}
	return latestEnded
}

// unlessFollowed returns e, unless there is none or the payload is rather the first of the stream after it.
func unlessFollowed(e *entry, a *arrival, why routing) (*entry, routing) {
	if e == nil || e.isFollowedBy(a) {
		return nil, nextStream
	}
	return e, why
}

func (e *entry) isFollowedBy(a *arrival) bool {
	if e.NonStreaming {
		return true
	}
	if a.id != "" && !e.hasID(a.id) {
		mayBeFirstID := e.id == ""
		mayBeChanged := e.changesID && !a.mayOpen()
		if e.stopped || !(mayBeFirstID || mayBeChanged) {
			return true
		}
	}
	switch {
	case !a.mayOpen():
		return false
	case e.ended():
		return true
	case a.place == assemble.MayOpen:
		// Nothing but the finish reason ends a stream of Ollama's, or of Gemini's where it has no id.
		endsAtFinish := e.Protocol().Terminator == "" && a.id == "" && !e.mayRepeatStop(a)
		return e.stopped && (e.Error != nil || endsAtFinish)
	case e.Error != nil:
		return true
	case e.RepeatsRole() || (e.alwaysOpens() && e.HasOutput() && !e.stopped):
		return false // Snowflake sends an empty id and the role on every chunk, some with no text
	case e.stopped && !e.Framed:
		return true // bare JSON keeps no terminator
	}
	return e.HasOutput() && a.id == ""
}

// mayRepeatStop reports whether a payload can be the next chunk of a server that puts a plain stop on each.
// Only SSE tells such chunks from a log of non-streaming responses.
func (e *entry) mayRepeatStop(a *arrival) bool { return a.Form == stream.Data && e.MayStopAgain() }

// repeatsStop reports whether the stream has shown that its stops do not end it.
func (e *entry) repeatsStop() bool { return e.Events > 1 && e.MayStopAgain() }

// markAmbiguous records that the open streams of a dialect overlap, and that their events cannot be told apart.
func (c *Connection) markAmbiguous(d *assemble.Dialect) {
	for e := range recentFirst(&c.open, c.open.Len()) {
		if e.Protocol() != d {
			continue
		}
		if e.ambiguousAt > 0 && e != c.current {
			return // and so are all before it
		}
		e.ambiguousAt = max(e.Line, 1)
	}
}
