// Package chunk says what a value or a piece of text is: a chunk of some dialect, an error, a request or a log's own
// record. All that it knows of a protocol comes from the dialects and their declarations.
package chunk

import (
	"strings"

	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/socket"
)

// Is reports whether a value is a payload of some dialect.
func Is(v payload.Value) bool { return dialect.Of(v) != nil }

// MayOpen reports whether a value can be the first payload of a stream.
func MayOpen(v payload.Value) bool {
	d := dialect.Of(v)
	return d != nil && d.Place(v) != assemble.Continues && d.Place(v) != assemble.Trails
}

// IsError reports whether a value has the form of an error's body. Any service may have sent it.
func IsError(v payload.Value) bool {
	const maxFields = 6
	return provider.IsError(v) && v.Len() <= maxFields && !IsRecord(v)
}

// IsRecord reports whether a value is a record of a structured log.
func IsRecord(v payload.Value) bool {
	for field := range v.Children() {
		switch string(field.Key()) {
		case "level", "severity", "msg", "log", "time", "timestamp", "ts", "@timestamp", "logger":
			return true
		}
	}
	return false
}

// MayBeRequest reports whether a value has the shape of a request to a model, as any list of messages has.
func MayBeRequest(v payload.Value) bool {
	return v.Kind() == payload.Object && dialect.OfRequest("", v) != nil
}

// IsRequest reports whether a value is a request to a model beyond doubt: it has messages, and names the model
// unless its dialect does that in the URL.
func IsRequest(v payload.Value) bool {
	if !MayBeRequest(v) {
		return false
	}
	format := dialect.OfRequest("", v).Requests
	request := format.Read(v)
	return len(request.Messages) > 0 && (request.Model != "" || format.ReadURL != nil)
}

// OfSocketRequest returns the dialect in which a message of a WebSocket asks for a response, or nil.
func OfSocketRequest(v payload.Value) *assemble.Dialect {
	return firstDialect(func(d *assemble.Dialect) bool { return d.Socket != nil && d.Socket.Role(v) == socket.Request })
}

// MayBeMessage reports whether a value has a field in which some request keeps what is said. It is a quick test,
// which most of a log's own objects fail.
func MayBeMessage(v payload.Value) bool {
	for field := range v.Children() {
		name := field.Name()
		holdsContent := func(d *assemble.Dialect) bool { return d.Requests != nil && d.Requests.Fields.HoldsContent(name) }
		if firstDialect(holdsContent) != nil {
			return true
		}
	}
	return false
}

// IsHistory reports whether a value is a list of messages.
func IsHistory(v payload.Value) bool {
	return v.Kind() == payload.Array && MayBeMessage(v.First()) && dialect.BodyOfMessages(v) != nil
}

// IsPrompt reports whether a field of an object holds what is said to a model, which may quote a stream and is none.
func IsPrompt(object, field payload.Value) bool {
	name := field.Name()
	isDeclaredBy := func(d *assemble.Dialect) bool {
		return d != nil && d.Requests != nil && d.Requests.Fields.Root().Field(name).Declared()
	}
	return IsHistory(field) || (firstDialect(isDeclaredBy) != nil && isDeclaredBy(dialect.OfRequest("", object)))
}

// Resembling returns a dialect that has a distinctive field of a value, or nil. It is weaker than [Is], and serves
// for what is truncated or malformed.
func Resembling(v payload.Value) *assemble.Dialect {
	return firstDialect(func(d *assemble.Dialect) bool { return d.Fields.Resembles(v) })
}

// TypeOf returns the type of an event, if it is one that a dialect declares. Otherwise it is "".
func TypeOf(v payload.Value) string {
	for _, d := range dialect.All() {
		tag := d.Fields.Root().Tag(v).Str()
		if tag != "" && d.Fields.HasVariant(tag) {
			return tag
		}
	}
	return ""
}

// IsType reports whether some dialect declares a type of this name.
func IsType(name string) bool {
	return firstDialect(func(d *assemble.Dialect) bool { return d.Fields.HasVariant(name) }) != nil
}

// MayBeEvent reports whether a value that shows no dialect by itself can be an event of a stream, as a ping is.
func MayBeEvent(v payload.Value) bool { return TypeOf(v) != "" || Resembling(v) != nil }

// HoldsOutput reports whether a field of this name is, or leads to, something that the model wrote.
func HoldsOutput(name string) bool {
	return firstDialect(func(d *assemble.Dialect) bool { return d.Fields.HoldsContent(name) }) != nil
}

// IsToken reports whether the value of a field of this name never holds a space.
func IsToken(name string) bool {
	return firstDialect(func(d *assemble.Dialect) bool { return d.Fields.IsToken(name) }) != nil && !HoldsOutput(name)
}

// firstDialect returns the first dialect that passes a test, or nil.
func firstDialect(test func(*assemble.Dialect) bool) *assemble.Dialect {
	for _, d := range dialect.All() {
		if test(d) {
			return d
		}
	}
	return nil
}

// Within returns the chunk, the part of one, the error or the request that a value is, or else the first that it holds.
func Within(v payload.Value) payload.Value { return within(v, MaxDepth) }

// MaxDepth is how far below the top of a record or a printed object a payload is looked for.
const MaxDepth = 12

func within(v payload.Value, depth int) payload.Value {
	if Is(v) || IsError(v) || partial.KindOf(v) != partial.None || IsRequest(v) {
		return v
	}
	if depth == 0 || partial.IsMadeByHelper(v) {
		return payload.Value{}
	}
	for field := range v.Children() {
		if field.Kind() < payload.Array || partial.IsSummary(field) || partial.IsStepOutput(field) || IsPrompt(v, field) {
			continue
		}
		found := within(field, depth-1)
		if found.Exists() {
			return found
		}
	}
	return payload.Value{}
}

// LinePayload returns as JSON what a line says in some dialect's own line format, or nil.
func LinePayload(line []byte) []byte {
	for _, d := range dialect.All() {
		if d.LinePayload == nil {
			continue
		}
		data := d.LinePayload(line)
		if data != nil {
			return data
		}
	}
	return nil
}

// Framing returns the binary framing that a body may have, or nil. The media type counts as well as the bytes, since
// the first frame may be the damaged one.
func Framing(start []byte, mediaType string) *frame.Binary {
	for _, d := range dialect.All() {
		if d.Binary == nil {
			continue
		}
		isDeclared := d.ContentType != "" && strings.HasPrefix(mediaType, d.ContentType)
		if isDeclared || d.Binary.MayBegin(start) {
			return d.Binary
		}
	}
	return nil
}
