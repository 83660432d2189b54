package diff

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// contextBytes is how much unchanged text a detail shows after its place.
const contextBytes = 24

func (c *comparison) compareText(field string, a, b *stream.Text) {
	textA := a.Bytes()
	textB := b.Bytes()
	c.outputBytes += len(textA) + len(textB)
	if bytes.Equal(textA, textB) {
		return
	}
	edits := align.Edits(textA, textB)
	d := Difference{Field: field, A: quote(textA), B: quote(textB), Summary: c.summarizeEdits(textA, textB, edits)}
	for _, edit := range edits {
		edit = slideToBoundary(edit, a, b)
		detail := detailOf(edit, textA, textB)
		placeA := c.placeOfText(c.A, a, edit.FromA, edit.ToA)
		placeB := c.placeOfText(c.B, b, edit.FromB, edit.ToB)
		detail.Where = strings.TrimSpace(placeA + " " + placeB)
		if placeA != "" {
			detail.ChunkA = c.A.chunkNumbered(a.Holding(edit.FromA).EventIndex + 1)
		}
		if placeB != "" {
			detail.ChunkB = c.B.chunkNumbered(b.Holding(edit.FromB).EventIndex + 1)
		}
		d.Details = append(d.Details, detail)
	}
	// A text that was cut off is still the same text, so it does not lower the similarity.
	if !isCutOff(textA, textB) && !isCutOff(textB, textA) {
		removed, added := sizeOfEdits(edits)
		c.editedBytes += removed + added
	}
	c.add(d)
}

func isCutOff(short, long []byte) bool { return len(short) > 0 && bytes.HasPrefix(long, short) }

func sizeOfEdits(edits []align.Edit) (removed, added int) {
	for _, edit := range edits {
		removed += edit.ToA - edit.FromA
		added += edit.ToB - edit.FromB
	}
	return removed, added
}

func (c *comparison) summarizeEdits(a, b []byte, edits []align.Edit) string {
	removed, added := sizeOfEdits(edits)
	places := counted(len(edits), "place")
	switch {
	case len(a) == 0:
		return fmt.Sprintf("only %s has it: %s", c.nameB, counted(len(b), "byte"))
	case len(b) == 0:
		return fmt.Sprintf("only %s has it: %s", c.nameA, counted(len(a), "byte"))
	case isCutOff(b, a):
		return fmt.Sprintf("%s is cut off after %d of %d bytes", c.nameB, len(b), len(a))
	case isCutOff(a, b):
		return fmt.Sprintf("%s is cut off after %d of %d bytes", c.nameA, len(a), len(b))
	case added == 0:
		return fmt.Sprintf("%s drops %s in %s", c.nameB, counted(removed, "byte"), places)
	case removed == 0:
		return fmt.Sprintf("%s adds %s in %s", c.nameB, counted(added, "byte"), places)
	}
	return fmt.Sprintf("%s of %s and %d of %s differ, in %s", counted(removed, "byte"), c.nameA, added, c.nameB, places)
}

func detailOf(edit align.Edit, a, b []byte) Detail {
	return Detail{
		Before: excerpt.Around(a, edit.FromA).Before,
		A:      string(a[edit.FromA:edit.ToA]),
		B:      string(b[edit.FromB:edit.ToB]),
		After:  excerpt.Shorten(a[edit.ToA:], contextBytes),
	}
}

// slideToBoundary moves a pure insertion or deletion back to the start of its chunk, where the text allows.
// A dropped " not" then shows as that, and not as "not ".
func slideToBoundary(edit align.Edit, a, b *stream.Text) align.Edit {
	var distance int
	switch {
	case edit.FromB == edit.ToB:
		distance = distanceToBoundary(a, edit.FromA, edit.ToA)
	case edit.FromA == edit.ToA:
		distance = distanceToBoundary(b, edit.FromB, edit.ToB)
	}
	if distance > min(edit.FromA, edit.FromB) {
		return edit
	}
	return align.Edit{
		FromA: edit.FromA - distance,
		ToA:   edit.ToA - distance,
		FromB: edit.FromB - distance,
		ToB:   edit.ToB - distance,
	}
}

// distanceToBoundary returns how far text[from:to] is from the start of its piece, or 0 if cutting it out there
// would leave another text.
func distanceToBoundary(text *stream.Text, from, to int) int {
	start := text.Holding(from).Start
	distance := from - start
	if bytes.Equal(text.Bytes()[start:from], text.Bytes()[to-distance:to]) {
		return distance
	}
	return 0
}

// placeOfText names the chunks that carry a part of a text, such as "a:27" or "b:#12-#14". It is "" for an empty part.
func (c *comparison) placeOfText(t *Track, text *stream.Text, from, to int) string {
	if from == to {
		return ""
	}
	first := t.placeOfPiece(text.Holding(from))
	last := t.placeOfPiece(text.Holding(to - 1))
	if first == last {
		return c.nameOf(t) + ":" + first
	}
	return c.nameOf(t) + ":" + first + "-" + last
}

func (t *Track) placeOfPiece(piece stream.Piece) string {
	return t.place(piece.Line, piece.EventIndex+1)
}
