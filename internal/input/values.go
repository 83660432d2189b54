package input

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/recording"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/route"
)

// This file decides what each of the framer's events is.

// frame takes what the framer made.
func (r *lineReader) frame(f *frame.Frame) {
	isLogsOwn := r.framer.Loose && r.in.styles.Any() && !r.in.isInStyle(&r.context)
	if f.Name == "error" && r.framer.Loose && chunk.Is(f.JSON) && !chunk.IsError(f.JSON) {
		f.Name = "" // Another line of the log ended in "event: error".
	}
	switch {
	case r.in.err != nil:
	case f.Form == stream.Bare:
		r.readBare(f)
	case f.Form == stream.Data:
		r.readData(f)
	case f.Name != "error" || !isLogsOwn:
		r.addOther(f)
	}
}

// readData takes the data of an SSE event. In a log, any statement may end in the word "data:".
func (r *lineReader) readData(f *frame.Frame) {
	switch {
	case f.IsDone() && r.conn.isLogged && !r.conn.Interleaved() && !r.in.isInStyle(&r.context):
		r.conn.offerDone(r.arrival(f))
	case !r.framer.Loose, f.IsDone():
		r.deliver(f)
	case len(f.Data) == 0 && !r.conn.MidStream():
	case chunk.IsError(f.JSON):
		r.conn.offerError(r.arrival(f))
	case chunk.Is(f.JSON), r.in.router.Dialect != nil && r.in.payloads == 0:
		r.deliver(f)
	case f.Broken && chunk.Is(chunk.ObjectIn(f.Data).Value):
		r.deliver(f)
	default:
		r.conn.offer(r.arrival(f), nil)
	}
}

// readBare takes JSON with no SSE around it. It may be a payload or a part of one, a recording, a request, a message
// or a log's record.
func (r *lineReader) readBare(f *frame.Frame) {
	v := f.JSON
	conn := r.conn
	switch {
	case r.recordings.MatchesCapture(f):
		r.recordings.ReadCapture(f)
	case f.IsDone():
		conn.offerDone(r.arrival(f))
	case f.Broken:
		r.readBroken(f)
	case chunk.IsError(v) && !recording.Matches(f):
		conn.offerError(r.arrival(f))
		r.readChunkInError(f)
	case r.isRequest(v) && !recording.Matches(f):
		r.laneOf(v, chunk.OfSocketRequest(v)).readRequest(f.Data, "", f.Line)
	case chunk.Is(v) && !partial.IsMessageChunk(v):
		d := dialect.Of(v)
		r.laneOf(v, d).offerChunk(f, d)
	case r.depth < limit.WrapperDepth && recording.Matches(f):
		r.recordings.Read(f)
	default:
		r.readOtherValue(f)
	}
}

// readChunkInError reads the chunk that an error's message quotes, if the input has held no stream.
func (r *lineReader) readChunkInError(f *frame.Frame) {
	if r.in.payloads > 0 {
		return
	}
	quoted := chunk.ObjectIn([]byte(provider.ReadError(f.JSON).Message))
	d := dialect.Of(quoted.Value)
	if quoted.IsWhole && d != nil && !chunk.IsError(quoted.Value) {
		r.markPasted()
		r.conn.offer(r.arrival(f.WithData(quoted.Raw(), "an error's message")), d)
	}
}

// laneOf returns the reader for a message that names its lane on a WebSocket, which is a connection of its own.
func (r *lineReader) laneOf(v payload.Value, d *assemble.Dialect) *lineReader {
	if d == nil || d.Socket == nil || d.Socket.Lane(v) == "" {
		return r
	}
	lane := "lane " + d.Socket.Lane(v)
	target := cmp.Or(r.child(lane, lane), r)
	target.setContext(&r.context)
	return target
}

// isRequest reports whether a value is a request to a model. Where a log may hold any JSON, it must leave no doubt.
func (r *lineReader) isRequest(v payload.Value) bool {
	if chunk.OfSocketRequest(v) != nil {
		return true
	}
	if chunk.IsRecord(v) || !chunk.MayBeRequest(v) || chunk.Is(v) {
		return false
	}
	for field := range v.Children() { // A trace has the reply beside the request.
		if field.Kind() >= payload.Array && (chunk.Is(field) || chunk.Is(field.First())) {
			return false
		}
	}
	standsAlone := r.in.payloads == 0 && r.context.Label() == "" && r.context.At == 0
	return standsAlone || r.http.AwaitsBody() || chunk.IsRequest(v)
}

