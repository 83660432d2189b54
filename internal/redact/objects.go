package redact

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds the JSON objects of a response that do not have a line to themselves: those that are indented, those
// in an array, and those that span several data fields. Only the whole object tells an answer from a vendor's member.

// An openObject is a JSON object whose end has not come.
type openObject struct {
	start   int  // its offset in the body
	inEvent bool // it began in a data field, so a blank line ends it
	// text has spaces in place of what the framing adds, so that its offsets are those of the body.
	text []byte

	closers   []byte // of the open brackets, the outermost first
	inString  bool
	inEscape  bool
	lastToken byte // the last byte outside strings that is not white space
}

// scan follows the brackets of the next line, and returns how many of its bytes belong to the object.
// It fails, and changes nothing, where another object begins that cannot be a part of this one.
func (o *openObject) scan(data []byte) (length int, ok bool) {
	startsObject := bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
	expectsValue := o.lastToken == 0 || o.lastToken == ':' || o.lastToken == '[' || o.lastToken == ','
	if startsObject && !expectsValue {
		return 0, false
	}
	for i, c := range data {
		switch {
		case o.inEscape:
			o.inEscape = false
		case o.inString:
			o.inEscape = c == '\\'
			o.inString = c != '"'
		case c > ' ':
			o.addToken(c)
			if len(o.closers) == 0 {
				return i + 1, true
			}
		}
	}
	return len(data), true
}

func (o *openObject) addToken(c byte) {
	o.lastToken = c
	switch c {
	case '"':
		o.inString = true
	case '{':
		o.closers = append(o.closers, '}')
	case '[':
		o.closers = append(o.closers, ']')
	case '}', ']':
		o.closers = o.closers[:len(o.closers)-1]
	}
}

// completed returns the object's text with whatever is still open closed.
func (o *openObject) completed() payload.JSON {
	text := slices.Clip(bytes.TrimRight(o.text, ", \t\r\n"))
	if o.inString {
		text = append(text, '"')
	}
	for _, closer := range slices.Backward(o.closers) {
		text = append(text, closer)
	}
	return text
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
		length, ok := f.open.scan(data)
		if !ok {
			f.closeObject()
			continue
		}
		framing := offset - f.open.start - len(f.open.text)
		f.open.text = append(f.open.text, bytes.Repeat([]byte(" "), framing)...)
		f.open.text = append(f.open.text, data[:length]...)
		isWhole := len(f.open.closers) == 0
		if !isWhole && !f.open.inString && len(f.open.text) <= limit.EventBytes {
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
	isJSON := f.searchJSON(object.completed(), object.start, object.start+len(object.text))
	hasMember := bytes.HasPrefix(bytes.TrimSpace(object.text[1:]), []byte(`"`)) // plain data may be the answer itself
	f.afterDamage = hasMember && (!isJSON || len(object.closers) > 0)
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

// searchRemains searches text that is not JSON, if it may be a part of a broken object.
func (f *Filter) searchRemains(text []byte, offset int) {
	if f.afterDamage {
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
	spoken := func(piece payload.Value) { f.spell(piece, start) }
	for _, e := range shift(f.secrets.inReply(v, spoken), start) {
		e.end = min(e.end, end)
		f.edits = append(f.edits, e)
	}
	return true
}
