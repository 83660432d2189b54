package route

import (
	"maps"
	"strconv"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

// A log is a window on traffic that began before it and goes on after it. This file uses a log's other lines and its
// times to tell a stream that was cut from one that the window's end has cut, and to find the time of a request.

// A Mention is a line of a log that holds no part of a stream.
type Mention struct {
	Request   string // as in [Connection.Request]; "" if the line names none
	Statement string // its words without ids and numbers, which tell one logging statement from another
	Line      int
	At        time.Duration // 0 if unknown
}

// A silence shows a cut once it is twice the longest pause in the log after which a stream went on, and this long.
const (
	minSilence             = 5 * time.Second
	minSilenceBeforeOutput = time.Minute // as a model may reason without sending anything
	minSilentEvents        = 100         // of other streams, in a log that has no times
)

// maxStatements bounds the logging statements that are remembered.
const maxStatements = 1000

// A logHistory is what the router remembers of a log.
type logHistory struct {
	now time.Duration // the latest time on any line

	longestPause       time.Duration // between two events of one stream
	longestPauseEvents int

	requests  map[string]*loggedRequest
	seen      int             // requests so far
	midStream map[string]bool // the statements that have come between two events of a stream
}

// A loggedRequest is what a log says of one request, apart from its stream.
type loggedRequest struct {
	number  int
	first   Mention // until a stream takes its time for that of its request
	last    Mention // the latest since its stream's latest event; zero if there is none
	streams int     // that are open
}

// Mention takes a line of a log that holds no part of a stream.
func (r *Router) Mention(m Mention) {
	r.log.now = max(r.log.now, m.At)
	if m.Request != "" {
		r.log.request(m).last = m
	}
}

// request returns the request that a line names. If it is new, that line is its first.
func (h *logHistory) request(m Mention) *loggedRequest {
	key := m.Request
	known := h.requests[key]
	if known != nil {
		return known
	}
	if h.requests == nil {
		h.requests = map[string]*loggedRequest{}
	}
	h.seen++
	if h.seen%limit.OpenStreams == 0 { // Memory must not follow the length of the log.
		maps.DeleteFunc(h.requests, func(_ string, old *loggedRequest) bool {
			return old.streams == 0 && h.seen-old.number > limit.OpenStreams
		})
	}
	h.requests[key] = &loggedRequest{number: h.seen, first: m}
	return h.requests[key]
}

// joinRequest links a new stream to what the log says of its request.
func (e *entry) joinRequest() {
	if e.conn.Request == "" {
		return
	}
	e.request = e.conn.router.log.request(Mention{Request: e.conn.Request})
	e.firstMention = e.request.first
	e.request.first = Mention{} // A key may name a connection, whose later requests have no first line of their own.
	e.request.streams++
}

// recordEvent notes the log line of a stream's next payload. It is called before the router counts the event.
func (e *entry) recordEvent(f *frame.Frame) {
	e.fields.Add(f.Log.Fields)
	before := e.lastAt
	e.lastAt = f.At
	if e.conn.onWire() && !e.conn.interleaved {
		return
	}
	r := e.conn.router
	h := &r.log
	h.now = max(h.now, f.At)
	e.inLog = e.inLog || f.Log != frame.LogLine{} || f.At > 0
	followsEvent := e.lastSeen > 0 && !e.stopped
	if followsEvent && e.HasOutput() {
		h.longestPauseEvents = max(h.longestPauseEvents, r.events-e.lastSeen)
		if before > 0 {
			h.longestPause = max(h.longestPause, f.At-before)
		}
	}
	// An event that waited for a look ahead may be older than the request's latest line.
	if e.request == nil || e.request.last.Line == 0 || e.request.last.Line > f.Line {
		return
	}
	if followsEvent && len(h.midStream) < maxStatements {
		if h.midStream == nil {
			h.midStream = map[string]bool{}
		}
		h.midStream[e.request.last.Statement] = true
	}
	e.request.last = Mention{}
}

// evidenceAtEdges returns the evidence of a stream that is being closed. A file of bare SSE that holds many streams,
// or overlapping ones, is a log too: those at its edges may have begun before it or gone on after it.
func (e *entry) evidenceAtEdges() stream.Evidence {
	const manyStreams = 3
	c := e.conn
	evidence := c.Evidence
	isOneResponse := c.scope != Many || evidence.Has(stream.HasExactBytes) || e.Exchange.Status != 0
	if isOneResponse || !c.onWire() || c.streams < 2 {
		return evidence
	}
	r := c.router
	isAtStart := e.firstSeen == 0 || (c.interleaved && e.firstSeen < max(minSilentEvents, 2*r.log.longestPauseEvents))
	if isAtStart {
		evidence &^= stream.HasStart
	}
	if c.interleaved || (c.streams >= manyStreams && e.lastSeen == r.events) {
		evidence &^= stream.HasEnd
		e.inLog = true
	}
	return evidence
}

// applyLog tells a stream that is being closed what the rest of the log shows of it.
func (e *entry) applyLog() {
	if sign := e.signOfCut(); sign != "" {
		e.CutInLog(sign)
	}
	if e.request == nil {
		return
	}
	e.request.streams--
	// If the stream began before the log did, its first line is not that of its request.
	// Where no event opens a stream, as in Gemini's, a statement that never comes in mid-stream shows that it did not.
	followsRequest := e.openings > 0 && !e.conn.router.log.midStream[e.firstMention.Statement]
	if e.firstMention.At > 0 && e.Exchange.Sent == 0 && (e.Opened() || e.NonStreaming || followsRequest) {
		own := *e.Exchange // The streams of a log share one.
		own.Sent = e.firstMention.At
		e.Exchange = &own
		e.LoggedRequest = true
	}
}

// signOfCut says how the log shows that no more of a stream was going to come, or is "" if it does not.
func (e *entry) signOfCut() string {
	if !e.inLog {
		return ""
	}
	r := e.conn.router
	h := &r.log
	if e.request != nil && e.request.last.Line > e.LastLine && !h.midStream[e.request.last.Statement] {
		return "the log's last line about its request is line " + strconv.Itoa(e.request.last.Line)
	}

	if e.lastAt == 0 {
		silentEvents := r.events - e.lastSeen
		if e.HasOutput() && silentEvents >= max(minSilentEvents, 2*h.longestPauseEvents) {
			return "the log goes on for " + strconv.Itoa(silentEvents) + " events of other streams"
		}
		return ""
	}
	enough := max(minSilence, 2*h.longestPause)
	if !e.HasOutput() {
		enough = max(enough, minSilenceBeforeOutput)
	}
	if silence := h.now - e.lastAt; silence >= enough {
		return "the log goes on for " + silence.Round(time.Second).String()
	}
	return ""
}
