package shrink

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A span is a place in a text that may be private.
type span struct {
	start, end int
	field      string // the name of the nearest declared field, or ""
	kind       spanKind
}

type spanKind uint8

const (
	loose   spanKind = iota // text that is not JSON, or a field's name
	quoted                  // the inside of a JSON string
	content                 // the inside of a JSON string that is said to the model or by it
	number
)

// An edit returns a changed copy of a text, given the text's private spans in order.
type edit func(text []byte, spans []span) []byte

// allPrivate returns the one span of a text that has no structure.
func allPrivate(text []byte) []span { return []span{{end: len(text)}} }

// A spanFinder finds all of a text but the protocol's structure: the framing, the names of declared fields in their
// places, and those of their values that are counts or are on the protocol's list. The text may be broken in any way.
type spanFinder struct {
	fields *shape.Declaration // nil if the protocol is not known
	spans  []span
}

// spansOfJSON returns the private spans of a request, or of the headers of a frame.
func spansOfJSON(text []byte, fields *shape.Declaration) []span {
	f := spanFinder{fields: fields}
	f.addDocuments(text, 0, len(text))
	return f.spans
}

// spansOfEvent returns the private spans of an event with its framing.
func spansOfEvent(event []byte, fields *shape.Declaration) []span {
	f := spanFinder{fields: fields}
	// Spaces stand in for "data:", so that JSON of several lines can be parsed in place.
	data := bytes.Clone(event)
	dataStart := 0
	for start := 0; start < len(event); {
		line := firstLine(event[start:])
		nameLength, isData := fieldOfLine(line)
		if isData {
			copy(data[start:start+nameLength], "     ")
		} else {
			f.addDocuments(data, dataStart, start)
			f.addOtherLine(line, nameLength, start)
			dataStart = start + len(line)
		}
		start += len(line)
	}
	f.addDocuments(data, dataStart, len(data))
	return f.spans
}

// firstLine returns a text up to and with its first carriage return or line feed.
func firstLine(text []byte) []byte {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end+1]
	}
	return text
}

// fieldOfLine returns the length of the SSE field name that begins a line, with its colon, and whether the rest of
// the line is data. A line with no field name is taken for data, as bare JSON is.
func fieldOfLine(line []byte) (nameLength int, isData bool) {
	for _, name := range []string{"data:", "event:", "id:", "retry:", ":"} {
		if bytes.HasPrefix(line, []byte(name)) {
			return len(name), name == "data:"
		}
	}
	if dialect.Protocols.Line(bytes.TrimSpace(line)) != nil { // a dialect's own code stands before a colon
		return bytes.IndexByte(line, ':') + 1, false
	}
	return 0, true
}

func (f *spanFinder) addOtherLine(line []byte, nameLength, offset int) {
	value := string(bytes.TrimSpace(line[nameLength:]))
	isEventName := bytes.HasPrefix(line, []byte("event:")) &&
		(f.fields.HasVariant(value) || f.fields.Root().Field(value).Declared())
	if !isEventName {
		f.addUnparsed(line[nameLength:], offset+nameLength)
	}
}

// addDocuments takes the JSON objects in a part of a text, and whatever stands between them.
func (f *spanFinder) addDocuments(text []byte, start, end int) {
	for start < end {
		before := bytes.IndexByte(text[start:end], '{')
		if before < 0 {
			break
		}
		f.addUnparsed(text[start:start+before], start)
		start += before

		document, length, isWhole := leadingObject(text[start:end])
		fields := f.fields
		if fields == nil {
			fields = dialect.Protocols.Reply(document) // an error may be all that there is
		}
		w := spanWalk{offset: start, end: start + length}
		w.add(document, fields.Root().Of(document), "")
		f.spans = append(f.spans, w.spans...)
		start += length
		if !isWhole { // A later brace may begin a tool's own JSON, so it must not be read as the protocol's.
			break
		}
	}
	f.addUnparsed(text[start:end], start)
}

// leadingObject parses the object that a text begins with, as far as it is JSON. It returns how many bytes that took.
func leadingObject(text []byte) (object payload.Value, length int, isWhole bool) {
	if end := payload.ValueEnd(text); end > 0 {
		text = text[:end]
	}
	object, syntax := payload.Parse(text)
	if syntax == nil {
		return object, len(text), true
	}
	sound := text[:min(syntax.Offset, len(text))]
	if syntax.Cut {
		sound = text
	}
	for range 2 { // If it stops inside a name or a number, that field is left out.
		var nesting payload.Nesting
		nesting.Feed(sound)
		object = nesting.Complete(sound).Value()
		if object.Exists() {
			return object, len(sound), false
		}
		sound = sound[:bytes.LastIndexAny(sound, ",{")+1]
	}
	return payload.Value{}, 0, false
}

var quotedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(\w+)"\s*:`) })

// addUnparsed takes text in which nothing has a place. Only what is written as a declared field's name is kept.
func (f *spanFinder) addUnparsed(text []byte, offset int) {
	for len(text) > 0 {
		line := firstLine(text)
		text = text[len(line):]
		done := len(line) - len(bytes.TrimLeft(line, " ")) // spaces may stand in for "data:"
		for _, match := range quotedName().FindAllSubmatchIndex(line, -1) {
			if f.fields.Declares(string(line[match[2]:match[3]])) {
				f.spans = append(f.spans, span{start: offset + done, end: offset + match[2]})
				done = match[3]
			}
		}
		if len(bytes.TrimSpace(line[done:])) > 0 {
			f.spans = append(f.spans, span{start: offset + done, end: offset + len(line)})
		}
		offset += len(line)
	}
}

// A spanWalk finds the private spans of a parsed document.
type spanWalk struct {
	offset int // of the document in the text
	end    int // past which the document is not the text's, as it was completed
	spans  []span
}

func (w *spanWalk) add(v payload.Value, at shape.Cursor, field string) {
	if at.Declared() {
		field = v.Name()
	}
	role := at.Role(v.Kind())
	start := v.Offset()
	end := start + len(v.Raw())
	switch v.Kind() {
	case payload.Number:
		if role != shape.Structure {
			w.addSpan(span{start: start, end: end, field: field, kind: number})
		}
	case payload.String:
		inside := span{start: start + 1, end: end - 1, field: field, kind: quoted}
		if role == shape.Content {
			inside.kind = content
		}
		if role != shape.Structure || !at.HasValue(v.Str()) {
			w.addSpan(inside)
		}
	}

	done := start
	for child := range v.Children() {
		place := at.Child(v, child)
		if v.Kind() == payload.Object && !place.Declared() {
			before := v.Raw()[done-start : child.Offset()-start]
			nameStart := done + bytes.IndexByte(before, '"') + 1
			w.addSpan(span{start: nameStart, end: done + bytes.LastIndexByte(before, '"'), field: field})
		}
		w.add(child, place, field)
		done = child.Offset() + len(child.Raw())
	}
}

func (w *spanWalk) addSpan(s span) {
	s.start += w.offset
	s.end = min(s.end+w.offset, w.end)
	if s.start < s.end {
		w.spans = append(w.spans, s)
	}
}
