// Package redact is the one place that removes credentials.
//
// It knows two kinds. A certain credential is one that a request used as such: it is hidden wherever it appears, even
// in an answer. A suspected one only looks like a credential, as a random value in an unknown header does: it is hidden
// everywhere but in what the model wrote.
package redact

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact/secret"
)

// Mask stands where a credential was.
const Mask = "REDACTED"

// maxSecrets bounds what one exchange remembers, as each line of its response is searched for each of them.
const maxSecrets = 256

// Secrets removes credentials and remembers them, so that it can hide them again where a server quotes them back.
type Secrets []secret.Value

// SecretsOf returns the credentials that were removed from an exchange's request.
func SecretsOf(x *stream.Exchange) Secrets { return secret.Of(x).Values }

// SetSecrets makes s the credentials of an exchange.
func SetSecrets(x *stream.Exchange, s Secrets) { secret.Of(x).Values = s }

// NoteEcho records that a line of the response repeated a credential. The first such line is kept.
func NoteEcho(x *stream.Exchange, line int) {
	record := secret.Of(x)
	record.EchoLine = cmp.Or(record.EchoLine, line)
}

// EchoLine returns the first line on which the response repeated a credential, or 0.
func EchoLine(x *stream.Exchange) int { return secret.Of(x).EchoLine }

// remember keeps a credential. One that is too short to be sure of is only suspected.
func (s *Secrets) remember(value string, kind sensitivity) {
	if words := strings.Fields(value); len(words) == 2 { // such as "Bearer KEY"
		value = words[1]
	}
	switch {
	case canBeKey(value):
		s.add(value, kind == certain || hasKeyShape(value))
	case kind == certain && isShortKey(value):
		s.add(value, false)
	}
}

// add keeps a value, also as JSON and URLs would escape it.
func (s *Secrets) add(value string, isCertain bool) {
	if strings.Contains(value, Mask) {
		return
	}
	for _, form := range []string{value, strings.ReplaceAll(value, "/", `\/`), url.QueryEscape(value)} {
		isKnown := slices.ContainsFunc(*s, func(known secret.Value) bool {
			return known.Reveal() == form && (known.Certain || !isCertain)
		})
		if !isKnown && len(*s) < maxSecrets {
			*s = append(*s, secret.New(form, isCertain))
		}
	}
}

// Attach gives an exchange the credentials of its whole request. It also hides them in the URL and the header, which
// were cleaned before all of them were known.
func (s Secrets) Attach(x *stream.Exchange) {
	s = s.withoutNamesInURL(x.URL)
	SetSecrets(x, s)
	x.URL = s.Known(x.URL)
	for name, value := range x.RequestHeader {
		x.RequestHeader[name] = s.Known(value)
	}
}

// Known hides the certain credentials, and nothing else. It is all that may be done to an answer.
func (s Secrets) Known(text string) string {
	if len(s) == 0 {
		return text
	}
	data := []byte(text)
	return string(apply(data, s.find(data, certain)))
}

// In reports whether text holds a certain credential.
func (s Secrets) In(text []byte) bool { return len(s.find(text, certain)) > 0 }

// Text hides all that may be a credential: those already seen, what has the shape of a well-known key, what is
// labelled as one, and those in URLs. It is for errors and the like, never for an answer.
func (s Secrets) Text(text string) string {
	if text == "" {
		return ""
	}
	data := []byte(text)
	edits := s.inText(data)
	if len(edits) == 0 {
		return text
	}
	return string(apply(data, edits))
}

func (s Secrets) inText(text []byte) []edit {
	edits := append(s.find(text, suspected), findKeyShapes(text)...)
	edits = append(edits, findLabelledKeys(text)...)
	unremembered := slices.Clip(s)
	return append(edits, unremembered.inLinks(text, false)...)
}

// Failure hides credentials, as [Secrets.Text] does, in what a server says went wrong.
func (s Secrets) Failure(e stream.Error) stream.Error {
	e.Message = s.Text(e.Message)
	e.Type = s.Text(e.Type)
	e.Code = s.Text(e.Code)
	e.Param = s.Text(e.Param)
	e.Upstream = s.Text(e.Upstream)
	return e
}

// Finding hides credentials, as [Secrets.Text] does, in what a finding quotes of its stream.
func (s Secrets) Finding(f stream.Finding) stream.Finding {
	f.Message = s.Text(f.Message)
	f.Excerpt.Before = s.Text(f.Excerpt.Before)
	f.Excerpt.After = s.Text(f.Excerpt.After)
	if f.Comparison != nil {
		comparison := *f.Comparison
		comparison.Streamed = s.Text(comparison.Streamed)
		comparison.SentBack = s.Text(comparison.SentBack)
		f.Comparison = &comparison
	}
	f.Related = slices.Clone(f.Related)
	for i := range f.Related {
		f.Related[i].Message = s.Text(f.Related[i].Message)
	}
	return f
}

// find returns the places of the remembered credentials that are at least as sensitive as least.
func (s Secrets) find(text []byte, least sensitivity) []edit {
	var edits []edit
	for _, known := range s {
		if least == certain && !known.Certain {
			continue
		}
		value := []byte(known.Reveal())
		for from := 0; ; {
			found := bytes.Index(text[from:], value)
			if found < 0 {
				break
			}
			start := from + found
			from = start + len(value)
			edits = append(edits, masking(start, from))
		}
	}
	return edits
}

// partialLength returns how many bytes at the end of text could be the start of a certain credential.
func (s Secrets) partialLength(text []byte) int {
	longest := 0
	for _, known := range s {
		if !known.Certain {
			continue
		}
		value := known.Reveal()
		for n := min(len(value)-1, len(text)); n > longest; n-- {
			if string(text[len(text)-n:]) == value[:n] {
				longest = n
			}
		}
	}
	return longest
}

// An edit replaces the bytes from start up to end.
type edit struct {
	start, end int
	with       string
}

func masking(start, end int) edit { return edit{start, end, Mask} }

// shift moves edits that were found in a part of a text to their places in the whole.
func shift(edits []edit, by int) []edit {
	for i := range edits {
		edits[i].start += by
		edits[i].end += by
	}
	return edits
}

// merge sorts edits, and joins those that overlap.
func merge(edits []edit) []edit {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var merged []edit
	for _, next := range edits {
		last := len(merged) - 1
		if last >= 0 && next.start < merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// apply returns text with the edits made. With none it returns text itself.
func apply(text []byte, edits []edit) []byte {
	if len(edits) == 0 {
		return text
	}
	edited := make([]byte, 0, len(text))
	done := 0
	for _, e := range merge(edits) {
		edited = append(edited, text[done:e.start]...)
		edited = append(edited, e.with...)
		done = e.end
	}
	return append(edited, text[done:]...)
}
