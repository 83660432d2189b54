package conversation

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// An outline is what of a reply is compared to recognise it.
type outline struct {
	parts   []stream.Part
	text    string
	calls   []string // the name and arguments of each
	callIDs []string
	size    int             // of the text and the calls
	names   map[string]bool // of the tools that are called or answered
	tokens  map[string]bool
}

func outlineOf(parts []stream.Part) outline {
	o := outline{parts: parts, text: textOf(parts), names: map[string]bool{}, tokens: map[string]bool{}}
	for i := range parts {
		part := &parts[i]
		for _, token := range tokensOf(part) {
			o.tokens[token] = true
		}
		o.names[part.Name] = true
		if part.Kind == stream.PartCall {
			o.calls = append(o.calls, NameAndArguments(part))
			o.callIDs = append(o.callIDs, part.CallID)
		}
	}
	o.size = len(o.text) + len(strings.Join(o.calls, ""))
	delete(o.tokens, "")
	delete(o.names, "")
	return o
}

// closest returns the choice of a reply that is most like the outline.
func (o outline) closest(choices []outline) (closest []stream.Part, best similarity) {
	for _, choice := range choices {
		similarity := o.similarityTo(choice)
		if closest == nil || similarity > best {
			closest = choice.parts
			best = similarity
		}
	}
	return closest, best
}

func (o outline) similarityTo(streamed outline) similarity {
	sharesCountedID := false
	for token := range streamed.tokens {
		if o.tokens[token] && isUnique(token) {
			return sharesToken
		}
		sharesCountedID = sharesCountedID || o.tokens[token]
	}
	sameCalls := slices.Equal(o.calls, streamed.calls)
	sameIDs := slices.EqualFunc(o.callIDs, streamed.callIDs, func(a, b string) bool {
		return a == b || a == "" || b == ""
	})
	switch {
	case sameCalls && sameIDs && o.text == streamed.text && o.size > 0:
		return identical
	case sameCalls && len(o.calls) > 0:
		return sameButIDs
	case o.size == 0 && streamed.size == 0: // both are only reasoning, audio or the like
		return similar
	case sharesCountedID || overlaps(o.text, streamed.text):
		return similar
	}
	for name := range streamed.names {
		if o.names[name] {
			return similar
		}
	}
	return unlike
}

// overlaps reports whether one text holds the other, or the two begin or end alike.
func overlaps(a, b string) bool {
	const enough = 12
	if a == "" || b == "" {
		return false
	}
	if strings.Contains(a, b) || strings.Contains(b, a) {
		return true
	}
	return len(a) >= enough && (strings.HasPrefix(b, a[:enough]) || strings.HasSuffix(b, a[len(a)-enough:]))
}
