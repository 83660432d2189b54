package redact

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact/secret"
	"github.com/ssescope/ssescope/internal/shape"
)

// A local server needs no key, but its clients insist on one, so people give the model's name. That is no secret, and
// to hide it would alter the request and the answer. A value that looks like a real key is never taken for such a one.

func mayBeDummy(known secret.Value) bool {
	return !looksRandom(known.Reveal()) && !hasKeyShape(known.Reveal())
}

// withoutName returns s without the dummy keys that are part of a name.
func (s Secrets) withoutName(name string) Secrets {
	isInName := func(known secret.Value) bool { return strings.Contains(name, known.Reveal()) && mayBeDummy(known) }
	if !slices.ContainsFunc(s, isInName) {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), isInName)
}

// withoutNamesInJSON returns s without the dummy keys that name the model or a tool in a request.
func (s Secrets) withoutNamesInJSON(v payload.Value, fields *shape.Declaration) Secrets {
	if !slices.ContainsFunc(s, mayBeDummy) {
		return s
	}
	for at, value := range fields.Walk(v) {
		if at.Role(value.Kind()) == shape.Identifier && !at.Varies() {
			s = s.withoutName(value.Str())
		}
	}
	return s
}

var modelField = lazily(`"model\w*"\s*:\s*"([^"]*)"`)

// withoutModelIn returns s without the dummy keys that name the model on a line of a response. The line is not parsed,
// as it may be one of many in indented JSON.
func (s Secrets) withoutModelIn(line []byte) Secrets {
	for _, match := range modelField().FindAllSubmatch(line, -1) {
		s = s.withoutName(strings.ReplaceAll(string(match[1]), `\/`, "/"))
	}
	return s
}

// withoutNamesInURL returns s without the dummy keys that name the model in a URL's path.
func (s Secrets) withoutNamesInURL(address string) Secrets {
	path, _, _ := strings.Cut(address, "?")
	segments := strings.Split(path, "/")
	for i := 1; i < len(segments); i++ {
		if holdsIDs(segments[i-1]) {
			s = s.withoutName(segments[i])
		}
	}
	return s
}
