package diff

import (
	"fmt"
	"strings"
)

// Verdict is the outcome of a comparison.
type Verdict string

// The verdicts.
const (
	Identical   Verdict = "identical"    // every payload is the same, byte for byte, and nothing else differs
	SameMessage Verdict = "same-message" // only what does not count differs, such as ids, times or chunk boundaries
	Different   Verdict = "different"
	// NotCompared says that the tracks lack what the question needs, and the caveats say what. Two tracks from [Read]
	// or [Record] never get it.
	NotCompared Verdict = "not-compared"
)

// A View is the question that a comparison answers, and so the way to show it.
type View string

// The views.
const (
	ViewChunks    View = "chunks"    // what did a gateway change?
	ViewProviders View = "providers" // how do providers differ?
	ViewMeaning   View = "meaning"   // is it the same answer, streamed or not, in any dialect?
)

// Views lists the views.
func Views() []View { return []View{ViewChunks, ViewProviders, ViewMeaning} }

// A Pair is two tracks to compare. One may be nil, for a stream that has no partner.
type Pair struct {
	A, B *Track
}

// A Result is the comparison of two streams.
type Result struct {
	Pair
	View    View
	Verdict Verdict
	// Differences decide the verdict.
	Differences []Difference
	// Notes are differences that are worth knowing and do not decide, such as cached tokens in two runs.
	Notes []Difference
	// Caveats say why "the same" is less than good news: both streams are broken, or a part could not be compared.
	Caveats []string
	// Rows align the chunks. Every chunk is in exactly one row, and in its order,
	// except that interleaved choices and calls are taken one after another.
	Rows []Row
	// Similarity is the share of the output that both sides have, from 0 to 1.
	Similarity float64
}

// String gives the verdict, and a line for each difference and caveat.
func (r Result) String() string {
	lines := []string{string(r.Verdict)}
	for _, d := range r.Differences {
		lines = append(lines, d.String())
	}
	return strings.Join(append(lines, r.Caveats...), "\n  ")
}

// A Difference is a field whose two values differ.
type Difference struct {
	Field   string // named as in the JSON of a stream; or findings.RULE, request.FIELD, habits.NAME
	A, B    string // the values as JSON; null where a side has none
	Summary string
	Details []Detail
	// ChunkA and ChunkB are the chunks that the summary names. Either may be nil.
	ChunkA, ChunkB *Chunk
}

// String gives the field and the summary.
func (d Difference) String() string { return d.Field + ": " + d.Summary }

// A Detail is one place inside a difference.
type Detail struct {
	Where         string // the chunks that carry a text, or the path of a field
	Before, After string // unchanged text around the place
	A, B          string // what each side has there
	// ChunkA and ChunkB are the first of the chunks that Where names. Either may be nil.
	ChunkA, ChunkB *Chunk
}

// String marks the two sides as a word diff does.
func (d Detail) String() string {
	return fmt.Sprintf("%s %s[-%s-]{+%s+}%s", d.Where, d.Before, d.A, d.B, d.After)
}
