package bedrock

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"sync"
	"unicode/utf8"

	"github.com/aws/smithy-go/eventstream"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// A frame of AWS's event stream is a prelude, headers, a payload and a checksum of all three. The prelude is
// the length of the frame, the length of its headers, and a checksum of those two. AWS's library reads a whole
// frame. This file finds where each begins, and finds the next after one that is damaged.
const (
	preludeBytes  = 12
	checksumBytes = 4
)

var framing = &frame.Binary{
	MayBegin: mayBegin,
	New:      func(emit func(*frame.Frame)) frame.Cutter { return &cutter{emit: emit} },
	Rewrite:  rewrite,
	Encode:   encodeEvent,
}

// mayBegin also takes a first frame that is damaged, by the colon that begins the name of its first header.
func mayBegin(start []byte) bool {
	if start[0] != 0 { // no frame has 16 MiB
		return false
	}
	if len(start) < frame.SniffBytes {
		return true
	}
	_, isSound := frameLength(start)
	return isSound || start[preludeBytes+1] == ':' || (start[1] == 0 && wasTakenForText(start))
}

// frameLength reads the prelude that data begins with, and reports whether it is sound.
func frameLength(data []byte) (int64, bool) {
	total := int64(binary.BigEndian.Uint32(data))
	headers := int64(binary.BigEndian.Uint32(data[4:]))
	if total < preludeBytes+headers+checksumBytes {
		return 0, false
	}
	return total, crc32.ChecksumIEEE(data[:8]) == binary.BigEndian.Uint32(data[8:])
}

// wasTakenForText reports whether something has decoded the bytes as UTF-8, and replaced those that are not.
func wasTakenForText(data []byte) bool { return bytes.Contains(data, []byte(string(utf8.RuneError))) }

// A cutter cuts one body into frames. It holds only bytes that have arrived, whatever length a frame claims.
type cutter struct {
	emit   func(*frame.Frame)
	parser payload.Parser

	pending []byte
	skipped int          // how many of the pending bytes are known to begin no frame
	offset  int64        // of the first pending byte, in the body
	from    frame.Origin // of the first pending byte
	latest  frame.Origin
	frames  int

	frame frame.Frame // the latest, whose memory the next one uses
	data  []byte      // of that frame

	wrapsModel bool // the frames are InvokeModel's, and hold another dialect's events
}

// Write implements [frame.Cutter].
func (c *cutter) Write(p []byte, from frame.Origin) {
	c.latest = from
	if len(c.pending) > 0 {
		c.pending = append(c.pending, p...)
		c.cut()
		return
	}
	c.from = from
	c.pending = p
	c.cut()
	c.pending = bytes.Clone(c.pending)
}

// cut emits the frames that the pending bytes complete.
func (c *cutter) cut() {
	for len(c.pending)-c.skipped >= preludeBytes {
		length, isSound := frameLength(c.pending[c.skipped:])
		switch {
		case !isSound && c.skipped < limit.EventBytes:
			c.skipped++
		case c.skipped > 0:
			c.emitSkipped()
		case length > limit.EventBytes:
			c.emitTooLong(length)
		case int64(len(c.pending)) < length:
			return
		default:
			c.emitComplete(c.take(int(length)))
		}
	}
}

// Close implements [frame.Cutter].
func (c *cutter) Close() {
	switch {
	case c.skipped > 0:
		c.skipped = len(c.pending)
		c.emitSkipped()
	case len(c.pending) > 0:
		f := c.take(len(c.pending))
		f.Broken = true
		f.Truncated = true
		c.emit(f)
	}
}

// take makes a frame of the first n pending bytes, which is valid until the next is made.
func (c *cutter) take(n int) *frame.Frame {
	c.frames++
	f := &c.frame
	f.Reset()
	f.Form = stream.Bare // as it is not SSE
	f.Position = c.from.Position
	if f.Line == 0 { // the body is the user's file, which has no lines
		f.Position = stream.Position{Line: c.frames, Column: int(c.offset) + 1, Binary: true}
	}
	f.Position.Event = c.frames
	f.NoColumns = true
	f.ConvertedFrom = "a binary frame"
	f.Range = stream.Range{Start: c.offset, End: c.offset + int64(n)}
	f.At = c.latest.At
	f.Wire = c.pending[:n:n]

	c.pending = c.pending[n:]
	c.offset += int64(n)
	c.from = c.latest
	c.skipped = 0
	return f
}

