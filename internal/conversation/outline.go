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
	size    int // of the text and the calls

	// These are sorted.
	names      []string // of the tools that are called or answered
	uniqueIDs  []string // ids and signatures that look random
	countedIDs []string // the others
}

func outlineOf(parts []stream.Part) outline {
	o := outline{parts: parts, text: textOf(parts)}
	o.size = len(o.text)
	for i := range parts {
		part := &parts[i]
		for _, id := range idsOf(part) {
			if isUnique(id) {
				o.uniqueIDs = append(o.uniqueIDs, id)
			} else if id != "" {
				o.countedIDs = append(o.countedIDs, id)
			}
		}
		if part.Name != "" {
			o.names = append(o.names, part.Name)
		}
		if part.Kind == stream.PartCall {
			call := NameAndArguments(part)
			o.calls = append(o.calls, call)
			o.callIDs = append(o.callIDs, part.CallID)
			o.size += len(call)
		}
	}
	slices.Sort(o.names)
	slices.Sort(o.uniqueIDs)
	slices.Sort(o.countedIDs)
	return o
}

// closest returns the choice of a reply that is most like the outline.
func (o *outline) closest(choices []outline) (closest []stream.Part, best similarity) {
	for i := range choices {
		similarity := o.similarityTo(&choices[i])
		if closest == nil || similarity > best {
			closest = choices[i].parts
			best = similarity
		}
	}
	return closest, best
}

func (o *outline) similarityTo(streamed *outline) similarity {
	if intersect(o.uniqueIDs, streamed.uniqueIDs) {
		return sharesUniqueID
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
	case intersect(o.countedIDs, streamed.countedIDs), intersect(o.names, streamed.names):
		return similar
	case overlaps(o.text, streamed.text):
		return similar
	default:
		return unlike
	}
}

// intersect reports whether two sorted lists have a value in common.
func intersect(a, b []string) bool {
	return slices.ContainsFunc(a, func(value string) bool {
		_, isFound := slices.BinarySearch(b, value)
		return isFound
	})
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
