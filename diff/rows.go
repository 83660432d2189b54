package diff

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// RowKind says how the chunks of a row relate.
type RowKind string

// The kinds of row. In the first four, both sides carry the same.
const (
	Same    RowKind = "same"
	Split   RowKind = "split"  // one chunk of a is several of b
	Merged  RowKind = "merged" // several chunks of a are one of b
	Recut   RowKind = "recut"  // several on both sides, cut at other places
	Changed RowKind = "changed"
	OnlyA   RowKind = "only-a"
	OnlyB   RowKind = "only-b"
)

// A Row is chunks that stand for each other.
type Row struct {
	Kind RowKind
	A, B []*Chunk
}

// Differs reports whether the sides carry different things. A ping that only one side has carries nothing.
func (r Row) Differs() bool {
	return r.Kind == Changed || r.Kind == OnlyA && len(carried(r.A)) > 0 || r.Kind == OnlyB && len(carried(r.B)) > 0
}

// largestExactSearch bounds the product of the two sides of a row that is refined chunk by chunk.
const largestExactSearch = 4096

// Rows aligns the chunks of two tracks. Every chunk is in exactly one row, in
// its order, except that interleaved choices and calls are taken one after another.
func Rows(trackA, trackB *Track) []Row {
	a, b := byLane(trackA), byLane(trackB)
	head, tail := commonEnds(a, b)
	rows := appendSame(make([]Row, 0, len(a)), a[:head], b[:head])
	restA, restB := a[head:len(a)-tail], b[head:len(b)-tail]

	textA, cutsA := flatten(restA)
	textB, cutsB := flatten(restB)
	doneA, doneB := 0, 0
	for _, r := range match(textA, textB) { // end a row wherever both sides cut
		for i, j := seek(cutsA, r.a), seek(cutsB, r.b); i < len(cutsA) && j < len(cutsB) && cutsA[i]-r.a <= r.length && cutsB[j]-r.b <= r.length; {
			switch intoA, intoB := cutsA[i]-r.a, cutsB[j]-r.b; {
			case intoA < intoB:
				i++
			case intoA > intoB:
				j++
			default:
				rows = appendRows(rows, restA[doneA:i], restB[doneB:j])
				doneA, doneB, i, j = i, j, i+1, j+1
			}
		}
	}
	rows = appendRows(rows, restA[doneA:], restB[doneB:])
	return appendSame(rows, a[len(a)-tail:], b[len(b)-tail:])
}

func seek(cuts []int, offset int) int {
	i, _ := slices.BinarySearch(cuts, offset)
	return i
}

// byLane undoes the interleaving of choices and of calls, which two servers need not share.
func byLane(t *Track) []*Chunk {
	chunks := slices.Clone(t.Chunks)
	if len(t.Choices) > 1 {
		slices.SortStableFunc(chunks, func(x, y *Chunk) int { return cmp.Compare(choiceOf(x), choiceOf(y)) })
	}
	for start := 0; start < len(chunks); start++ {
		end := start
		for end < len(chunks) && chunks[end].Phase() == stream.CallOpen && choiceOf(chunks[end]) == choiceOf(chunks[start]) {
			end++
		}
		slices.SortStableFunc(chunks[start:end], func(x, y *Chunk) int { return callOf(x) - callOf(y) })
		start = max(start, end-1)
	}
	return chunks
}

// choiceOf puts the chunks that belong to no choice last.
func choiceOf(c *Chunk) int {
	if phase := c.Phase(); phase == 0 || phase > stream.Finish {
		return math.MaxInt
	}
	return c.Parts[0].Choice
}

func callOf(c *Chunk) int {
	return c.Parts[slices.IndexFunc(c.Parts, func(p Part) bool { return p.Kind.IsCall() })].Call
}

// flatten joins chunks into one text, with a marker for what is not text, and returns where each begins and the last ends.
func flatten(chunks []*Chunk) (text []byte, cuts []int) {
	for _, c := range chunks {
		start := len(text)
		if cuts = append(cuts, start); c.opaque {
			text = append(text, c.Data...)
		}
		for _, p := range c.Parts {
			switch {
			case isText(p.Kind):
				text = append(text, p.Text...)
			case p.Kind == stream.CallOpen:
				text = append(append(text, 0xfe), p.Text...)
			case !isRunningUsage(c, p):
				text = append(text, bytes.Repeat([]byte{0xf2 + byte(p.Kind)}, resyncBytes)...)
			}
		}
		if len(text) == start {
			text = append(text, 0xff)
		}
	}
	return text, append(cuts, len(text))
}

