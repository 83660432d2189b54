package input

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// This file decides which of the framer's events belong to a stream.

// keptOfStart is enough of a chunk to know the next by, if that is cut.
const keptOfStart = 16

// frame takes what the framer made.
func (t *text) frame(f *frame.Frame) {
	var belongs bool
	switch f.Form {
	case stream.Bare:
		belongs = t.readBare(f)
	case stream.Comment, stream.Field: // What is left of a line that lost its start may read as either.
		t.passOver(&frame.Line{Position: f.Position, Text: slices.Concat([]byte(f.Name+":"), f.Data)}, "")
		belongs = true
	default:
		belongs = !t.framer.Loose || !t.isNoise(f)
	}
	if belongs {
		t.deliver(f)
	}
}

// deliver passes an event on to its stream, unless the log has shown it before.
func (t *text) deliver(f *frame.Frame) {
	if f.HasPayload() {
		t.in.taken++
		if t.framer.Loose && t.isEcho(f) {
			return
		}
		if t.hasFragment() {
			t.judgeFragments(f)
		}
	}
	t.link.conn.Add(f)
}

// isNoise reports whether something in a log or a paste only happens to stand after the word "data:".
func (t *text) isNoise(f *frame.Frame) bool {
	conn := t.link.conn
	if f.Form == stream.Data && len(f.Data) == 0 {
		return !conn.MidStream()
	}
	v := f.JSON
	behindPrefix := f.NoColumns || f.Column > len("data: ")+1
	if !behindPrefix || f.Name != "" || f.Broken || v.Kind() != payload.Object || !conn.Understood() {
		return false
	}
	mayBePayload := v.Get("choices").Exists() || v.Get("type").Exists() || v.Get("usage").Exists()
	return !mayBePayload && dialect.Of(v) == nil && !provider.IsError(v)
}

// readBare reports whether bare JSON is a payload. It may instead be a container, a request,
// a log record or a part of a chunk, and then it is read here.
func (t *text) readBare(f *frame.Frame) (isPayload bool) {
	v := f.JSON
	conn := t.link.conn
	dialectIsGiven := t.in.router.Dialect != nil
	switch {
	case !t.isBody && t.captureRecord(f):
		return false
	case f.IsDone():
		return conn.Awaiting()
	case f.Broken && !t.isBody && t.readPrintedJSON(f):
		return false
	case isChunk(v) && !isMessageChunk(v):
		t.log.start = append(t.log.start[:0], f.Data[:min(len(f.Data), keptOfStart)]...)
		return true
	case t.isBody:
		isPayload = conn.MidStream() || dialectIsGiven || (f.Broken && hasChunkMark(f.Data))
		if !isPayload && f.Broken {
			t.passOverBroken(&frame.Line{Position: f.Position, Text: f.Data})
		}
		return isPayload
	case t.readRecording(f):
		return false
	case f.Broken:
		return t.isBrokenPayload(f)
	case t.readBarePart(f):
		return false
	case !t.framer.Loose && !isRecord(v) && (dialectIsGiven || conn.MidStream()):
		return true
	case conn.MidStream() && isMinorEvent(v):
		return true
	}
	t.record(f)
	return false
}

func originOf(f *frame.Frame) frame.Origin {
	return frame.Origin{Position: f.Position, Range: f.Range, At: f.At}
}

// isChunk reports whether a value is a payload of some dialect, or an error in its place.
func isChunk(v payload.Value) bool { return dialect.Of(v) != nil || isErrorBody(v) }

// isMinorEvent reports whether a value can be an event of a stream, though it shows no dialect by itself.
func isMinorEvent(v payload.Value) bool {
	return v.Get("type").Is("ping") || v.Get("sequence_number").Exists()
}

func isErrorBody(v payload.Value) bool {
	const mostMembers = 6
	return provider.IsError(v) && v.Len() <= mostMembers && !isRecord(v)
}

// isBrokenPayload reports whether JSON that does not parse was meant as a chunk.
func (t *text) isBrokenPayload(f *frame.Frame) bool {
	t.parts.brokenLine = f.Line
	line := &frame.Line{Position: f.Position, Text: f.Data}
	hasMark := hasChunkMark(f.Data)
	quotesChunk := hasMark && bytes.Contains(f.Data, []byte(`{\"`)) && !bytes.Contains(f.Data, []byte(`"choices"`))
	isLikeChunks := !t.framer.Loose || t.parts.flowing || frame.BeginAlike(t.log.start, f.Data)
	switch {
	case quotesChunk || t.isCutRecord(f):
		key := t.recordContext(f.JSON, t.log.current).key
		cmp.Or(t.log.inner[key], t).unread(line)
	case hasMark, isLikeChunks && t.link.conn.MidStream():
		return true
	default:
		t.noteUnread(line)
		t.passOverBroken(line)
	}
	return false
}
