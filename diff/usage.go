package diff

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

func (c *comparison) compareUsage(a, b *stream.Usage) {
	switch {
	case a != nil && b != nil:
		c.compareCounts(a, b)
	case c.application != nil: // its dialect need not carry usage
	case a != nil:
		c.add(c.oneSided("usage", cmp.Or(string(a.Raw), "{}"), null, "reports usage"))
	case b != nil:
		c.add(c.oneSided("usage", null, cmp.Or(string(b.Raw), "{}"), "reports usage"))
	}
}

func (c *comparison) compareCounts(a, b *stream.Usage) {
	allAgree := true
	compare := func(name string, x, y stream.Count, decides bool) {
		if x.Value != y.Value { // a count that is left out says the same as 0
			allAgree = false
			c.report(changed("usage."+name, x.String(), y.String()), decides)
		}
	}
	// Dialects differ in what they count as input and output, and a cache moves tokens out of some dialects' input.
	if c.sameDialect && c.sameReply {
		compare("input_tokens", a.Input, b.Input, true)
	} else {
		compare("input_tokens", a.AllInput(), b.AllInput(), true)
	}
	if c.sameDialect {
		compare("output_tokens", a.Output, b.Output, true)
	} else {
		compare("output_tokens", a.AllOutput(), b.AllOutput(), true)
	}
	if c.sameDialect || (a.Total.Sent && b.Total.Sent) {
		compare("total_tokens", a.Total, b.Total, true)
	}
	if c.sameDialect || (a.Reasoning.Sent && b.Reasoning.Sent) {
		compare("reasoning_tokens", a.Reasoning, b.Reasoning, true)
	}
	// The second of two runs finds in the cache what the first put there.
	if c.application == nil {
		compare("cached_tokens", a.Cached, b.Cached, c.sameReply)
	}
	if c.sameDialect {
		compare("cache_write_tokens", a.CacheWrite, b.CacheWrite, c.sameReply)
	}
	if allAgree && c.sameDialect && c.sameReply {
		c.compareUsageDetails(a.Raw, b.Raw)
	}
}

// compareUsageDetails compares the rest of two reports of one reply, such as audio tokens or a cost.
func (c *comparison) compareUsageDetails(a, b payload.JSON) {
	for _, change := range valueChanges(a, b) {
		if !holdsCount(change.A) && !holdsCount(change.B) {
			continue
		}
		// A gateway may add figures of its own, such as a cost. Tokens are the provider's to count.
		isAltered := change.A.NonNull() && change.B.NonNull()
		isOfTokens := strings.Contains(strings.ToLower(change.Path), "token")
		d := changed("usage."+change.Path, orNull(change.A.Raw()), orNull(change.B.Raw()))
		c.report(d, isAltered || isOfTokens)
	}
}

// holdsCount reports whether a value is a number other than 0, or holds one.
func holdsCount(v payload.Value) bool {
	for child := range v.Children() {
		if holdsCount(child) {
			return true
		}
	}
	number, _ := v.Float()
	return number != 0
}
