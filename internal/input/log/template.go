package log

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file is the fast path of a structured log. Most records differ from an earlier one only in their time and their
// chunk. Once such a record has been parsed, the rest are only compared with it.

// A template is what is remembered of the records that have held chunks.
type template struct {
	opening []byte // the name of the field that holds the chunks, up to the quote of its value
	offset  int    // where that stood in the latest line
	slot    string
	isRaw   bool
}

// pieceIn returns where the text of the field that holds the chunks begins in a line, or -1.
func (t *template) pieceIn(line []byte) int {
	if len(t.opening) == 0 {
		return -1
	}
	if t.offset >= len(line) || !bytes.HasPrefix(line[t.offset:], t.opening) {
		offset := bytes.Index(line[:min(len(line), maxContextBytes)], t.opening)
		if offset < 0 {
			return -1
		}
		t.offset = offset
	}
	return t.offset + len(t.opening)
}

// LearnTemplate takes a record that has held one piece and no more.
func (r *Records) LearnTemplate(f *frame.Frame, piece *Piece) {
	field := f.JSON.Get(piece.Slot)
	if !f.OneLine || !chunk.IsRecord(f.JSON) || !bytes.Contains(field.Raw(), []byte(`data: {\"`)) {
		return
	}
	start := field.Offset() + len(`"`)
	name := bytes.Index(f.Data, payload.Quote(field.Key()))
	if name < 0 || name > start || start-name > len(field.Key())+len(`"": "`) {
		return // The name also stands earlier in the line.
	}
	written, isShort := r.Contexts.setRecord(f.Data[:start], f.Data[field.Offset()+len(field.Raw()):])
	if isShort && written.logged == piece.Time && written.isFine == (piece.At != 0) {
		r.template.opening = append(r.template.opening[:0], f.Data[name:start]...)
		r.template.slot = piece.Slot
		r.template.isRaw = piece.IsRaw
		r.Contexts.keep(piece.words)
	}
}

// MatchTemplate fills in the piece of a line that is like a record that was learned, and reports whether it is.
func (r *Records) MatchTemplate(line []byte, outer Context, piece *Piece) bool {
	start := r.template.pieceIn(line)
	if start < 0 {
		return false
	}
	text, size := payload.AppendPlainString(r.scratch[:0], line[start:])
	r.scratch = text
	if size == 0 || !frame.IsPlainSSE(bytes.TrimSuffix(text, []byte("\n"))) {
		return false
	}
	written, isShort := r.Contexts.setRecord(line[:start], line[start+size:])
	found := r.Contexts.find(outer.words)
	if !isShort || found == nil {
		return false
	}
	piece.Context = outer
	r.Contexts.stamp(&piece.Context, found, &written)
	piece.Slot = r.template.slot
	piece.Text = text
	piece.IsRaw = r.template.isRaw
	return true
}

// setRecord prepares to look up a record by the bytes around its piece, and returns the time among them.
func (c *Contexts) setRecord(before, after []byte) (written stamp, isShort bool) {
	if len(before)+len(after) > maxContextBytes {
		return stamp{}, false
	}
	c.text = append(c.text[:0], '"')
	c.text = append(c.text, before...)
	c.text = append(c.text, after...)
	written.find(c.text)
	c.text = append(c.text[:written.start], c.text[written.end:]...)
	return written, true
}