func (c *cutter) emitComplete(f *frame.Frame) {
	end := len(f.Wire) - checksumBytes
	if crc32.ChecksumIEEE(f.Wire[:end]) != binary.BigEndian.Uint32(f.Wire[end:]) {
		c.emitDamaged(f, frameDamaged, "does not match its checksum")
		return
	}
	message, err := decode(f.Wire)
	if err != nil {
		c.emitDamaged(f, frameDamaged, "has headers that cannot be read")
		return
	}
	err = c.readEvent(f, message)
	if err != nil {
		c.emitDamaged(f, frameDamaged, err.Error())
		return
	}
	c.emit(f)
}

// decode reads a frame whose checksums are right.
func decode(wire []byte) (eventstream.Message, error) {
	headers, body := split(wire)
	if known, isUsual := usualHeaders()[string(headers)]; isUsual {
		return eventstream.Message{Headers: known, Payload: body}, nil
	}
	return eventstream.NewDecoder().Decode(bytes.NewReader(wire), nil)
}

func split(wire []byte) (headers, body []byte) {
	bodyStart := preludeBytes + int(binary.BigEndian.Uint32(wire[4:]))
	return wire[preludeBytes:bodyStart], wire[bodyStart : len(wire)-checksumBytes]
}

// usualHeaders holds the headers that AWS sends with each event, by their bytes.
// Its library takes longer to decode them than all the rest of reading takes.
var usualHeaders = sync.OnceValue(func() map[string]eventstream.Headers {
	usual := map[string]eventstream.Headers{}
	for _, name := range [...]string{
		"messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop", "metadata",
		modelChunk,
	} {
		headers := headersOf(name)
		encoded, _ := split(encode(eventstream.Message{Headers: headers}))
		usual[string(encoded)] = headers
	}
	return usual
})

func (c *cutter) emitSkipped() {
	f := c.take(c.skipped)
	problem := fmt.Sprintf("has no valid lengths, and nor have the next %d bytes", len(f.Wire)-1)
	c.emitDamaged(f, frameDamaged, problem)
}

// emitTooLong takes only the prelude. The rest is skipped as it comes.
func (c *cutter) emitTooLong(length int64) {
	problem := fmt.Sprintf("claims %d bytes, past the limit of %d MiB", length, limit.EventBytes>>20)
	c.emitDamaged(c.take(preludeBytes), frame.PastLimit, problem)
}

func (c *cutter) emitDamaged(f *frame.Frame, rule *stream.Rule, problem string) {
	fault := rule.At(f.Position, fmt.Sprintf("frame %d, at byte %d, %s", c.frames, f.Range.Start, problem))
	fault.Repair = "skipped it"
	if wasTakenForText(f.Wire) {
		fault.Message += "; it has U+FFFD in it, so a tool has probably taken it for text"
		fault.Blame = stream.Capture
	}
	f.Faults = append(f.Faults, fault)
	f.Data = nil
	f.JSON = payload.Value{}
	f.Broken = true
	f.Lacks |= stream.HasAllEvents
	c.emit(f)
}

// rewrite returns a frame with its headers and payload edited. One that cannot be read is replaced by an empty one
// that is damaged in the same way, as nothing in it could be edited.
func rewrite(wire []byte, editHeaders, editPayload func([]byte) []byte) []byte {
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(wire), nil)
	if err == nil {
		message.Payload = editedPayload(message, editPayload)
		message.Headers = editedHeaders(message.Headers, editHeaders)
		return encode(message)
	}
	empty := encode(eventstream.Message{})
	if len(wire) < preludeBytes {
		return bytes.Clone(wire)
	}
	switch length, isSound := frameLength(wire); {
	case !isSound:
		empty[preludeBytes-1]++
	case int64(len(wire)) < length:
		return bytes.Clone(wire[:preludeBytes])
	default:
		empty[len(empty)-1]++
	}
	return empty
}

// encode returns nil for a message whose headers are too long to be written, which no decoded one has.
func encode(message eventstream.Message) []byte {
	var wire bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&wire, message); err != nil {
		return nil
	}
	return wire.Bytes()
}
