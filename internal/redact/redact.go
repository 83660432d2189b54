// Package redact is the one place that removes credentials.
package redact

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// Mask stands where a credential was.
const Mask = "REDACTED"

// canBeKey keeps the dummy key of a local server, such as "anything" or "12345678", from blanking a word or a number in a reply.
func canBeKey(value string) bool {
	return len(value) >= 20 || len(value) >= 8 && strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
}

// IsCredential reports whether a header, query parameter or JSON member of
// this name holds a credential. It goes by the last word, so that
// "x-goog-api-key" does and "max_tokens" does not.
func IsCredential(name string) bool {
	name = strings.ToLower(name)
	for _, suffix := range []string{"key", "token", "secret", "password", "credential", "credentials",
		"signature", "authorization", "authentication", "auth", "cookie", "jwt", "assertion", "session"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return name == "sig" || name == "code" || name == "pwd"
}

// Secrets removes credentials and remembers them, so that it can hide them
// again where a server quotes them back.
type Secrets []string

func (s *Secrets) add(value string) {
	if fields := strings.Fields(value); len(fields) == 2 { // "Bearer KEY"
		value = fields[1]
	}
	if canBeKey(value) {
		*s = append(*s, value)
	}
}

// Field returns a header's value, or Mask for a credential.
func (s *Secrets) Field(name, value string) string {
	switch {
	case IsCredential(name):
		s.add(value)
		return Mask
	case strings.Contains(value, "://") || strings.EqualFold(name, "location") || name == ":path":
		value = s.URL(value)
	}
	return s.Text(value)
}

// Add sets a header field without its credential, and returns the header.
func (s *Secrets) Add(header stream.Header, name, value string) stream.Header {
	if header == nil {
		header = stream.Header{}
	}
	name, value = strings.ToLower(name), s.Field(name, strings.TrimSpace(value))
	if earlier := header[name]; earlier != "" && earlier != value && len(earlier) < 4<<10 {
		value = earlier + ", " + value
	}
	header[name] = value
	return header
}

// Header copies an HTTP header without its credentials.
func (s *Secrets) Header(fields map[string][]string) stream.Header {
	header := stream.Header{}
	for name, values := range fields {
		for _, value := range values {
			s.Add(header, name, value)
		}
	}
	return header
}

// URL returns an address without its user, password and credential parameters.
// It works on the text, as a URL that does not parse still gets printed.
func (s *Secrets) URL(address string) string {
	address, query, hasQuery := strings.Cut(address, "?")
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			s.add(authority[strings.IndexByte(authority[:at], ':')+1 : at])
			address = scheme + "://" + Mask + rest[at:]
		}
	}
	if !hasQuery {
		return s.Text(address)
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if name, value, _ := strings.Cut(parameter, "="); IsCredential(name) {
			if plain, err := url.QueryUnescape(value); err == nil {
				s.add(plain)
			}
			parameters[i] = name + "=" + Mask
		}
	}
	return s.Text(address + "?" + strings.Join(parameters, "&"))
}

// Body returns a request body without the credentials that gateways accept in it.
// Messages and tools are the user's own text, and lose only credentials already seen.
func (s *Secrets) Body(body []byte) []byte {
	var hidden strings.Builder
	done := 0
	for _, v := range credentialsIn(payload.JSON(body).Value()) {
		s.add(v.Str())
		hidden.WriteString(string(body[done:v.Offset()]) + `"` + Mask + `"`)
		done = v.Offset() + len(v.Raw())
	}
	hidden.Write(body[done:])
	return []byte(s.Known(hidden.String()))
}

func credentialsIn(v payload.Value) (found []payload.Value) {
	for child := range v.Children() {
		switch name := child.Name(); name {
		case "messages", "input", "contents", "tools", "functions", "response_format", "prompt_cache_key":
		default:
			if IsCredential(name) && child.Kind() == payload.String && child.NonEmpty() {
				found = append(found, child)
			}
			found = append(found, credentialsIn(child)...)
		}
	}
	return found
}

// Of returns text of a stream, and once the stream has failed hides anything like a key in it, as errors quote them.
func Of(s *stream.Stream, text string) string {
	if s.Error != nil {
		return Secrets(s.Exchange.Secrets).Text(text)
	}
	return text
}

// Data is [Of] for an event's data. What is not JSON is often an error in plain text, and is treated as one.
func Data(s *stream.Stream, e *stream.Event) string {
	if e.Broken || s.Reply != nil && !e.JSON.Exists() {
		return Secrets(s.Exchange.Secrets).Text(string(e.Data))
	}
	return Of(s, string(e.Data))
}

// Failure hides credentials, as [Secrets.Text] does, in what a server says went wrong.
func (s Secrets) Failure(e stream.Error) stream.Error {
	e.Message, e.Type, e.Code = s.Text(e.Message), s.Text(e.Type), s.Text(e.Code)
	return e
}

// Finding hides credentials, as [Secrets.Text] does, in what a finding quotes of its stream.
func (s Secrets) Finding(f stream.Finding) stream.Finding {
	f.Message, f.Excerpt = s.Text(f.Message), stream.Excerpt{Before: s.Text(f.Excerpt.Before), After: s.Text(f.Excerpt.After)}
	return f
}

// Known hides the credentials already seen.
func (s Secrets) Known(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	return text
}

// In reports whether text holds a credential already seen.
func (s Secrets) In(text []byte) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return bytes.Contains(text, []byte(secret)) })
}

// Begun returns how many bytes at the end of text could be the start of a credential already seen.
func (s Secrets) Begun(text []byte) (longest int) {
	for _, secret := range s {
		for n := min(len(secret)-1, len(text)); n > longest; n-- {
			if string(text[len(text)-n:]) == secret[:n] {
				longest = n
			}
		}
	}
	return longest
}

// A key that a quotation has cut short ends in an ellipsis.
var keyShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:(?:sk|xai|pplx)-|gsk_|AIza)(?:[\w-]{16,}|[\w-]{4,}…)|\b[Bb]earer (?:[\w.~+/=-]{16,}|[\w.~+/=-]{4,}…)|` +
		`(?i)((?:api[-_]?key|[?&]key|authorization|access_token|secret|password)\\?["']? ?[:=] ?\\?["']?)(?:(?:bearer|basic) )?[\w.~+/=-]{8,}`)
})

// Text hides the credentials already seen, what has the shape of a well-known key, and what is labelled as one.
func (s Secrets) Text(text string) string {
	text = s.Known(text)
	lower := strings.ToLower(text)
	for _, sign := range [...]string{"sk-", "xai-", "pplx-", "gsk_", "aiza", "bearer ", "key", "authorization", "access_token", "secret", "password"} {
		if strings.Contains(lower, sign) {
			return keyShapes().ReplaceAllString(text, "${1}"+Mask)
		}
	}
	return text
}
