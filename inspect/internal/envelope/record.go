package envelope

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// frame takes what the framer made. Bare JSON may be a payload, a container, a request or a log record.
func (t *text) frame(f *frame.Frame) {
	v, conn := f.JSON, t.link.conn
	switch {
	case f.Form == stream.Data && len(f.Data) == 0 && t.framer.Loose && !conn.MidStream():
		return
	case f.Form != stream.Bare:
		if t.framer.Loose && conn.Understood() && isLoggersOwn(f) {
			return
		}
	case !t.isBody && t.captureRecord(f):
		return
	case f.IsDone():
		if !conn.Awaiting() {
			return
		}
	case dialect.Of(v) != nil || isErrorBody(v):
	case t.isBody:
		if !conn.MidStream() && t.in.router.Dialect == nil && !(f.Broken && hasChunkMark(f.Data)) {
			return
		}
	case t.readRecording(f):
		return
	case f.Broken:
		if !t.brokenPayload(f) {
			return
		}
	case !t.framer.Loose && (t.in.router.Dialect != nil && !isRecord(v) || conn.MidStream() && !isRecord(v)):
	case conn.MidStream() && (v.Get("type").Is("ping") || v.Get("sequence_number").Exists()):
	default:
		t.record(f)
		return
	}
	if f.HasPayload() {
		t.in.taken++
	}
	conn.Add(f)
}

// isLoggersOwn reports whether an object is a log's own, which only happens to stand after the word "data:".
func isLoggersOwn(f *frame.Frame) bool {
	v := f.JSON
	behindPrefix := f.Pinned || f.Column > len("data: ")+1
	return behindPrefix && f.Name == "" && !f.Broken && v.Kind() == payload.Object && dialect.Of(v) == nil && !wire.IsError(v) &&
		!v.Get("type").Exists() && !v.Get("usage").Exists() && !v.Get("choices").Exists()
}

func isRecord(v payload.Value) bool {
	for _, name := range [...]string{"level", "severity", "msg", "log", "time", "timestamp", "ts", "@timestamp", "logger"} {
		if v.Get(name).Exists() {
			return true
		}
	}
	return false
}

func isErrorBody(v payload.Value) bool {
	const mostMembers = 6
	return wire.IsError(v) && v.Len() <= mostMembers && !isRecord(v)
}

// brokenPayload reports whether JSON that does not parse was meant as a chunk.
func (t *text) brokenPayload(f *frame.Frame) bool {
	switch {
	case bytes.Contains(f.Data, []byte(`{\"`)) && hasChunkMark(f.Data) && !bytes.Contains(f.Data, []byte(`"choices"`)):
		t.unread(&frame.Line{Position: f.Position, Text: f.Data})
	case hasChunkMark(f.Data) || t.link.conn.MidStream() && !t.framer.Loose:
		return true
	case t.in.taken == 0:
		t.in.hints.see(&frame.Line{Text: f.Data})
	}
	return false
}

// record looks for payloads in the fields of a structured log record.
func (t *text) record(f *frame.Frame) {
	t.pasted()
	from := carrier{Origin: frame.Origin{Position: f.Position, At: f.At}}
	t.readContext(f.JSON, &from, 0)
	if !t.readFields(f.JSON, from) && t.in.taken == 0 {
		t.in.hints.see(&frame.Line{Text: f.Data})
	}
}

// readContext finds a record's time and request id.
func (t *text) readContext(v payload.Value, from *carrier, depth int) {
	const deepest = 2
	for m := range v.Children() {
		switch name := m.Key(); {
		case m.Kind() == payload.Object:
			if depth < deepest && dialect.Of(m) == nil {
				t.readContext(m, from, depth+1)
			}
		case isRequestKey(name) && from.key == "" && m.NonEmpty():
			from.key = string(m.Raw())
		case depth == 0 && isTimeKey(name):
			from.At = t.in.clock.timeIn(m.Raw())
		}
	}
}

func isTimeKey(name []byte) bool {
	switch string(name) {
	case "time", "timestamp", "@timestamp", "ts", "asctime", "@t", "created", "datetime":
		return true
	}
	return false
}

func (t *text) readFields(v payload.Value, from carrier) (took bool) {
	for m := range v.Children() {
		switch from.slot = string(m.Key()); {
		case from.slot == "messages" || from.slot == "contents" || from.slot == "input": // a request may quote a stream
		case m.Kind() == payload.String:
			from.certain = from.slot == "log" && v.Get("stream").Exists() // Docker's
			took = t.carry(m.Bytes(), from) || took
		case dialect.Of(m) != nil || isErrorBody(m) && from.slot == t.log.slot:
			if inner := t.innerText("", from.key); inner != nil {
				t.log.slot = from.slot
				inner.lines.Flush()
				inner.lines.Write(m.Raw(), from.Origin)
				inner.lines.Flush()
				took = true
			}
		case m.Kind() >= payload.Array:
			took = t.readFields(m, from) || took
		}
	}
	return took
}
