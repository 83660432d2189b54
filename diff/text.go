package diff

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

const contextBytes = 24

func (c *comparison) compareText(field string, a, b *stream.Text) {
	textA, textB := a.Bytes(), b.Bytes()
	if c.outputBytes += len(textA) + len(textB); bytes.Equal(textA, textB) {
		return
	}
	d := Difference{Field: field, A: payload.Quote(textA), B: payload.Quote(textB)}
	lost, gained := 0, 0
	for _, e := range Edits(textA, textB) {
		e = onBoundary(e, a, b)
		lost, gained = lost+e.ToA-e.FromA, gained+e.ToB-e.FromB
		where := strings.TrimSpace(linesOf("a", a, e.FromA, e.ToA) + " " + linesOf("b", b, e.FromB, e.ToB))
		d.Details = append(d.Details, Detail{Where: where, A: string(textA[e.FromA:e.ToA]), B: string(textB[e.FromB:e.ToB]),
			Before: excerpt.Around(textA, e.FromA).Before, After: excerpt.Shorten(textA[e.ToA:], contextBytes)})
	}
	switch places := counted(len(d.Details), "place"); {
	case len(textA) == 0:
		d.Summary = "only b has it: " + counted(len(textB), "byte")
	case len(textB) == 0:
		d.Summary = "only a has it: " + counted(len(textA), "byte")
	case bytes.HasPrefix(textA, textB):
		d.Summary, lost = fmt.Sprintf("b is cut off after %d of %d bytes", len(textB), len(textA)), 0
	case bytes.HasPrefix(textB, textA):
		d.Summary, gained = fmt.Sprintf("a is cut off after %d of %d bytes", len(textA), len(textB)), 0
	case gained == 0:
		d.Summary = "b drops " + counted(lost, "byte") + " in " + places
	case lost == 0:
		d.Summary = "b adds " + counted(gained, "byte") + " in " + places
	default:
		d.Summary = fmt.Sprintf("%s of a and %d of b differ, in %s", counted(lost, "byte"), gained, places)
	}
	c.editedBytes += lost + gained
	c.add(d)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// onBoundary slides a pure insertion or deletion back to the start of a chunk, where the text allows.
func onBoundary(e Edit, a, b *stream.Text) Edit {
	t, from, to := a, e.FromA, e.ToA
	if from == to {
		t, from, to = b, e.FromB, e.ToB
	} else if e.FromB != e.ToB {
		return e
	}
	start := t.Holding(from).Start
	if n := from - start; n <= min(e.FromA, e.FromB) && bytes.Equal(t.Bytes()[start:from], t.Bytes()[to-n:to]) {
		return Edit{e.FromA - n, e.ToA - n, e.FromB - n, e.ToB - n}
	}
	return e
}

func linesOf(side string, t *stream.Text, from, to int) string {
	if from == to {
		return ""
	}
	first, last := t.Locate(from).Line, t.Locate(to-1).Line
	if first == last {
		return fmt.Sprintf("%s:%d", side, first)
	}
	return fmt.Sprintf("%s:%d-%d", side, first, last)
}
