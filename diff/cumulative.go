package diff

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A textKey names one of a stream's texts: the content, reasoning or refusal of a choice, or the arguments of a call.
type textKey struct {
	kind         stream.DeltaKind
	choice, call int
}

// A cumulativeText watches for a text whose every piece repeats the one before, as in a cumulative stream. Keeping such
// pieces whole would take memory quadratic in the answer, so their deltas hold only what is new.
type cumulativeText struct {
	last       []byte   // the latest piece
	shortened  []*Delta // the deltas that hold only what they add to the piece before
	isOrdinary bool     // some piece did not repeat the one before
}

func (g *cumulativeText) add(kept *Delta, piece []byte) {
	if !g.isOrdinary && !bytes.HasPrefix(piece, g.last) {
		g.restore()
	}
	if g.isOrdinary {
		kept.Text = string(piece)
		return
	}
	added := piece[len(g.last):]
	kept.Text = string(added)
	g.last = append(g.last, added...)
	g.shortened = append(g.shortened, kept)
}

// restore gives the shortened deltas their whole text back, as they repeated each other only by chance.
func (g *cumulativeText) restore() {
	whole := string(g.last)
	length := 0
	for _, delta := range g.shortened {
		length += len(delta.Text)
		delta.Text = whole[:length]
	}
	*g = cumulativeText{isOrdinary: true}
}

// rebuiltText returns a text as the final stream has it, or nil if it has not.
func (r *recording) rebuiltText(key textKey) []byte {
	if key.kind == stream.CallFragment {
		if call := r.calls[callKey{choice: key.choice, arrival: key.call}]; call != nil {
			return call.Arguments.Bytes()
		}
		return nil
	}
	choices := r.track.Choices
	i, found := slices.BinarySearchFunc(choices, key.choice, func(c *stream.Choice, index int) int {
		return cmp.Compare(c.Index, index)
	})
	switch {
	case !found:
		return nil
	case key.kind == stream.Reasoning:
		return choices[i].Reasoning.Bytes()
	case key.kind == stream.Refusal:
		return choices[i].Refusal.Bytes()
	}
	return choices[i].Content.Bytes()
}
