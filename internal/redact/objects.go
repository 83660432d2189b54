package redact

import (
	"bytes"
	"cmp"

	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds the JSON objects of a response that do not have a line to themselves: those that are indented, those
// in an array, and those that span several data fields. Only the whole object tells an answer from a vendor's field.

// An openObject is a JSON object whose end has not come.
type openObject struct {
	start   int  // its offset in the body
	inEvent bool // it began in a data field, so a blank line ends it
	// text has spaces in place of what the framing adds, so that its offsets are those of the body.
	text    []byte
	nesting payload.Nesting
}

// searchObjects searches the JSON in the data of a line, which begins at an offset.
func (f *Filter) searchObjects(data []byte, offset int, isData bool) {
	if f.open == nil && f.searchJSON(data, offset, offset+len(data)) {
		return
	}
	for {
		if f.open == nil {
			rest := bytes.TrimLeft(data, "[], \t")
			// In a body of plain text, a brace is a part of the answer.
			if !bytes.HasPrefix(rest, []byte("{")) || !(isData || f.isBareJSON()) {
				f.searchRemains(data, offset)
				return
			}
			offset += len(data) - len(rest)
			data = rest
			f.open = &openObject{start: offset, inEvent: isData}
		}
		startsObject := bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
		if startsObject && !f.open.nesting.WantsValue() { // it cannot be a part of the open one
			f.closeObject()
			continue
		}
		length, isWhole := f.open.nesting.Feed(data)
		framing := offset - f.open.start - len(f.open.text)
		f.open.text = append(f.open.text, bytes.Repeat([]byte(" "), framing)...)
		f.open.text = append(f.open.text, data[:length]...)
		if !isWhole && !f.open.nesting.InString() && len(f.open.text) <= limit.EventBytes {
			return
		}
		f.closeObject()
		data = data[length:]
		offset += length
	}
}

func (f *Filter) isBareJSON() bool { return f.firstByte == '{' || f.firstByte == '[' }

// closeObject searches the open object, if there is one, whether it is whole, cut or broken.
func (f *Filter) closeObject() {
	object := f.open
	if object == nil {
		return
	}
	f.open = nil
	isJSON := f.searchJSON(object.nesting.Complete(object.text), object.start, object.start+len(object.text))
	hasField := bytes.HasPrefix(bytes.TrimSpace(object.text[1:]), []byte(`"`)) // plain data may be the answer itself
	f.afterDamage = hasField && (!isJSON || object.nesting.IsOpen())
	if isJSON {
		return
	}
	offset := object.start
	for line := range bytes.Lines(object.text) {
		if !f.searchJSON(line, offset, offset+len(line)) {
			f.searchRemains(line, offset)
		}
		offset += len(line)
	}
}

// searchRemains searches text that is not JSON, unless it may be the answer.
func (f *Filter) searchRemains(text []byte, offset int) {
	if f.afterDamage || f.inErrorEvent || f.fields != nil {
		f.edits = append(f.edits, shift(f.secrets.inText(text), offset)...)
	}
}

// searchJSON searches text that stands for the body from start up to end, and reports whether it is an object or an
// array. The text may go on past the end, with what closes it.
func (f *Filter) searchJSON(text []byte, start, end int) bool {
	v := payload.JSON(text).Value()
	if v.Kind() < payload.Array {
		return false
	}
	w := f.secrets.responseWalker()
	if len(f.secrets) > 0 {
		w.onString = func(piece payload.Value) { f.joinPieces(piece, start) }
	}
	f.fields = cmp.Or(f.protocols.Reply(v), f.fields)
	if v.Kind() == payload.Array { // of events
		w.search(v, nil, f.protocols.Reply)
	} else {
		w.search(v, f.fields, f.protocols.Reply)
	}
	for _, e := range shift(w.edits, start) {
		e.end = min(e.end, end)
		f.edits = append(f.edits, e)
	}
	return true
}
