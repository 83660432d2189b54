package input

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/route"
)

// A connection takes the payloads of one response, of one request of a log, or of all the lines that name none.
// A new HTTP head replaces the router's connection in it.
type connection struct {
	*route.Connection
	in   *input
	kept stream.Evidence // what is still known once the text has turned out to be a paste

	echoes   log.Echoes
	suspects log.Suspects
	previous []byte      // the end of the latest payload
	held     []heldEvent // until it is known how the lines of streams are written
	unproven *heldEvent  // see [eventReader.offerChunk]
	parts    partState
	isLogged bool // the latest payload stood behind a logger's words
	codeSize int  // of what stood before the colon in the latest line of a dialect's own format

	requestStyle log.Style // of the request that waits
	overlaps     bool      // requests have overlapped, with nothing to tell their replies apart
}

// An arrival is a payload with the way in which it was written.
type arrival struct {
	*frame.Frame
	context *log.Context
	label   string        // tells two printings of one chunk apart
	isLoose bool          // it stood in a log or a paste
	written payload.Value // if the frame has it wrapped in a chunk
}

func (a arrival) clone() arrival {
	context := *a.context
	return arrival{Frame: a.Clone(), context: &context, label: a.label, isLoose: a.isLoose}
}

func (in *input) connect(x *stream.Exchange, evidence stream.Evidence, scope route.Scope) *connection {
	in.noteExchange(x)
	c := &connection{Connection: in.router.Connect(x, evidence, scope), in: in, kept: ofPaste}
	c.echoes.Report = c.addFault
	return c
}

// reconnect ends the connection, and begins one for the next response.
func (c *connection) reconnect(x *stream.Exchange, scope route.Scope) {
	c.in.noteExchange(x)
	c.close()
	key := c.Request
	c.Connection = c.in.router.Connect(x, c.Evidence, scope)
	c.Request = key
}

func (c *connection) close() {
	c.releaseDeltas()
	c.releaseHeld(nil)
	c.Close()
	c.reportUnanswered()
}

// deliver passes on a payload that is known to be a stream's, and learns from it how such lines are written.
func (c *connection) deliver(a arrival) {
	in := c.in
	if !a.IsDone() { // Any program may print those words.
		in.styles.Add(a.context.Style())
	}
	if a.context.IsLogged() && !c.isLogged {
		c.dropOtherExchange()
	}
	c.isLogged = a.context.IsLogged()
	in.latest = c
	c.releaseHeld(a.Frame)
	c.add(a)
}

// add passes on a payload, unless the log has shown it before.
func (c *connection) add(a arrival) {
	in := c.in
	in.payloads++
	in.followsChunk = true
	if a.isLoose && c.echoes.Filter(a.Frame, a.label, c.MidStream()) {
		return
	}
	if c.hasSuspects() && (a.IsDone() || chunk.Is(a.JSON) || a.Broken) {
		next := log.Neighbor{Frame: a.Frame, Value: a.written.Or(a.JSON), Styles: &in.styles}
		next.IsMidStream = c.MidStream() || (a.IsDone() && c.Awaiting())
		if next.IsMidStream {
			next.Previous = c.previous
		}
		c.suspects.Judge(next)
		in.conn.suspects.Judge(next)
	}
	const keptOfEnd = 128
	c.previous = append(c.previous[:0], a.Data[max(0, len(a.Data)-keptOfEnd):]...)

	status := c.statusOfRefusal(a)
	if status == 0 {
		c.Add(a.Frame)
		return
	}
	failure := provider.ReadError(a.JSON)
	failure.Status = status
	failure.Line = a.Line
	c.RefuseLogged(failure, a.Log)
}

// hasSuspects reports whether a line that was not read waits for the next payload. One that names no request waits
// for any.
func (c *connection) hasSuspects() bool { return c.suspects.Any() || c.in.conn.suspects.Any() }

// statusOfRefusal returns the status that a log shows for an error in place of a reply, or 0.
func (c *connection) statusOfRefusal(a arrival) int {
	if a.Form != stream.Bare || c.MidStream() || !chunk.IsError(a.JSON) {
		return 0
	}
	status, _ := paste.StatusIn(a.context.Text())
	return status
}

// addFault gives the current stream a finding. After an error, the stream cannot be complete.
func (c *connection) addFault(fault stream.Finding) {
	f := &frame.Frame{
		Event:  stream.Event{Position: fault.Position, Form: stream.Blank},
		Faults: []stream.Finding{fault},
	}
	if fault.Severity == stream.SeverityError {
		f.Lacks = stream.HasAllEvents
	}
	c.Add(f)
}

// suspect takes the remains of an object in a line that was not read. Those of a chunk are reported at once, and any
// others wait for the next payload. Outside a stream they are a warning, unless that shows that they began one.
func (c *connection) suspect(l *frame.Line, remains *chunk.Remains, style log.Style) {
	if l.Line == c.in.suspectLine {
		return
	}
	c.in.suspectLine = l.Line
	fault := assemble.Unread.At(l.Position, "this line looks like part of a chunk, and was not read")
	fault.Excerpt = excerpt.Around(l.Text, 0)
	isChunk := remains == nil || c.holdsChunk(remains, style)
	if isChunk {
		c.in.hints.isCapture = c.in.hints.isCapture || style.Slot == "" // Any JSON file may quote a chunk.
		if c.MidStream() {
			c.addFault(fault)
			return
		}
		warning := fault
		warning.Severity = stream.SeverityWarning
		c.addFault(warning)
	}
	if remains != nil {
		c.suspects.Add(log.Suspect{Fault: fault, Remains: remains, Style: style})
	}
}

// holdsChunk reports whether remains are those of a chunk by themselves, or of a part where parts are being read.
func (c *connection) holdsChunk(remains *chunk.Remains, style log.Style) bool {
	found := chunk.Within(remains.Value)
	isPart := partial.KindOf(found) != partial.None && c.parts.isFlowing && c.in.styles.Has(style)
	return isPart || chunk.Is(found) || partial.IsMessageChunk(found)
}
