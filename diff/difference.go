package diff

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// report adds a difference that decides the verdict, or else a note. It leaves out an empty one, which [changed]
// returns for equal values.
func (c *comparison) report(d Difference, decides bool) {
	switch {
	case d.Field == "":
	case c.options.ignores(d.Field):
		c.hasIgnored = true
	case decides:
		c.Differences = append(c.Differences, d)
	default:
		c.Notes = append(c.Notes, d)
	}
}

func (c *comparison) add(d Difference)  { c.report(d, true) }
func (c *comparison) note(d Difference) { c.report(d, false) }

const (
	null = "null"
	// summaryBytes is how much of a value a summary shows.
	summaryBytes = 80
)

func quote[Text ~string | ~[]byte](text Text) string { return string(payload.Quote(text)) }

func quoteOrNull(text string) string { return string(payload.QuoteOrNull(text)) }

func quoteAll(texts []string) string {
	items := make([]payload.JSON, len(texts))
	for i, text := range texts {
		items[i] = payload.Quote(text)
	}
	return string(payload.List(items...))
}

// changed returns the difference between two short JSON values. It is empty if they are the same.
func changed(field, a, b string) Difference {
	if a == b {
		return Difference{}
	}
	summary := excerpt.Shorten(a, summaryBytes) + " → " + excerpt.Shorten(b, summaryBytes)
	return Difference{Field: field, A: a, B: b, Summary: summary}
}

// ownedBy returns the difference for something that only one side has, at a position.
func (c *comparison) ownedBy(owner *Track, at stream.Position, field, value string) Difference {
	if owner == c.B {
		return Difference{Field: field, A: null, B: value, ChunkB: owner.chunkAt(at)}
	}
	return Difference{Field: field, A: value, B: null, ChunkA: owner.chunkAt(at)}
}

// oneSided returns the difference for a value that is null on one side. What says more, as in "only a has it".
func (c *comparison) oneSided(field, a, b, what string) Difference {
	owner := c.nameA
	if a == null {
		owner = c.nameB
	}
	return Difference{Field: field, A: a, B: b, Summary: "only " + owner + " " + what}
}
