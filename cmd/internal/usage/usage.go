// Package usage adds up the tokens of replies, and says what they cost. It ships no prices.
package usage

import (
	"cmp"
	"math"

	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Tokens are counts that mean the same for every provider. One that was not reported is null in JSON.
type Tokens struct {
	Input        stream.Count `json:"input"`  // with the cached and the written tokens
	Output       stream.Count `json:"output"` // with the reasoning
	Cached       stream.Count `json:"cached"`
	CacheWritten stream.Count `json:"cache_written"`
	Reasoning    stream.Count `json:"reasoning"`
}

// TokensOf returns the counts of a report, which may be nil.
func TokensOf(u *stream.Usage) Tokens {
	if u == nil {
		return Tokens{}
	}
	t := Tokens{
		Input:        plausible(u.AllInput()),
		Output:       plausible(u.AllOutput()),
		Cached:       plausible(u.Cached),
		CacheWritten: plausible(u.CacheWrite),
		Reasoning:    plausible(u.Reasoning),
	}
	// A provider that reports reads of its cache, and no writes, has no such class of token.
	t.CacheWritten.Sent = t.CacheWritten.Sent || t.Cached.Sent
	return t
}

// plausible drops a count that no server can have meant. Package validate reports it.
func plausible(count stream.Count) stream.Count {
	const maxCount = 1e12
	if count.Value < 0 || count.Value > maxCount {
		return stream.Count{}
	}
	return count
}

func sum(a, b stream.Count) stream.Count {
	return stream.Count{Value: a.Value + b.Value, Sent: a.Sent || b.Sent}
}

// A Bill is what one reply used, and what that cost.
type Bill struct {
	Tokens Tokens
	Cost   stream.Count // in US dollars
	// Reported says that the cost is the provider's own figure.
	Reported bool
	// Unpriced says why tokens have no cost though there is a file of prices, or is "".
	Unpriced string
	// Missing says that the server took the request, and did not report both input and output.
	Missing bool
	// MissPenalty is how much more a token of input cost than if it had been read from the cache.
	MissPenalty stream.Count
}

// BillOf returns the bill of a final stream. The model that the request named may be "", and the prices nil.
func BillOf(s *stream.Stream, requestedModel string, prices *Prices) Bill {
	bill := Bill{Tokens: TokensOf(s.Usage)}
	hasCounts := bill.Tokens.Input.Sent && bill.Tokens.Output.Sent
	bill.Missing = !hasCounts && s.Status != stream.StatusRefused
	if hasCounts && prices != nil {
		prices.charge(&bill, s, requestedModel)
	}
	if s.Usage != nil && plausible(s.Usage.Cost).Sent {
		bill.Cost = s.Usage.Cost
		bill.Reported = true
		bill.Unpriced = ""
	}
	return bill
}

// Totals add up bills. The zero value is ready to use.
type Totals struct {
	Tokens
	// WithoutUsage counts the replies that reported too little, so that the totals are a lower bound.
	WithoutUsage int
	// Unpriced is the first reason why a reply has no cost.
	Unpriced string

	cost                 stream.Count
	isReported, isPriced bool // some cost is the provider's own figure, or comes from the prices
	costIsShort          bool // a reply has tokens, and no cost
}

// Add counts one reply.
func (t *Totals) Add(bill Bill) {
	t.Input = sum(t.Input, bill.Tokens.Input)
	t.Output = sum(t.Output, bill.Tokens.Output)
	t.Cached = sum(t.Cached, bill.Tokens.Cached)
	t.CacheWritten = sum(t.CacheWritten, bill.Tokens.CacheWritten)
	t.Reasoning = sum(t.Reasoning, bill.Tokens.Reasoning)
	t.Unpriced = cmp.Or(t.Unpriced, bill.Unpriced)
	t.cost = sum(t.cost, bill.Cost)
	t.isReported = t.isReported || bill.Reported
	t.isPriced = t.isPriced || (bill.Cost.Sent && !bill.Reported)
	switch {
	case bill.Missing:
		t.WithoutUsage++
	case bill.Tokens.Input.Sent && !bill.Cost.Sent:
		t.costIsShort = true
	}
}

// Cost returns the dollars that the counted tokens cost. It is unknown unless all of them have a price.
func (t *Totals) Cost() stream.Count {
	if t.costIsShort {
		return stream.Count{}
	}
	return stream.Count{Value: Round(t.cost.Value), Sent: t.cost.Sent}
}

// DescribeCost returns the cost in words, and where it comes from or why it is unknown.
func (t *Totals) DescribeCost() (amount, basis string) {
	cost := t.Cost()
	switch {
	case !cost.Sent && t.Unpriced != "":
		return words.Unknown, "as " + t.Unpriced
	case !cost.Sent:
		return words.Unknown, "without --prices FILE"
	case t.isReported && t.isPriced:
		basis = "as the provider reports it, or else at the given prices"
	case t.isReported:
		basis = "as the provider reports it"
	default:
		basis = "at the given prices"
	}
	return AtLeast(words.Dollars(cost.Value), t.WithoutUsage), basis
}

// AtLeast marks a sum as a lower bound if some of its terms are missing.
func AtLeast(sum string, missing int) string {
	if missing > 0 {
		return "≥ " + sum
	}
	return sum
}

// Round takes the noise of floating point off an amount of dollars.
func Round(dollars float64) float64 { return math.Round(dollars*1e10) / 1e10 }
