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
	parts       int
	largest     *part // nil for what the server adds
}

// maxMeasuredError is the share of a count that may be in doubt, and the count still be called measured.
const maxMeasuredError = 0.03

// contextOf divides a turn's input among its groups of parts, the largest first. They add up to that input.
func (r *Run) contextOf(t *turn) []share {
	var shares []share
	var sums []size
	index := map[group]int{}
	indexOf := func(g group) int {
		if _, known := index[g]; !known {
			index[g] = len(shares)
			shares = append(shares, share{group: g})
			sums = append(sums, size{})
		}
		return index[g]
	}
	input := math.Round(t.bill.Tokens.Input.Value)
	rest := input
	for _, p := range t.parts {
		i := indexOf(p.group)
		s := &shares[i]
		s.bytes += p.bytes
		s.parts++
		if s.largest == nil || p.bytes > s.largest.bytes {
			s.largest = p
		}
		if tokens := r.sizes[p.id].in(t); tokens > 0 {
			sums[i].tokens += tokens
			sums[i].uncertainty += r.sizes[p.id].uncertainty
			rest -= tokens
		}
	}

	if t.isMeasured() {
		if rest > maxMeasuredError*input { // It is in no part of the request.
			other := indexOf(group{kind: kindOther})
			sums[other].tokens += rest
			sums[other].uncertainty += rest
			rest = 0
		}
		fit(shares, sums, input, rest)
	}
	slices.SortStableFunc(shares, func(a, b share) int {
		return cmp.Or(cmp.Compare(b.tokens.Value, a.tokens.Value), b.bytes-a.bytes)
	})
	return shares
}

// fit gives each share a whole number of tokens, so that they add up to the input. What is left over
// goes first to those that are least sure.
func fit(shares []share, sums []size, input, rest float64) {
	weightOf := func(s size) float64 { return s.uncertainty + s.tokens/1000 + 1e-9 }
	weights := 0.0
	for _, s := range sums {
		weights += weightOf(s)
	}
	fitted := make([]float64, len(sums))
	total := 0.0
	for i, s := range sums {
		fitted[i] = max(s.tokens/2, s.tokens+rest*weightOf(s)/weights)
		total += fitted[i]
	}
	soFar := 0.0
	for i, s := range sums {
		before := math.Round(soFar)
		soFar += fitted[i] * input / total
		tokens := math.Round(soFar) - before
		shares[i].tokens = stream.Count{Value: tokens, Sent: true}
		shares[i].isEstimated = s.uncertainty+math.Abs(tokens-s.tokens) > maxMeasuredError*tokens
	}
}

// isUnused reports whether a group is the definition of a tool that nothing in the conversation calls.
func (r *Run) isUnused(g group) bool {
	if g.kind != kindTool {
		return false
	}
	name := g.name[strings.LastIndex(g.name, ".")+1:] // A call names a tool without its namespace.
	return !r.called[g.name] && !r.called[name]
}
