package input

import (
	"bytes"
	"strings"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
)

// A binaryBody is the state of a text that may turn out not to be text at all.
type binaryBody struct {
	start  []byte // held until it shows the framing
	from   frame.Origin
	cutter frame.Cutter // nil unless a dialect's binary framing has taken over
}

// writeBytes takes the next bytes. A binary framing is looked for wherever a body can begin: at the very start, and
// after each line of an HTTP head. Everything else goes to the line splitter.
func (t *text) writeBytes(p []byte, from frame.Origin) {
	for len(p) > 0 && t.bodyMayBegin() {
		p = t.sniff(p, from)
	}
	if t.binary.cutter != nil {
		t.binary.cutter.Write(p, from)
	} else {
		t.lines.Write(p, from)
	}
}

func (t *text) bodyMayBegin() bool {
	return !t.begun && t.binary.cutter == nil && t.special == nil && t.refusal == nil && !t.in.router.Plain
}

// sniff takes the first bytes of p, at most a line, and returns the rest.
func (t *text) sniff(p []byte, from frame.Origin) []byte {
	b := &t.binary
	if len(t.lines.Partial()) > 0 {
		return t.writeLine(p, from)
	}
	n := min(len(p), frame.SniffBytes-len(b.start))
	start := append(b.start, p[:n]...)
	framing := t.framingOf(start)
	switch {
	case framing == nil:
		t.releaseStart()
		return t.writeLine(p, from)
	case len(start) < frame.SniffBytes:
		if len(b.start) == 0 {
			b.from = from
		}
		b.start = start
		return nil
	}
	b.cutter = framing.New(t.binaryFrame)
	b.cutter.Write(b.start, b.from)
	b.start = nil
	return p
}

// writeLine gives the splitter the first line of p, and returns the rest.
func (t *text) writeLine(p []byte, from frame.Origin) []byte {
	end := bytes.IndexByte(p, '\n') + 1
	if end == 0 {
		end = len(p)
	}
	t.lines.Write(p[:end], from)
	return p[end:]
}

// framingOf returns the binary framing that a body may have, or nil. The media type counts as well as the
// bytes, since the first frame may be the damaged one.
func (t *text) framingOf(start []byte) *frame.Binary {
	mediaType := t.link.conn.Exchange.Header["content-type"]
	for _, d := range dialect.All() {
		if d.Binary == nil {
			continue
		}
		declared := t.isBody && d.ContentType != "" && strings.HasPrefix(mediaType, d.ContentType)
		if declared || d.Binary.MayBegin(start) {
			return d.Binary
		}
	}
	return nil
}

func (t *text) binaryFrame(f *frame.Frame) {
	t.hideKeysInFrame(f)
	if f.HasPayload() {
		t.in.taken++
	}
	t.link.conn.Add(f)
}

// hideKeysInFrame does for a binary frame what [text.hideKeys] does for a line.
func (t *text) hideKeysInFrame(f *frame.Frame) {
	line := frame.Line{Position: f.Position, Text: f.Data}
	t.hideKeys(&line)
	if line.NoColumns {
		f.Data = line.Text
		f.JSON, _ = t.framer.Parser.Parse(f.Data) // the cutter has reported a payload that is not JSON
		f.NoColumns = true
	}
}

// releaseStart passes on the bytes that were held and have turned out to be text.
func (t *text) releaseStart() {
	b := &t.binary
	t.lines.Write(b.start, b.from)
	b.start = b.start[:0]
}

func (t *text) closeBytes() {
	if t.binary.cutter != nil {
		t.binary.cutter.Close()
	} else {
		t.releaseStart()
	}
}
