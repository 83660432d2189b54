package redact

import (
	"bytes"
	"math"
	"slices"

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

// Line returns a line of a response without the request's credentials, or nil if it has none.
func Line(x *stream.Exchange, line []byte, protocols Protocols) []byte {
	secrets := SecretsOf(x)
	if len(secrets) == 0 || !secrets.In(line) {
		return nil
	}
	secrets = secrets.withoutNamesInLine(line, protocols)
	SetSecrets(x, secrets)
	if !secrets.In(line) {
		return nil
	}
	return apply(line, secrets.find(line, certain))
}

// A final stream keeps a vendor's fields by their names alone. One is taken for the declared field of that name, if
// that is no deeper in an event than this.
const (
	maxReplyDepth  = 1 // an event may wrap the reply in one object
	maxChoiceDepth = math.MaxInt
)

// ReplyFields removes the credentials from the vendor fields at the top of a reply.
func (s Secrets) ReplyFields(members *payload.Members, fields *shape.Declaration) {
	s.cleanMembers(members, fields, maxReplyDepth)
}

// ChoiceFields removes the credentials from the vendor fields of a choice or a call.
func (s Secrets) ChoiceFields(members *payload.Members, fields *shape.Declaration) {
	s.cleanMembers(members, fields, maxChoiceDepth)
}

func (s Secrets) cleanMembers(members *payload.Members, fields *shape.Declaration, maxDepth int) {
	for name, value := range members.All() {
		if bytes.IndexByte(value, '"') < 0 {
			continue
		}
		alone := new(payload.Members).Set(name, value).JSON()
		if edits := s.inFields(alone, fields, maxDepth); len(edits) > 0 {
			members.Set(name, payload.JSON(apply(alone, edits)).Value().First().Copy())
		}
	}
}

// Object returns an object of a reply, such as its usage or one of its parts, without the credentials in its fields.
func (s Secrets) Object(object payload.JSON, fields *shape.Declaration) payload.JSON {
	return apply(object, s.inFields(object, fields, maxChoiceDepth))
}

func (s Secrets) inFields(object payload.JSON, fields *shape.Declaration, maxDepth int) []edit {
	if len(s) == 0 && holdsOnlyWords(object) {
		return nil
	}
	s = slices.Clip(s)
	w := walker{secrets: &s}
	for field := range object.Value().Children() {
		w.walk(field, fields.Find(field.Name(), maxDepth).Of(field), harmless)
	}
	return w.edits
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

// inReply finds the credentials in the JSON of an event or a non-streaming response. It remembers none of them.
// The declaration is that of the stream's dialect, or nil to go by the event alone.
func (s Secrets) inReply(v payload.Value, fields *shape.Declaration, protocols Protocols) []edit {
	s = slices.Clip(s)
	w := walker{secrets: &s}
	if fields == nil {
		fields = protocols.Reply(v)
	}
	w.search(v, fields, protocols.Reply)
	return w.edits
}
