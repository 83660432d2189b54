package chunk

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/payload"
)

// FirstObject returns where the first JSON object of a line begins, plain or escaped, or the line's length.
func FirstObject(line []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(line[at:], '{')
		if next < 0 {
			return len(line)
		}
		at += next
		rest := bytes.TrimLeft(line[at+1:], " \r\n")
		if len(rest) == 0 || rest[0] == '"' || rest[0] == '\\' {
			return at
		}
	}
}

// An Object is the first object of a text, in JSON or printed.
type Object struct {
	// Value is what could be read of it. It is absent if there is none.
	payload.Value
	Start, End int
	IsWhole    bool
}

// ObjectIn reads the first object of a text as far as it can.
func ObjectIn(text []byte) Object {
	start := repr.Find(text)
	if start < 0 {
		start = FirstObject(text)
	}
	if start == len(text) {
		return Object{Start: start, End: start}
	}
	object, err := repr.Parse(text[start:]) // JSON is one of the notations that it reads.
	return Object{Value: payload.JSON(object.JSON).Value(), Start: start, End: start + object.End, IsWhole: err == nil}
}

// IsOfUse reports whether the object is, holds or begins a chunk or a part of one, an error or a request.
func (o Object) IsOfUse() bool {
	return Within(o.Value).Exists() || (!o.IsWhole && Resembling(o.Value) != nil)
}

// BeginsIn reports whether a text holds the start of an SSE payload, or of an object that is of use.
func BeginsIn(text []byte) bool { return frame.DataFieldIn(text) >= 0 || ObjectIn(text).IsOfUse() }

// IsWholeIn reports whether a line holds all of an event, and closes nothing more. Such a line is not the rest of
// the line before it.
func IsWholeIn(line []byte) bool {
	lastWord := line[bytes.LastIndexByte(line[:max(bytes.IndexAny(line, `"{`), 0)], ' ')+1:]
	if bytes.HasSuffix(line, []byte("data: [DONE]")) || LinePayload(lastWord) != nil {
		return true
	}
	object := ObjectIn(line)
	if !object.IsWhole {
		return false
	}
	if bytes.HasSuffix(bytes.TrimRight(line[:object.Start], " \t"), []byte("data: [DONE]")) {
		return true // The object holds the logger's fields.
	}
	rest := line[object.End:]
	hasLoggersFields := frame.HasPrefix(bytes.TrimLeft(rest, " \t"), `{"`)
	closesMore := !hasLoggersFields && (bytes.ContainsAny(rest, `)]}'"`) || frame.HasPrefix(rest, ","))
	endsInBracket := len(rest) > 0 || bytes.ContainsAny(line[len(line)-1:], ")}")
	isEvent := Is(object.Value) || IsError(object.Value) || partial.IsMessageChunk(object.Value) ||
		(object.Len() == 1 && MayBeEvent(object.Value))
	return endsInBracket && !closesMore && isEvent
}

// IsLetter reports whether a byte can begin a name.
func IsLetter(c byte) bool {
	lower := c | 0x20
	return ('a' <= lower && lower <= 'z') || c == '_'
}

// IsDigit reports whether a byte is a decimal digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }
