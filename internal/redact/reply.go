package redact

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// Of returns text of a stream's output without the request's certain credentials.
func Of(s *stream.Stream, text string) string { return SecretsOf(s.Exchange).Known(text) }

// Delta returns a delta's text. That of an error loses anything like a key, as errors often quote one.
func Delta(s *stream.Stream, d stream.Delta) string {
	if d.Kind == stream.Failure {
		return SecretsOf(s.Exchange).Text(string(d.Text))
	}
	return Of(s, string(d.Text))
}

// Data returns an event's data without the credentials in its errors and vendor fields. Its output is left as it is.
func Data(s *stream.Stream, e *stream.Event, protocols Protocols) string {
	secrets := SecretsOf(s.Exchange)
	switch {
	case e.JSON.Exists() && !e.Broken:
		edits := secrets.inReply(e.JSON, protocols.Named(s.Dialect), protocols)
		if len(edits) == 0 {
			return string(e.Data)
		}
		return string(apply(e.JSON.Raw(), shift(edits, -e.JSON.Offset())))
	case s.Dialect == stream.SSE && e.HasPayload() && !e.Broken && s.Error == nil: // plain text may be the answer
		return string(e.Data)
	}
	return secrets.Text(string(e.Data))
}

// HideEcho returns a line of a response without the request's credentials, or nil if it has none.
func HideEcho(x *stream.Exchange, line []byte) []byte {
	secrets := SecretsOf(x)
	if len(secrets) == 0 || !secrets.In(line) {
		return nil
	}
	secrets = secrets.withoutModelIn(line)
	SetSecrets(x, secrets)
	if !secrets.In(line) {
		return nil
	}
	return apply(line, secrets.find(line, certain))
}

// Response returns a non-streaming response without the credentials in its errors and vendor fields.
func (s Secrets) Response(response payload.JSON, fields *shape.Declaration) payload.JSON {
	w := s.responseWalker()
	w.walk(response.Value(), fields.Root().Of(response.Value()), harmless)
	return apply(response, w.edits)
}

// VendorField returns the value of a field that a final stream keeps by its name, without its credentials.
// The path is where it stood in its event, as [payload.Value.Path] gives it. If the dialect gathered the value under a
// name of its own choosing, the path is "", and any declared field of that name stands for it.
func (s Secrets) VendorField(name, path string, value payload.JSON, fields *shape.Declaration) payload.JSON {
	if bytes.IndexByte(value, '"') < 0 {
		return value
	}
	alone := new(payload.Members).Set(name, value).JSON()
	cleaned := s.cleanObject(alone, func(name string) shape.Cursor {
		if path == "" {
			return fields.Find(name, math.MaxInt)
		}
		return placeAt(path, fields)
	})
	if bytes.Equal(cleaned, alone) {
		return value
	}
	return cleaned.Value().First().Copy()
}

func placeAt(path string, fields *shape.Declaration) shape.Cursor {
	at := fields.Root()
	for step := range strings.SplitSeq(path, ".") {
		name, isArray := strings.CutSuffix(step, "[]")
		at = at.Field(name)
		if isArray {
			at = at.Element()
		}
	}
	return at
}

// Fields is [Secrets.VendorField] for some fields whose paths are not known. With no declaration, it searches all.
func (s Secrets) Fields(members *payload.Members, fields *shape.Declaration) {
	for name, value := range members.All() {
		members.Set(name, s.VendorField(name, "", value, fields))
	}
}

// Object is [Secrets.Fields] for the text of an object, such as a report of usage or a part of a message.
func (s Secrets) Object(object payload.JSON, fields *shape.Declaration) payload.JSON {
	return s.cleanObject(object, func(name string) shape.Cursor { return fields.Find(name, math.MaxInt) })
}

func (s Secrets) cleanObject(object payload.JSON, placeOf func(name string) shape.Cursor) payload.JSON {
	if len(s) == 0 && holdsOnlyWords(object) {
		return object
	}
	w := s.responseWalker()
	for field := range object.Value().Children() {
		w.walk(field, placeOf(field.Name()).Of(field), harmless)
	}
	return apply(object, w.edits)
}

// responseWalker returns a walker that does not add to s, as the credentials in a response are not remembered.
func (s Secrets) responseWalker() *walker {
	s = slices.Clip(s)
	return &walker{secrets: &s}
}

// holdsOnlyWords reports whether each string in an object is a plain word under an ordinary name, as the strings in a
// report of usage are. Such an object need not be parsed, as it has nothing that could be taken for a credential.
func holdsOnlyWords(object payload.JSON) bool {
	var name []byte
	for text, isName := range object.Strings() {
		if isName {
			name = text
			continue
		}
		isOrdinaryName := bytes.IndexByte(name, '\\') < 0 && sensitivityOfField(string(name)) == harmless
		if !isOrdinaryName || !isShortWord(text) {
			return false
		}
	}
	return true
}

// LogField returns the value of a log's field, or Mask for a credential.
func LogField(name, value string) string {
	if holdsCredential(sensitivityOfField(name), value) {
		return Mask
	}
	return Secrets(nil).Text(value)
}

// inReply finds the credentials in the JSON of an event or a non-streaming response.
// The declaration is that of the stream's dialect, or nil to go by the event alone.
func (s Secrets) inReply(v payload.Value, fields *shape.Declaration, protocols Protocols) []edit {
	w := s.responseWalker()
	if fields == nil {
		fields = protocols.Reply(v)
	}
	w.search(v, fields, protocols.Reply)
	return w.edits
}
