package turns

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A share is what one group of parts takes of a request.
type share struct {
	group
	tokens      stream.Count // unknown if the server reported no input
	isEstimated bool
	bytes       int
	largest     *part // nil for what the server adds
	sum         size  // of its parts
}

// maxMeasuredError is the share of a count that may be in doubt, and the count still be called measured.
const maxMeasuredError = 0.03

// doubt returns how many tokens a size may be off by: two standard deviations.
func (s size) doubt() float64 { return 2 * math.Sqrt(max(0, s.variance)) }

// contextOf divides a turn's input among its groups of parts, the largest first. They add up to that input.
func (r *Run) contextOf(t *turn) []*share {
	var shares []*share
	byGroup := map[group]*share{}
	shareOf := func(g group) *share {
		if byGroup[g] == nil {
			byGroup[g] = &share{group: g}
			shares = append(shares, byGroup[g])
		}
		return byGroup[g]
	}
	input := math.Round(t.bill.Tokens.Input.Value)
	rest := input
	for _, p := range r.counted(t, 0) {
		s := shareOf(p.group)
		s.bytes += p.bytes
		if s.largest == nil || p.bytes > s.largest.bytes {
			s.largest = p
		}
		s.sum.tokens += r.sizes[p.id].tokens
		s.sum.variance += r.sizes[p.id].variance
		rest -= r.sizes[p.id].tokens
	}

	if t.isMeasured() {
		if rest > maxMeasuredError*input { // It is in no part of the request.
			other := shareOf(group{kind: kindOther})
			other.sum.tokens += rest
			other.sum.variance += rest * rest
			rest = 0
		}
		fit(shares, input, rest)
	}
	slices.SortStableFunc(shares, func(a, b *share) int {
		return cmp.Or(cmp.Compare(b.tokens.Value, a.tokens.Value), b.bytes-a.bytes)
	})
	return shares
}

// fit gives each share a whole number of tokens, so that they add up to the input. What is left over
// goes first to those that are least sure.
func fit(shares []*share, input, rest float64) {
	weights := 0.0
	for _, s := range shares {
		weights += 1 + s.sum.doubt()
	}
	total := 0.0
	for _, s := range shares {
		s.tokens.Value = max(s.sum.tokens/2, s.sum.tokens+rest*(1+s.sum.doubt())/weights)
		total += s.tokens.Value
	}
	soFar := 0.0
	for _, s := range shares {
		before := math.Round(soFar)
		soFar += s.tokens.Value * input / total
		s.tokens = stream.Count{Value: math.Round(soFar) - before, Sent: true}
		s.isEstimated = s.sum.doubt()+math.Abs(s.tokens.Value-s.sum.tokens) > maxMeasuredError*s.tokens.Value
	}
}

// amount returns a share's tokens or, if the server reported none, its bytes.
func (s *share) amount() float64 {
	if s.tokens.Sent {
		return s.tokens.Value
	}
	return float64(s.bytes)
}

// isUnused reports whether a group is the definition of a tool that nothing in the conversation calls.
func (r *Run) isUnused(g group) bool {
	if g.kind != kindTool {
		return false
	}
	name := g.name[strings.LastIndex(g.name, ".")+1:] // A call names a tool without its namespace.
	return !r.called[g.name] && !r.called[name]
}
