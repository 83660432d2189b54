package shrink

import (
	"hash/crc32"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A part is a field or an element of a request's JSON.
type part struct {
	exchange, offset int
	hash             uint64 // the same for the parts that requests repeat from one another
}

// reduceRequests leaves out the parts of the requests, the outer ones first.
func (s *shrinker) reduceRequests() {
	const maxDepth = 12
	for depth := 1; depth <= maxDepth; depth++ {
		s.reduceRequestsAt(depth)
	}
}

// reduceLists leaves out messages and tools, which are most of a long request.
func (s *shrinker) reduceLists() { s.reduceRequestsAt(2) }

func (s *shrinker) reduceRequestsAt(depth int) {
	passes := sameAndQuiet(s.verdict)
	// A request is linked to the one before by what it repeats, so a message must first go from all at once.
	if len(s.best.exchanges) > 1 {
		s.dropParts(depth, passes, func(p part) part { return part{hash: p.hash} })
	}
	s.dropParts(depth, passes, func(p part) part { return p })
}

// dropParts leaves out parts at a depth. Those to which groupOf gives one value stay or go together.
func (s *shrinker) dropParts(depth int, passes test, groupOf func(part) part) {
	base := s.best
	requests := make([]payload.Value, len(base.exchanges))
	emptyMessages := make([]int, len(base.exchanges))
	var groups []part
	isGroup := map[part]bool{}
	for i, e := range base.exchanges {
		requests[i] = payload.JSON(e.request).Value()
		emptyMessages[i] = e.emptyMessages()
		prune(requests[i], e.requestFields.Root().Of(requests[i]), depth, func(v payload.Value) bool {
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
				e.request = prune(requests[i], e.requestFields.Root().Of(requests[i]), depth, keeps)
				if e.emptyMessages() > emptyMessages[i] {
					return false
				}
				candidate = candidate.with(i, e)
			}
		}
		return s.try(candidate, passes)
	})
}

// emptyMessages counts the messages of a request that lack their text, which a server would refuse, although the rules
// may not. A request with no message at all counts as one.
func (e exchange) emptyMessages() int {
	r := dialect.ReadRequest(e.url, e.request, "")
	if r == nil || len(r.Messages) == 0 {
		return 1
	}
	count := 0
	for _, message := range r.Messages {
		isEmpty := func(p stream.Part) bool { return p.Text == "" && p.Signature == "" && p.Kind != stream.PartOther }
		if len(message.Parts) == 0 || slices.ContainsFunc(message.Parts, isEmpty) {
			count++
		}
	}
	return count
}

func partOf(exchange int, v payload.Value) part {
	hash := uint64(crc32.ChecksumIEEE(v.Key()))<<32 | uint64(crc32.ChecksumIEEE(v.Raw()))
	return part{exchange: exchange, offset: v.Offset(), hash: hash}
}

// prune returns a value without those of its parts at a depth that keeps refuses.
func prune(v payload.Value, at shape.Cursor, depth int, keeps func(payload.Value) bool) payload.JSON {
	if depth == 0 || v.Kind() < payload.Array {
		return v.Raw()
	}
	brackets := "[]"
	if v.Kind() == payload.Object {
		brackets = "{}"
	}
	pruned := payload.JSON{brackets[0]}
	for child := range v.Children() {
		place := at.Child(v, child)
		if depth == 1 && !isEssential(child, place) && !keeps(child) {
			continue
		}
		if len(pruned) > 1 {
			pruned = append(pruned, ',')
		}
		if v.Kind() == payload.Object {
			pruned = append(pruned, payload.Quote(child.Key())...)
			pruned = append(pruned, ':')
		}
		pruned = append(pruned, prune(child, place, depth-1, keeps)...)
	}
	return append(pruned, brackets[1])
}

// isEssential reports whether a server would refuse a request without a field, or read it in another way, although
// the rules could do without.
func isEssential(v payload.Value, at shape.Cursor) bool {
	role := at.Role(v.Kind())
	isLabel := role == shape.Structure && (v.Kind() == payload.String || v.True())
	return at.Declared() && (at.Required() || role == shape.Identifier || isLabel)
}

func findRequestFields(e *exchange) {
	if d := dialect.OfRequest(e.url, payload.JSON(e.request).Value()); d != nil {
		e.requestFields = d.Requests.Fields
	}
}