func isRunningUsage(c *Chunk, p Part) bool {
	return p.Kind == stream.UsageReport && c.Phase() < stream.Finish
}

// carried returns what some chunks add, with the boundaries between them gone.
func carried(chunks []*Chunk) []byte {
	var text []byte
	var last Part
	for _, c := range chunks {
		if c.opaque {
			text, last = append(append(append(text, 0xff), c.Name...), c.Data...), Part{}
		}
		for _, p := range c.Parts {
			if isRunningUsage(c, p) || isText(p.Kind) && p.Text == "" {
				continue
			}
			if !isText(p.Kind) || p.Kind != last.Kind || p.Choice != last.Choice || p.Call != last.Call {
				text = append(text, 0xff, byte(p.Kind), byte(p.Choice))
			}
			text, last = append(text, p.Text...), p
		}
	}
	return text
}

func alike(x, y *Chunk) bool {
	if x.Phase() != y.Phase() {
		return false
	}
	if len(x.Parts) == 0 && len(y.Parts) == 0 {
		return x.opaque == y.opaque && (!x.opaque || x.Name == y.Name && bytes.Equal(x.Data, y.Data))
	}
	return slices.Equal(x.Parts, y.Parts) || (len(x.Parts) > 1 || len(y.Parts) > 1 || x.Phase() == stream.CallOpen) && bytes.Equal(carried([]*Chunk{x}), carried([]*Chunk{y}))
}

func commonEnds(a, b []*Chunk) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && alike(a[head], b[head]) {
		head++
	}
	for head+tail < shorter && alike(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	return head, tail
}

func appendSame(rows []Row, a, b []*Chunk) []Row {
	for i := range a {
		rows = append(rows, Row{Same, a[i : i+1 : i+1], b[i : i+1 : i+1]})
	}
	return rows
}

// appendRows adds the rows for the chunks between two places where both sides cut.
func appendRows(rows []Row, a, b []*Chunk) []Row {
	if len(a) == 1 && len(b) == 1 && alike(a[0], b[0]) {
		return appendSame(rows, a, b)
	}
	if len(a) == 0 || len(b) == 0 || bytes.Equal(carried(a), carried(b)) {
		return appendRow(rows, a, b)
	}
	head, tail := commonEnds(a, b)
	rows = appendSame(rows, a[:head], b[:head])
	restA, restB := a[head:len(a)-tail], b[head:len(b)-tail]
	doneA, doneB := 0, 0
	for _, pair := range commonChunks(restA, restB) {
		rows = appendRow(rows, restA[doneA:pair.a], restB[doneB:pair.b])
		doneA, doneB = pair.a+1, pair.b+1
		rows = appendSame(rows, restA[pair.a:doneA], restB[pair.b:doneB])
	}
	rows = appendRow(rows, restA[doneA:], restB[doneB:])
	return appendSame(rows, a[len(a)-tail:], b[len(b)-tail:])
}

func appendRow(rows []Row, a, b []*Chunk) []Row {
	row := Row{Recut, slices.Clip(a), slices.Clip(b)}
	switch {
	case len(a)+len(b) == 0:
		return rows
	case len(b) == 0:
		row.Kind = OnlyA
	case len(a) == 0:
		row.Kind = OnlyB
	case !bytes.Equal(carried(a), carried(b)):
		row.Kind = Changed
	case len(a) == 1 && len(b) == 1:
		row.Kind = Same
	case len(a) == 1:
		row.Kind = Split
	case len(b) == 1:
		row.Kind = Merged
	}
	return append(rows, row)
}

// commonChunks returns a longest common subsequence of two short runs of chunks.
func commonChunks(a, b []*Chunk) []run {
	if len(a)*len(b) > largestExactSearch {
		return nil
	}
	width := len(b) + 1
	longest := make([]int, (len(a)+1)*width) // of a[i:] and b[j:]
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if longest[i*width+j] = max(longest[(i+1)*width+j], longest[i*width+j+1]); alike(a[i], b[j]) {
				longest[i*width+j] = longest[(i+1)*width+j+1] + 1
			}
		}
	}
	var pairs []run
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case alike(a[i], b[j]):
			pairs, i, j = append(pairs, run{a: i, b: j}), i+1, j+1
		case longest[(i+1)*width+j] >= longest[i*width+j+1]:
			i++
		default:
			j++
		}
	}
	return pairs
}
