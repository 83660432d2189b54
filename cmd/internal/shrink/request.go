package shrink

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A part is a member or an element of a request's JSON.
type part struct {
	exchange, offset int
	likeness         string // the same for the parts that requests repeat from one another
}

// reduceRequests leaves out the parts of the requests, the outer ones first.
func (s *shrinker) reduceRequests() {
	const deepest = 12
	passes := sameSubject(s.verdict)
	for depth := 1; depth <= deepest; depth++ {
		// A request is linked to the one before by what it repeats, so a message must first go from all at once.
		if len(s.best.exchanges) > 1 {
			s.dropParts(depth, passes, func(p part) part { return part{likeness: p.likeness} })
		}
		s.dropParts(depth, passes, func(p part) part { return p })
	}
}

// dropParts leaves out parts at a depth. Those to which groupOf gives one value stay or go together.
func (s *shrinker) dropParts(depth int, passes test, groupOf func(part) part) {
	base := s.best
	requests := make([]payload.Value, len(base.exchanges))
	var groups []part
	isGroup := map[part]bool{}
	for i, e := range base.exchanges {
		requests[i] = payload.JSON(e.request).Value()
		prune(requests[i], depth, func(v payload.Value) bool {
			if group := groupOf(partOf(i, v)); !isGroup[group] {
				isGroup[group] = true
				groups = append(groups, group)
			}
			return true
		})
	}

	minimise(s, groups, 0, func(kept, _ []part) bool {
		isKept := map[part]bool{}
		for _, group := range kept {
			isKept[group] = true
		}
		candidate := base
		for i, e := range base.exchanges {
			if requests[i].Exists() {
				keeps := func(v payload.Value) bool { return isKept[groupOf(partOf(i, v))] }
				e.request = prune(requests[i], depth, keeps)
				candidate = candidate.with(i, e)
			}
		}
		return s.try(candidate, passes)
	})
}

func partOf(exchange int, v payload.Value) part {
	return part{exchange: exchange, offset: v.Offset(), likeness: v.Path() + string(v.Raw())}
}

// prune returns a value without those of its parts at a depth that keeps refuses.
func prune(v payload.Value, depth int, keeps func(payload.Value) bool) payload.JSON {
	if depth == 0 || v.Kind() < payload.Array {
		return v.Raw()
	}
	brackets := "[]"
	if v.Kind() == payload.Object {
		brackets = "{}"
	}
	pruned := payload.JSON{brackets[0]}
	left := v.Len()
	for child := range v.Children() {
		left--
		// A list of messages or parts keeps at least one.
		isLastChance := v.Kind() == payload.Array && isEssential(v) && left == 0 && len(pruned) == 1
		if depth == 1 && !isEssential(child) && !keeps(child) && !isLastChance {
			continue
		}
		if len(pruned) > 1 {
			pruned = append(pruned, ',')
		}
		if v.Kind() == payload.Object {
			pruned = append(pruned, `"`+string(child.Key())+`":`...)
		}
		pruned = append(pruned, prune(child, depth-1, keeps)...)
	}
	return append(pruned, brackets[1])
}

// isEssential reports whether a server would refuse a request without a member, although the rules could do without.
func isEssential(v payload.Value) bool {
	switch name := string(v.Key()); name {
	case "model", "stream", "messages", "contents", "input", "role", "content", "parts", "text", "type",
		"id", "name", "function", "arguments", "args":
		return !strings.Contains(v.Path(), "properties.")
	default:
		return strings.HasSuffix(name, "call_id") || strings.HasSuffix(name, "use_id")
	}
}
