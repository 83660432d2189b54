package diff

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
)

// Markers stand for what is not text when chunks are joined. No UTF-8 text holds these bytes.
const (
	callMarker = 0xfe
	separator  = 0xff
)

// deinterleave returns a track's chunks with interleaved choices and calls taken one after another,
// because two servers need not interleave them alike.
func deinterleave(t *Track) []*Chunk {
	chunks := slices.Clone(t.Chunks)
	if len(t.Choices) > 1 {
		slices.SortStableFunc(chunks, func(x, y *Chunk) int { return cmp.Compare(choiceOf(x), choiceOf(y)) })
	}
	for rest := chunks; len(rest) > 0; {
		calls := 0
		for calls < len(rest) && rest[calls].Phase() == stream.CallOpen && choiceOf(rest[calls]) == choiceOf(rest[0]) {
			calls++
		}
		slices.SortStableFunc(rest[:calls], func(x, y *Chunk) int { return cmp.Compare(callOf(x), callOf(y)) })
		rest = rest[max(1, calls):]
	}
	return chunks
}

// choiceOf returns the index of a chunk's choice. A chunk that belongs to none gets the highest, to sort last.
func choiceOf(c *Chunk) int {
	phase := c.Phase()
	if phase == stream.Role || phase == stream.Finish || phase.IsOutput() {
		return c.Deltas[0].Choice
	}
	return math.MaxInt
}

// callOf returns the first call that a chunk adds to. There must be one.
func callOf(c *Chunk) int {
	i := slices.IndexFunc(c.Deltas, func(d Delta) bool { return d.Kind.IsCall() })
	return c.Deltas[i].Call
}

// joinChunks makes one text of some chunks, to be aligned. It also returns where each begins and the last ends.
func joinChunks(chunks []*Chunk) (text []byte, boundaries []int) {
	text = make([]byte, 0, sizeHint(chunks))
	boundaries = make([]int, 0, len(chunks)+1)
	for _, c := range chunks {
		start := len(text)
		boundaries = append(boundaries, start)
		if c.Opaque {
			text = append(text, c.event.payload()...)
		}
		for _, delta := range c.Deltas {
			switch {
			case isText(delta.Kind):
				text = append(text, delta.Text...)
			case delta.Kind == stream.CallOpen:
				text = append(text, callMarker)
				text = append(text, delta.Text...)
			case delta.Kind == stream.Other:
				text = binary.LittleEndian.AppendUint64(text, uint64(delta.digest)<<8|separator)
			case !isRunningUsage(c, delta):
				// The marker is long enough for the sides to get back in step at it.
				for range align.MinRun / 2 {
					text = append(text, separator, byte(delta.Kind))
				}
			}
		}
		if len(text) == start {
			text = append(text, separator)
		}
	}
	return text, append(boundaries, len(text))
}

// sizeHint returns about how many bytes some chunks make when joined. Growing a buffer of megabytes step by step would
// leave several times its size as garbage.
func sizeHint(chunks []*Chunk) int {
	size := 0
	for _, c := range chunks {
		for _, delta := range c.Deltas {
			size += len(delta.Text)
		}
	}
	const markerBytes = 64
	return size + size/16 + markerBytes
}

// isRunningUsage reports whether a delta is a count so far, which depends on where the chunks are cut.
func isRunningUsage(c *Chunk, delta Delta) bool {
	if delta.Kind != stream.UsageReport {
		return false
	}
	phase := c.Phase()
	return phase == stream.Role || phase.IsOutput()
}

// outputOf returns what some chunks carry, in a form that does not depend on where they are cut.
func outputOf(chunks ...*Chunk) []byte {
	output := make([]byte, 0, sizeHint(chunks))
	var last Delta
	for _, c := range chunks {
		if c.Opaque {
			output = append(output, separator)
			output = append(output, c.event.bytes()...)
			last = Delta{}
		}
		for _, delta := range c.Deltas {
			isEmptyText := isText(delta.Kind) && delta.Text == ""
			if isEmptyText || isRunningUsage(c, delta) {
				continue
			}
			if !continuesText(last, delta) {
				output = append(output, separator, byte(delta.Kind))
				output = binary.AppendVarint(output, int64(delta.Choice))
			}
			output = append(output, delta.Text...)
			if delta.Kind == stream.Other {
				output = binary.LittleEndian.AppendUint32(output, delta.digest)
			}
			last = delta
		}
	}
	return output
}

func continuesText(last, next Delta) bool {
	return isText(next.Kind) && next.Kind == last.Kind && next.Choice == last.Choice && next.Call == last.Call
}

// alike reports whether two chunks carry the same. It avoids building their output where it can.
func alike(x, y *Chunk) bool {
	switch {
	case x.Phase() != y.Phase(), x.Opaque != y.Opaque:
		return false
	case x.Opaque:
		return sameBytes(x, y)
	case slices.Equal(x.Deltas, y.Deltas):
		return true
	case len(x.Deltas) == 1 && len(y.Deltas) == 1 && x.Deltas[0].Text != y.Deltas[0].Text:
		return false
	}
	return bytes.Equal(outputOf(x), outputOf(y))
}

func sameBytes(x, y *Chunk) bool {
	return bytes.Equal(x.event.bytes(), y.event.bytes())
}

// samePayloads reports whether two lists of chunks have the same bytes. Blocks that are equal need no decompressing.
func samePayloads(a, b []*Chunk) bool {
	var compared [2]*block
	areEqual := false
	return slices.EqualFunc(a, b, func(x, y *Chunk) bool {
		blocks := [2]*block{x.event.block, y.event.block}
		if blocks[0] == nil || blocks[1] == nil || x.event.start != y.event.start || x.event.end != y.event.end {
			return sameBytes(x, y)
		}
		if blocks != compared {
			compared = blocks
			areEqual = bytes.Equal(blocks[0].compressed, blocks[1].compressed)
		}
		return areEqual || sameBytes(x, y)
	})
}
