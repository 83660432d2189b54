package diff

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/align"
)

// RowKind says how the chunks of a row relate.
type RowKind string

// The kinds of row. In the first four, both sides carry the same output.
const (
	Same    RowKind = "same"    // one chunk on each side
	Split   RowKind = "split"   // one chunk of A is several of B
	Merged  RowKind = "merged"  // several chunks of A are one of B
	Recut   RowKind = "recut"   // several chunks on both sides, cut at other places
	Changed RowKind = "changed" // the sides carry different output
	OnlyA   RowKind = "only-a"
	OnlyB   RowKind = "only-b"
)

// A Row is chunks of two tracks that stand for each other.
type Row struct {
	Kind RowKind
	A, B []*Chunk
}

// Differs reports whether the sides carry different output. A ping that only one side has carries none.
func (r Row) Differs() bool {
	switch r.Kind {
	case Changed:
		return true
	case OnlyA, OnlyB:
		hasOutput := func(c *Chunk) bool { return c != nil && len(outputOf(c)) > 0 }
		return slices.ContainsFunc(r.A, hasOutput) || slices.ContainsFunc(r.B, hasOutput)
	}
	return false
}

// alignChunks puts every chunk of two tracks in exactly one row.
//
// Chunk boundaries are arbitrary, so it joins each side's output, aligns the bytes, and ends a row wherever both sides
// have a boundary. Short rows that still differ are then refined chunk by chunk.
func alignChunks(a, b *Track) []Row {
	rows := make(rowList, 0, min(len(a.Chunks), len(b.Chunks)))
	rows.addTrimmed(deinterleave(a), deinterleave(b), rows.addByText)
	return rows
}

type rowList []Row

// addTrimmed pairs off the chunks that are alike at the start and at the end, and leaves those between to addMiddle.
func (rows *rowList) addTrimmed(a, b []*Chunk, addMiddle func(a, b []*Chunk)) {
	shorter := min(len(a), len(b))
	head := 0
	for head < shorter && alike(a[head], b[head]) {
		head++
	}
	tail := 0
	for head+tail < shorter && alike(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	rows.addSame(a[:head], b[:head])
	addMiddle(a[head:len(a)-tail], b[head:len(b)-tail])
	rows.addSame(a[len(a)-tail:], b[len(b)-tail:])
}

func (rows *rowList) addSame(a, b []*Chunk) {
	for i := range a {
		*rows = append(*rows, Row{Kind: Same, A: slices.Clip(a[i : i+1]), B: slices.Clip(b[i : i+1])})
	}
}

// addByText ends a row at each place where the texts are in step and both sides have a boundary.
func (rows *rowList) addByText(a, b []*Chunk) {
	textA, boundariesA := joinChunks(a)
	textB, boundariesB := joinChunks(b)
	var doneA, doneB int
	for _, run := range align.Runs(textA, textB) {
		i, _ := slices.BinarySearch(boundariesA, run.A)
		j, _ := slices.BinarySearch(boundariesB, run.B)
		for i < len(boundariesA) && j < len(boundariesB) {
			intoA := boundariesA[i] - run.A
			intoB := boundariesB[j] - run.B
			if max(intoA, intoB) > run.Length {
				break
			}
			if intoA == intoB {
				rows.addRefined(a[doneA:i], b[doneB:j])
				doneA = i
				doneB = j
			}
			if intoA <= intoB {
				i++
			}
			if intoB <= intoA {
				j++
			}
		}
	}
	rows.addRefined(a[doneA:], b[doneB:])
}

// addRefined adds the chunks between two shared boundaries: as one row if they carry the same, or else as several.
func (rows *rowList) addRefined(a, b []*Chunk) {
	switch {
	case len(a) == 1 && len(b) == 1 && alike(a[0], b[0]):
		rows.addSame(a, b)
	case len(a) == 0, len(b) == 0, bytes.Equal(outputOf(a...), outputOf(b...)):
		rows.addOne(a, b)
	default:
		rows.addTrimmed(a, b, rows.addByChunk)
	}
}

// addByChunk pairs off as many chunks as it can, and makes a row of what lies between each two pairs.
func (rows *rowList) addByChunk(a, b []*Chunk) {
	var doneA, doneB int
	for _, match := range commonChunks(a, b) {
		rows.addOne(a[doneA:match.A], b[doneB:match.B])
		doneA = match.A + 1
		doneB = match.B + 1
		rows.addSame(a[match.A:doneA], b[match.B:doneB])
	}
	rows.addOne(a[doneA:], b[doneB:])
}

func (rows *rowList) addOne(a, b []*Chunk) {
	if len(a) > 0 || len(b) > 0 {
		*rows = append(*rows, Row{Kind: kindOfRow(a, b), A: slices.Clip(a), B: slices.Clip(b)})
	}
}

func kindOfRow(a, b []*Chunk) RowKind {
	switch {
	case len(b) == 0:
		return OnlyA
	case len(a) == 0:
		return OnlyB
	case !bytes.Equal(outputOf(a...), outputOf(b...)):
		return Changed
	case len(a) == 1 && len(b) == 1:
		return Same
	case len(a) == 1:
		return Split
	case len(b) == 1:
		return Merged
	}
	return Recut
}

// maxExactSearch bounds the product of the two sides' lengths in [commonChunks], which takes that much time.
const maxExactSearch = 4096

// commonChunks returns a longest common subsequence of two short lists of chunks, and nothing for long ones.
func commonChunks(a, b []*Chunk) []align.Match {
	if len(a) == 0 || len(b) == 0 || len(a)*len(b) > maxExactSearch {
		return nil
	}
	longest := make([][]int, len(a)+1) // longest[i][j] is the length for a[i:] and b[j:]
	for i := range longest {
		longest[i] = make([]int, len(b)+1)
	}
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			if alike(a[i], b[j]) {
				longest[i][j] = longest[i+1][j+1] + 1
			} else {
				longest[i][j] = max(longest[i+1][j], longest[i][j+1])
			}
		}
	}
	var matches []align.Match
	var i, j int
	for i < len(a) && j < len(b) {
		switch {
		case alike(a[i], b[j]):
			matches = append(matches, align.Match{A: i, B: j})
			i++
			j++
		case longest[i+1][j] >= longest[i][j+1]:
			i++
		default:
			j++
		}
	}
	return matches
}
