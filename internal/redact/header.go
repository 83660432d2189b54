package redact

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// maxJoinedField bounds a header field that is repeated.
const maxJoinedField = 4 << 10

// Field returns the value of a request's header without its credentials. Gateways take keys under names of their own,
// so an unknown header is judged by its value. An SSE comment may be given as a header with no name.
func (s *Secrets) Field(name, value string) string {
	kind := sensitivityOfParameter(name)
	isUnknown := name != "" && isUnknownParameter(name)
	switch {
	case kind != harmless:
		s.rememberField(name, value, kind)
		return Mask
	case strings.HasPrefix(value, "{"), strings.HasPrefix(value, "[{"), strings.HasPrefix(value, "[ "):
		w := walker{secrets: s, isRequest: true, inUnknownHeader: isUnknown} // a gateway's settings
		return string(w.cleanBody([]byte(value), undeclared))
	case isUnknown && mayHoldKey(value), hasKeyBesideLink(value):
		s.ordinaryField(name, value) // for the credentials of its links
		for _, word := range wordsBesideLinks(value) {
			s.remember(word, suspected)
		}
		return Mask
	}
	return s.ordinaryField(name, value)
}

var linkInHeader = lazily(`[\w+.-]+://[^\s"'<>,;]+`)

func (s *Secrets) ordinaryField(name, value string) string {
	if strings.EqualFold(name, "location") || name == ":path" {
		return s.Text(s.URL(value))
	}
	if strings.Contains(value, "://") {
		value = linkInHeader().ReplaceAllStringFunc(value, s.URL)
	}
	return s.Text(value)
}

func (s *Secrets) rememberField(name, value string, kind sensitivity) {
	if strings.EqualFold(name, "cookie") { // most cookies are no secret
		for _, word := range wordsOf(value) {
			s.remember(word, suspected)
		}
		return
	}
	s.remember(value, kind)
	if encoded, isBasic := strings.CutPrefix(value, "Basic "); isBasic {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			s.rememberUser(string(decoded))
		}
	}
}

// rememberUser keeps the secret of "user:password". Where there is no password, the user is the key.
func (s *Secrets) rememberUser(userAndPassword string) {
	user, password, _ := strings.Cut(userAndPassword, ":")
	if password == "" {
		password = user
	}
	s.remember(password, certain)
}

func mayHoldKey(value string) bool {
	const minLength = 12
	return slices.ContainsFunc(wordsBesideLinks(value), func(word string) bool {
		return len(word) >= minLength && canBeKey(word)
	})
}

// hasKeyBesideLink reports whether a value holds a URL and a random word. The header's name may then be about the URL
// alone, and say nothing of the word.
func hasKeyBesideLink(value string) bool {
	return strings.Contains(value, "://") && slices.ContainsFunc(wordsBesideLinks(value), looksRandom)
}

func wordsBesideLinks(value string) []string {
	if strings.Contains(value, "://") {
		value = linkInHeader().ReplaceAllString(value, " ")
	}
	return wordsOf(value)
}

func wordsOf(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(` ,;="`, r) })
}

// Header copies a request's header without its credentials.
func (s *Secrets) Header(fields map[string][]string) stream.Header {
	header := stream.Header{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			join(header, name, s.Field(name, strings.TrimSpace(value)))
		}
	}
	for name, value := range header { // a field may repeat the credential of a later one
		header[name] = s.Known(value)
	}
	return header
}

// Add sets a field of a response's header without its credential, and returns the header.
// The server's own credentials, such as a cookie that it sets, are not remembered.
func (s Secrets) Add(header stream.Header, name, value string) stream.Header {
	if header == nil {
		header = stream.Header{}
	}
	if IsCredential(name) {
		value = Mask
	}
	s = slices.Clip(s)
	join(header, name, s.ordinaryField(name, strings.TrimSpace(value)))
	return header
}

// ResponseHeader copies a response's header without its credentials.
func (s Secrets) ResponseHeader(fields map[string][]string) stream.Header {
	header := stream.Header{}
	for name, values := range fields {
		for _, value := range values {
			s.Add(header, name, value)
		}
	}
	return header
}

func join(header stream.Header, name, value string) {
	name = strings.ToLower(name)
	earlier := header[name]
	if earlier != "" && earlier != value && len(earlier) < maxJoinedField {
		value = earlier + ", " + value
	}
	header[name] = value
}
