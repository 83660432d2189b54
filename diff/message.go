package diff

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

func (c *comparison) compareMessages() {
	a, b := c.A, c.B
	if a.Complete != b.Complete {
		side := either(a.Complete, "b", "a")
		c.add(Difference{Field: "complete", A: boolean(a.Complete), B: boolean(b.Complete), Summary: side + " is incomplete"})
	}
	c.values("error", errorOf(a), errorOf(b))
	c.values("repairs", repairsOf(a), repairsOf(b))
	if len(a.Choices) != len(b.Choices) && min(len(a.Choices), len(b.Choices)) > 0 {
		c.values("choices", payload.Integer(len(a.Choices)), payload.Integer(len(b.Choices)))
	}
	for i := range max(1, min(len(a.Choices), len(b.Choices))) {
		c.compareChoices("choices["+strconv.Itoa(i)+"].", choiceAt(a, i), choiceAt(b, i))
	}
	c.compareUsage(a.Usage, b.Usage)
	c.compareBlocks("extensions.", &a.Extensions, &b.Extensions)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func boolean(b bool) payload.JSON { return strconv.AppendBool(nil, b) }

func choiceAt(t *Track, i int) *stream.Choice {
	if i < len(t.Choices) {
		return t.Choices[i]
	}
	return new(stream.Choice)
}

func errorOf(t *Track) payload.JSON {
	if t.Error == nil {
		return null
	}
	return payload.Quote(t.Error.Message)
}

// repairsOf lists the repairs without which a client would get another message.
func repairsOf(t *Track) payload.JSON {
	var rules []payload.JSON
	for _, f := range t.Findings {
		if f.Repair != "" && f.Severity == stream.SeverityError {
			rules = append(rules, payload.Quote(f.Rule.ID))
		}
	}
	slices.SortFunc(rules, func(x, y payload.JSON) int { return bytes.Compare(x, y) })
	return payload.List(rules...)
}

func (c *comparison) compareChoices(prefix string, a, b *stream.Choice) {
	c.compareText(prefix+"reasoning", &a.Reasoning, &b.Reasoning)
	c.compareText(prefix+"content", &a.Content, &b.Content)
	c.compareText(prefix+"refusal", &a.Refusal, &b.Refusal)
	for i, pair := range PairCalls(a.Calls, b.Calls) {
		c.compareCalls(prefix+"tool_calls["+strconv.Itoa(i)+"]", pair[0], pair[1])
	}
	if a.Outcome != b.Outcome || c.sameDialect || a.Outcome == stream.Unclear {
		c.values(prefix+"finish_reason", payload.QuoteOrNull(a.Finish), payload.QuoteOrNull(b.Finish))
	}

	// Signatures are new for each reply, so only in one reply must they be the same.
	sameReply := c.A.ID != "" && c.A.ID == c.B.ID && c.sameDialect && !c.A.Whole && !c.B.Whole
	if (len(a.Signatures) == 0) != (len(b.Signatures) == 0) || sameReply && !slices.Equal(a.Signatures, b.Signatures) {
		summary := fmt.Sprintf("a has %d, b has %d", len(a.Signatures), len(b.Signatures))
		if len(a.Signatures) == len(b.Signatures) {
			summary = "they differ"
		}
		c.add(Difference{Field: prefix + "signatures", A: listOf(a.Signatures), B: listOf(b.Signatures), Summary: summary})
	}
	if c.sameDialect || (len(a.Others) == 0) != (len(b.Others) == 0) {
		c.values(prefix+"other_output", listOf(a.Others), listOf(b.Others))
	}
	c.compareBlocks(prefix+"extensions.", &a.Extensions, &b.Extensions)
}

func listOf(texts []string) payload.JSON {
	items := make([]payload.JSON, len(texts))
	for i, text := range texts {
		items[i] = payload.Quote(text)
	}
	return payload.List(items...)
}

func (c *comparison) compareUsage(a, b *stream.Usage) {
	switch {
	case a == nil && b == nil:
		return
	case a == nil:
		c.add(Difference{Field: "usage", A: null, B: b.Raw, Summary: "only b reports usage"})
		return
	case b == nil:
		c.add(Difference{Field: "usage", A: a.Raw, B: null, Summary: "only a reports usage"})
		return
	}
	counts := func(name string, x, y stream.Count) {
		if x.Value != y.Value { // a count that is left out and one of 0 say the same
			c.values("usage."+name, payload.JSON(x.String()), payload.JSON(y.String()))
		}
	}
	if c.sameDialect {
		counts("input_tokens", a.Input, b.Input)
		counts("output_tokens", a.Output, b.Output)
	} else {
		counts("input_tokens", a.AllInput(), b.AllInput())
		counts("output_tokens", a.AllOutput(), b.AllOutput())
	}
	if c.sameDialect || a.Total.Sent && b.Total.Sent {
		counts("total_tokens", a.Total, b.Total)
	}
	counts("cached_tokens", a.Cached, b.Cached)
	if c.sameDialect {
		counts("cache_write_tokens", a.CacheWrite, b.CacheWrite)
	}
	if c.sameDialect || a.Reasoning.Sent && b.Reasoning.Sent {
		counts("reasoning_tokens", a.Reasoning, b.Reasoning)
	}
}

// compareBlocks reports vendor blocks that one side lacks. What is in them is mostly ids and times.
func (c *comparison) compareBlocks(prefix string, a, b *payload.Members) {
	if !c.sameDialect {
		return
	}
	isBlock := func(value payload.JSON) bool { return value[0] == '{' || value[0] == '[' }
	for name, value := range a.All() {
		if isBlock(value) && b.Get(name) == nil {
			c.add(Difference{Field: prefix + name, A: value, B: null, Summary: "only a has it"})
		}
	}
	for name, value := range b.All() {
		if isBlock(value) && a.Get(name) == nil {
			c.add(Difference{Field: prefix + name, A: null, B: value, Summary: "only b has it"})
		}
	}
}
