package redact

import (
	"bytes"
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

// Data returns an event's data without the credentials in its errors and vendor members. Its output is left as it is.
func Data(s *stream.Stream, e *stream.Event, protocols Protocols) string {
	secrets := SecretsOf(s.Exchange)
	switch {
	case e.JSON.Exists() && !e.Broken:
		edits := secrets.inReply(e.JSON, nil)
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
	return []byte(secrets.Known(string(line)))
}

// ChoiceFields removes the credentials from the vendor fields of a choice or a call.
func (s Secrets) ChoiceFields(members *payload.Members, fields *shape.Declaration) {
	s.ReplyFields(members, fields)
}

// ReplyFields removes the credentials from the vendor members of a reply.
func (s Secrets) ReplyFields(members *payload.Members, fields *shape.Declaration) {
	for name, value := range members.All() {
		if bytes.IndexByte(value, '"') >= 0 {
			members.Set(name, s.member(name, value))
		}
	}
}

func (s Secrets) member(name string, value payload.JSON) payload.JSON {
	s = slices.Clip(s)
	alone := new(payload.Members).Set(name, value).JSON()
	w := walker{secrets: &s}
	w.settings(alone.Value(), harmless)
	if len(w.edits) == 0 {
		return value
	}
	return payload.JSON(apply(alone, w.edits)).Value().First().Copy()
}

// Object returns an object of a reply, such as its usage or one of its parts, without the credentials in its members.
func (s Secrets) Object(object payload.JSON, fields *shape.Declaration) payload.JSON {
	if len(s) == 0 && holdsOnlyWords(object) {
		return object
	}
	return apply(object, s.inReply(object.Value(), nil))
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
		isOrdinaryName := bytes.IndexByte(name, '\\') < 0 && sensitivityOfMember(string(name)) == harmless
		if !isOrdinaryName || !isShortWord(text) {
			return false
		}
	}
	return true
}

// LogField returns the value of a log's field, or Mask for a credential.
func LogField(name, value string) string {
	if holdsCredential(sensitivityOfMember(name), value) {
		return Mask
	}
	text := []byte(value)
	var secrets Secrets
	return string(apply(text, append(secrets.inLinks(text, false), secrets.inText(text)...)))
}

// inReply finds the credentials in the JSON of an event or a whole reply. It remembers none of them.
func (s Secrets) inReply(v payload.Value, spoken func(payload.Value)) []edit {
	s = slices.Clip(s)
	w := walker{secrets: &s, event: v, spoken: spoken}
	w.settings(v, harmless)
	return w.edits
}