// readOtherValue takes whole JSON that shows no dialect.
func (r *lineReader) readOtherValue(f *frame.Frame) {
	v := f.JSON
	in := r.in
	conn := r.conn
	if in.payloads == 0 && in.messages.matches(v) {
		in.messages.add(f)
		if in.messages.isInHistory() && partial.KindOf(v) == partial.None {
			return
		}
	}
	kind := conn.kindOfPart(v)
	if kind == partial.None && r.printed.current.Class != "" && partial.MayBeDelta(v) && !in.messages.isInHistory() {
		kind = partial.Delta
	}
	isServers := !r.framer.Loose && !chunk.IsRecord(v) && (in.router.Dialect != nil || conn.MidStream())
	switch {
	case kind != partial.None && f.Line != r.brokenLine && !conn.isCopyOfPart(v, kind):
		in.noteUnread(&frame.Line{Position: f.Position, Text: f.Data}, &r.context)
		conn.addPart(r.arrival(f), kind)
	case isServers:
		r.deliver(f)
	case kind != partial.None:
	case conn.MidStream() && in.isInStyle(&r.context) && !chunk.IsRecord(v) && chunk.MayBeEvent(v):
		r.deliver(f)
	default:
		r.readRecord(f)
	}
}

// readRecord looks for payloads in the fields of a log's record.
func (r *lineReader) readRecord(f *frame.Frame) {
	r.markPasted()
	in := r.in
	context := in.contexts.OfRecord(f.JSON, r.context)
	payloads := in.payloads
	carried := 0
	var last log.Piece
	for piece := range r.records.Match(f.JSON, context) {
		if !r.wants(piece) {
			if r.records.IsUsual(piece) {
				r.passOver(&frame.Line{Position: f.Position, Text: piece.Text}, &piece.Context, false)
			}
			continue
		}
		r.carry(piece, f.Origin())
		carried++
		last = *piece
	}
	if in.payloads > payloads || (carried > 0 && !last.Object.Exists()) {
		r.records.Learn(&last)
	}
	if carried == 1 {
		r.records.LearnTemplate(f, &last)
	}
	if carried > 0 {
		return
	}

	in.noteUnread(&frame.Line{Position: f.Position, Text: f.Data}, &r.context)
	in.followsChunk = false
	in.router.Mention(route.Mention{Request: context.Key(), Statement: context.Label(), Line: f.Line, At: context.At})
	// A client's error may quote the chunk that it could not read.
	if words := r.context.Text(); strings.Contains(words, "Error") && in.payloads == 0 {
		if d := chunk.Resembling(f.JSON); d != nil {
			r.conn.offer(r.arrival(f), d)
		}
	}
}

// readBroken takes bare JSON that does not parse.
func (r *lineReader) readBroken(f *frame.Frame) {
	r.brokenLine = f.Line
	object := chunk.ObjectIn(f.Data)
	hasAny := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(f.Data, []byte(mark)) })
	}
	isRubyOrJavaScript := hasAny(`"=>`, `" => `, ": undefined")
	isPythonRequest := chunk.MayBeRequest(object.Value) && hasAny(": True", ": False", ": None")
	d := cmp.Or(dialect.Of(f.JSON), dialect.Of(object.Value))
	isChunk := d != nil
	// A stack trace may quote the line that makes a chunk, which is no JSON from its first variable on.
	stopsAtWord := !object.IsWhole && object.End < len(f.Data) && chunk.IsLetter(f.Data[object.End])
	mayBeCode := isChunk && r.framer.Loose && stopsAtWord && len(d.ID(object.Value)) == 0
	line := &frame.Line{Position: f.Position, Text: f.Data}
	switch {
	case object.IsWhole && (isRubyOrJavaScript || isPythonRequest): // It only began like JSON.
		r.markPasted()
		printed := f.WithData(object.Raw(), printedNotation)
		printed.Faults = nil
		printed.Truncated = false
		printed.Lacks |= ofPrinting
		r.readBare(printed)
	case mayBeCode:
		r.conn.offer(r.arrival(f), nil)
	case isChunk:
		r.deliver(f)
	case r.depth < limit.WrapperDepth && !r.context.IsLogged() && !r.isLoggingStream() && recording.Matches(f):
		r.recordings.Read(f)
	case chunk.IsRecord(object.Value):
		r.passOverRecord(line, object.Value)
	case !r.framer.Loose && r.conn.MidStream():
		r.deliver(f)
	case !chunk.MayBeRequest(object.Value) && chunk.Resembling(object.Value) != nil:
		r.conn.offer(r.arrival(f), nil)
	default:
		r.in.noteUnread(line, &r.context)
		r.passOver(line, &r.context, true)
	}
}

// passOverRecord takes what is left of a truncated record, whose last field may have held a chunk.
func (r *lineReader) passOverRecord(l *frame.Line, record payload.Value) {
	r.markPasted()
	r.in.noteUnread(l, &r.context)
	context := r.in.contexts.OfRecord(record, r.context)
	for piece := range r.records.Match(record, context) {
		text := piece.Text
		if piece.Object.Exists() {
			text = piece.Object.Raw()
		}
		lost := &frame.Line{Position: l.Position, Text: text}
		conn := r.connectionOf(piece.Key())
		if conn.isDamagedDialectLine(text) {
			conn.suspect(lost, nil, log.Style{})
		}
		r.passOver(lost, &piece.Context, true)
	}
}
