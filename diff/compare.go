package diff

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// Verdict is the outcome of a comparison.
type Verdict string

// The verdicts.
const (
	Identical   Verdict = "identical"    // every payload is the same, byte for byte
	SameMessage Verdict = "same-message" // ids, times, padding or chunk boundaries differ, and nothing else that counts
	Different   Verdict = "different"
)

// Options say what counts as a difference. By default ids, times, padding and chunk boundaries do not.
type Options struct {
	Ignore []string // fields, or any run of their dotted parts: "usage", "usage.cached_tokens", "arguments"
	Exact  bool     // every byte of every payload counts
	Shape  bool     // only habits count
}

// Fields lists the names that the field of a [Difference] is made of, besides those of vendors.
func Fields() []string {
	return []string{"complete", "error", "repairs", "choices", "content", "reasoning", "refusal", "tool_calls", "name", "arguments",
		"finish_reason", "signatures", "other_output", "usage", "input_tokens", "output_tokens", "total_tokens", "cached_tokens",
		"cache_write_tokens", "reasoning_tokens", "extensions", "id", "model", "chunks", "habits"}
}

// A Difference is a field whose two values differ. Its texts are from the streams, and are not escaped.
type Difference struct {
	Field   string // named as in inspect's JSON
	A, B    payload.JSON
	Summary string
	Details []Detail
}

// A Detail is one place inside a difference.
type Detail struct {
	Where         string // lines of a text, or the path of a member
	Before, After string // unchanged text around it
	A, B          string
}

// A Result is the comparison of two streams.
type Result struct {
	Pair
	Verdict     Verdict
	Differences []Difference
	Rows        []Row
	// Similarity is the share of the output that both sides have, from 0 to 1.
	Similarity float64
}

// Compare compares a pair of streams.
func Compare(pair Pair, options Options) *Result {
	a, b := pair.A, pair.B
	if a == nil || b == nil {
		return unpaired(pair)
	}
	c := comparison{Result: &Result{Pair: pair, Verdict: SameMessage, Rows: Rows(a, b)}, options: options, sameDialect: a.Dialect == b.Dialect}
	c.compareMessages()
	if c.Similarity = 1; c.outputBytes > 0 {
		c.Similarity = 1 - float64(c.editedBytes)/float64(c.outputBytes)
	}

	identical := slices.EqualFunc(a.Chunks, b.Chunks, func(x, y *Chunk) bool { return x.Name == y.Name && bytes.Equal(x.Data, y.Data) })
	switch {
	case options.Shape:
		c.Differences = nil
		c.compareHabits()
	case !identical && (options.Exact || a.Dialect == stream.SSE || b.Dialect == stream.SSE): // with no dialect, the payloads are all there is
		c.compareBytes()
	}
	if len(c.Differences) > 0 {
		c.Verdict = Different
	} else if identical {
		c.Verdict = Identical
	}
	return c.Result
}

func unpaired(pair Pair) *Result {
	d, row := Difference{Field: "stream", A: null, B: null}, Row{Kind: OnlyA}
	if pair.A != nil {
		d.A, d.Summary, row.A = payload.Quote(pair.A.ID), "b has no stream to pair with it", pair.A.Chunks
	} else {
		d.B, d.Summary, row = payload.Quote(pair.B.ID), "a has no stream to pair with it", Row{Kind: OnlyB, B: pair.B.Chunks}
	}
	return &Result{Pair: pair, Verdict: Different, Differences: []Difference{d}, Rows: []Row{row}}
}

var null = payload.JSON("null")

type comparison struct {
	*Result
	options                  Options
	sameDialect              bool
	outputBytes, editedBytes int
}

var indexes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]`) })

func (c *comparison) ignores(field string) bool {
	return slices.ContainsFunc(c.options.Ignore, func(ignored string) bool {
		return strings.Contains("."+field+".", "."+ignored+".") || strings.Contains("."+indexes().ReplaceAllString(field, "")+".", "."+ignored+".")
	})
}

func (c *comparison) add(d Difference) {
	if !c.ignores(d.Field) {
		c.Differences = append(c.Differences, d)
	}
}

// values adds a difference if two short values are not the same.
func (c *comparison) values(field string, a, b payload.JSON) {
	if !bytes.Equal(a, b) {
		c.add(Difference{Field: field, A: a, B: b, Summary: excerpt.Shorten(a, 80) + " → " + excerpt.Shorten(b, 80)})
	}
}

func (c *comparison) compareHabits() {
	for _, h := range Habits(c.A, c.B) {
		if !slices.ContainsFunc(c.options.Ignore, func(ignored string) bool { return strings.Contains(h.Habit, ignored) }) {
			c.values("habits."+h.Habit, payload.Quote(h.Values[0]), payload.Quote(h.Values[1]))
		}
	}
}

func (c *comparison) compareBytes() {
	c.values("id", payload.Quote(c.A.ID), payload.Quote(c.B.ID))
	c.values("model", payload.Quote(c.A.Model), payload.Quote(c.B.Model))
	d := Difference{Field: "chunks", A: payload.Integer(len(c.A.Chunks)), B: payload.Integer(len(c.B.Chunks))}
	differing := 0
	for _, row := range c.Rows {
		if row.Kind != Same || c.differsInBytes(row.A[0], row.B[0]) {
			differing++
		}
	}
	if d.Summary = fmt.Sprintf("%d of %d rows differ in their bytes or boundaries", differing, len(c.Rows)); differing > 0 {
		c.add(d)
	}
}

func (c *comparison) differsInBytes(x, y *Chunk) bool {
	if x.Name != y.Name || bytes.Equal(x.Data, y.Data) {
		return x.Name != y.Name
	}
	changes := x.Changes(y)
	return len(c.options.Ignore) == 0 || len(changes) == 0 || slices.ContainsFunc(changes, func(change payload.Change) bool { return !c.ignores(change.Path) })
}

// Changes lists the JSON members in which two chunks differ.
func (c *Chunk) Changes(other *Chunk) []payload.Change {
	return payload.Changes(payload.JSON(c.Data).Value(), payload.JSON(other.Data).Value())
}

// A View is a way to show a comparison.
type View string

// The views.
const (
	ViewChunks    View = "chunks"    // what did a gateway change?
	ViewProviders View = "providers" // how do providers differ?
	ViewMeaning   View = "meaning"   // is it the same answer, streamed or not, in any dialect?
)

// similar is the least similarity at which two outputs are taken for one text.
const similar = 0.7

// View returns the view that fits the pair.
func (r *Result) View() View {
	a, b := r.A, r.B
	if a == nil || b == nil {
		return ViewChunks
	}
	sameModel := strings.Contains(a.Model, b.Model) || strings.Contains(b.Model, a.Model)
	sameReply := a.ID != "" && a.ID == b.ID
	switch {
	case a.Whole || b.Whole || a.Dialect != b.Dialect && (sameReply || r.Similarity >= similar):
		return ViewMeaning
	case a.Dialect == b.Dialect && (sameReply || sameModel && r.Similarity >= similar || r.Similarity == 1 && a.Provider == b.Provider):
		return ViewChunks
	}
	return ViewProviders
}
