package input

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
)

// This file reads the lines of a dialect that has a line format of its own, in place of SSE.

// dialectLine reads a line that, from an offset on, is in some dialect's own line format.
func (t *text) dialectLine(l *frame.Line, start int) bool {
	line := l.Text[start:]
	data := linePayload(line)
	if data == nil {
		return t.unreadDialectLine(l, start)
	}
	t.codeSize = bytes.IndexByte(line, ':')
	target := t
	if start > 0 {
		target = t.enterPrefix(l, start, nil)
	}
	target.framer.Flush()
	f := target.framer.Convert(l.Origin(), data, 0)
	if target.framer.KeepWire {
		f.Wire = slices.Concat(f.Wire, l.Text, []byte(l.End))
	}
	target.deliver(f)
	t.leavePrefix(target)
	return true
}

// unreadDialectLine reports a line that begins like those of its stream, with a code and a colon, and is damaged.
func (t *text) unreadDialectLine(l *frame.Line, start int) bool {
	if !t.hasCodeIn(l.Text[start:]) {
		return false
	}
	target := cmp.Or(t.log.keyed[requestKey(l.Text[:start])], t)
	if !target.link.conn.MidStream() {
		return false
	}
	target.unread(l)
	return true
}

// beginsDialectLine reports whether a piece begins with a code and a colon, as those before it in the log did.
func (t *text) beginsDialectLine(piece []byte) bool {
	inner := t.log.inner[""]
	return inner != nil && inner.hasCodeIn(piece)
}

func (t *text) hasCodeIn(line []byte) bool {
	return t.codeSize > 0 && bytes.IndexByte(line, ':') == t.codeSize
}

func linePayload(line []byte) []byte {
	for _, d := range dialect.All() {
		if d.LinePayload == nil {
			continue
		}
		if data := d.LinePayload(line); data != nil {
			return data
		}
	}
	return nil
}
