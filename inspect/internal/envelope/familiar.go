package envelope

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file is the fast path of a log. Most lines differ from an earlier one only in their time and their chunk.
// Once such a line has gone the long way, the rest need not be tried as every other form, or parsed as JSON records.

// familiarLine reads a line if it is like an earlier one, and reports whether it did.
func (t *text) familiarLine(l *frame.Line) bool {
	if startsWith(l.Text, `{"`) {
		return t.familiarRecord(l)
	}
	start := len(t.log.prefix)
	if start == 0 || start >= len(l.Text) || !startsWith(l.Text[start:], "data:") || t.framer.Pending() {
		return false
	}
	if !isPlainSSE(l.Text[start:]) || !sameShape(t.log.prefix, l.Text[:start]) {
		return false
	}
	t.behindPrefix(l, start)
	return true
}

// familiarRecords is what a text remembers of the records that have held chunks.
type familiarRecords struct {
	opening []byte // the name of the member that holds the chunks, up to the quote of its value
	isRaw   bool   // that member holds raw bytes
}

// learnRecord remembers a record whose only piece was in a member.
func (t *text) learnRecord(f *frame.Frame, member payload.Value, from carrier) {
	start := member.Offset() + len(`"`)
	end := member.Offset() + len(member.Raw())
	name := bytes.Index(f.Data, payload.Quote(member.Key()))
	if !f.OneLine || name < 0 || name > start || start-name > len(member.Key())+len(`"": "`) {
		return // The name also stands earlier in the line.
	}
	opening := f.Data[name:start]
	written, isShort := t.in.contexts.setRecord(f.Data[:start], f.Data[end:])
	if isShort && written.logged.Equal(from.context.logged) && written.isFine == (from.context.at != 0) {
		t.log.familiar.opening = append(t.log.familiar.opening[:0], opening...)
		t.log.familiar.isRaw = from.certain
		t.in.contexts.keep(from.context.lineContext)
	}
}

// familiarRecord reads a line if it is like a record that has been learnt, and reports whether it did.
func (t *text) familiarRecord(l *frame.Line) bool {
	opening := t.log.familiar.opening
	if len(opening) == 0 || t.framer.Pending() {
		return false
	}
	start := bytes.Index(l.Text[:min(len(l.Text), longestContext)], opening)
	if start < 0 {
		return false
	}
	start += len(opening)
	piece, size := appendPlainString(t.log.scratch[:0], l.Text[start:])
	t.log.scratch = piece
	if size == 0 || !isPlainSSE(bytes.TrimSuffix(piece, []byte("\n"))) {
		return false
	}

	outer := t.log.current
	written, isShort := t.in.contexts.setRecord(l.Text[:start], l.Text[start+size:])
	context := t.in.contexts.find(outer.lineContext)
	if !isShort || context == nil {
		return false
	}
	from := carrier{Origin: l.Origin(), context: t.stamped(context, written, outer), slot: t.log.pieceSlot}
	from.certain = t.log.familiar.isRaw
	from.At = cmp.Or(from.context.at, l.At)
	return t.carry(piece, from)
}

// setRecord prepares to look up a record by the bytes around its piece, and returns the time among them.
func (c *contextCache) setRecord(before, after []byte) (written stamp, isShort bool) {
	if len(before)+len(after) > longestContext {
		return stamp{}, false
	}
	c.text = append(c.text[:0], '"')
	c.text = append(c.text, before...)
	c.text = append(c.text, after...)
	written = findStamp(c.text)
	c.text = append(c.text[:written.start], c.text[written.end:]...)
	return written, true
}

// appendPlainString appends the text of a JSON string whose opening quote came before text, and returns how many
// bytes it had up to and with its closing one. That is 0 if it is cut, or has a rare escape or a control character.
func appendPlainString(dst, text []byte) (result []byte, size int) {
	end := len(dst)
	dst = slices.Grow(dst, len(text))[:end+len(text)]
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c > '"' && c != '\\':
		case c == '"':
			return dst[:end], i + 1
		case c < ' ':
			return dst, 0
		case c != '\\':
		case i+1 == len(text):
			return dst, 0
		case text[i+1] == '"' || text[i+1] == '\\':
			i++
			c = text[i]
		case text[i+1] == 'n':
			i++
			c = '\n'
		default:
			return dst, 0
		}
		dst[end] = c
		end++
	}
	return dst, 0
}
