package input

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/transcript"
)

// An eventReader frames the lines of one text for a connection. It is what a body and a text in any form share.
type eventReader struct {
	in     *input
	conn   *connection
	lines  frame.Splitter
	framer frame.Framer

	context log.Context // of the line that is being framed
	label   string      // the context's, with the notation of a printed object
}

func (e *eventReader) init(in *input, conn *connection, depth int) {
	e.in = in
	e.conn = conn
	e.framer.Parser = &in.parsers[depth]
	e.framer.IsToken = chunk.IsToken
	e.framer.Strict = in.router.Plain
	e.framer.KeepWire = in.options.KeepWire
	if in.router.Observer.Event == nil { // An observer of events needs each one's JSON.
		e.framer.Repeat = e.repeat
	}
}

// setContext says what a log wrote around the lines that are about to be framed.
func (e *eventReader) setContext(context *log.Context) {
	e.context = *context
	e.label = context.Label()
	e.framer.Log = context.Line()
}

// repeat offers a payload that has not been parsed to the stream whose latest event it may repeat.
func (e *eventReader) repeat(f *frame.Frame) bool {
	c := e.conn
	// A line in a new style must go through [connection.deliver], which learns it.
	hasNewStyle := e.framer.Loose && !e.in.isInStyle(&e.context)
	if hasNewStyle || c.echoes.MayDrop(e.label) || c.hasSuspects() || !c.RepeatFrame(f) {
		return false
	}
	c.echoes.Remember(f, e.label)
	e.in.payloads++
	e.in.followsChunk = true
	return true
}

func (e *eventReader) arrival(f *frame.Frame) arrival {
	return arrival{Frame: f, context: &e.context, label: e.label, isLoose: e.framer.Loose}
}

// deliver passes on a payload that is known to be a stream's.
func (e *eventReader) deliver(f *frame.Frame) {
	e.conn.parts.isFlowing = e.conn.parts.isFlowing && f.IsDone()
	e.conn.parts.deltas = nil
	e.conn.deliver(e.arrival(f))
}

// addOther passes on a frame with no payload. What is left of a line that lost its start may read as one.
func (e *eventReader) addOther(f *frame.Frame) {
	if f.Form != stream.Blank {
		line := &frame.Line{Position: f.Position, Text: slices.Concat([]byte(f.Name+":"), f.Data)}
		remains, isDamaged := chunk.RemainsIn(line.Text, false)
		if isDamaged && !remains.HasStart() {
			e.conn.suspect(line, &remains, log.Style{})
		}
	}
	e.conn.Add(f)
}

func (e *eventReader) hideKeys(l *frame.Line) { transcript.HideKeys(l, e.conn.Exchange) }

// readDialectLine takes a line in some dialect's own format, with the JSON that it stands for.
func (e *eventReader) readDialectLine(l *frame.Line, data []byte) {
	e.framer.Flush()
	e.framer.Keep(l)
	e.framer.Convert(l.Origin(), data, "a line of the data stream", 0)
	if e.conn.unproven == nil {
		e.conn.codeSize = bytes.IndexByte(l.Text, ':')
	}
}

// isDamagedDialectLine reports whether a line begins like those of the running stream, with a code and a colon.
func (c *connection) isDamagedDialectLine(line []byte) bool {
	return c.codeSize > 0 && bytes.IndexByte(line, ':') == c.codeSize && c.MidStream()
}
