package input

import (
	"bytes"
	"cmp"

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
	isWhole := isPlainSSE(l.Text[start:]) || string(l.Text[start:]) == "data: [DONE]"
	if !isWhole || !sameShape(t.log.prefix, l.Text[:start]) {
		return false
	}
	t.behindPrefix(l, start)
	return true
}

// familiarRecords is what a text remembers of the records that have held chunks.
type familiarRecords struct {
	opening []byte // the name of the member that holds the chunks, up to the quote of its value
	offset  int    // where that stood in the latest line
	isRaw   bool   // that member holds raw bytes
}

// pieceIn returns where the text of the member that holds the chunks begins in a line, or -1.
func (r *familiarRecords) pieceIn(line []byte) int {
	if len(r.opening) == 0 {
		return -1
	}
	if r.offset >= len(line) || !bytes.HasPrefix(line[r.offset:], r.opening) {
		offset := bytes.Index(line[:min(len(line), longestContext)], r.opening)
		if offset < 0 {
			return -1
		}
		r.offset = offset
	}
	return r.offset + len(r.opening)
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
	if isShort && written.logged == from.context.logged && written.isFine == (from.context.at != 0) {
		t.log.familiar.opening = append(t.log.familiar.opening[:0], opening...)
		t.log.familiar.isRaw = from.certain
		t.in.contexts.keep(from.context.lineContext)
	}
}

// familiarRecord reads a line if it is like a record that has been learnt, and reports whether it did.
func (t *text) familiarRecord(l *frame.Line) bool {
	start := t.log.familiar.pieceIn(l.Text)
	if start < 0 || t.framer.Pending() {
		return false
	}
	piece, size := payload.AppendPlainString(t.log.scratch[:0], l.Text[start:])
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
