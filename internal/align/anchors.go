package align

import (
	"encoding/binary"
	"iter"
	"sort"
)

const (
	anchorBytes = 16
	// One window in minSampling is tried as an anchor, and fewer in a text that would give more than maxWindows.
	// Windows are chosen by their content, so both texts choose the same ones.
	minSampling = 4
	maxWindows  = 1 << 15
)

// An anchor is a window that occurs once in each text, at offsets a and b.
type anchor struct {
	a, b int
}

// occurrences says how often a window occurs in each text, counted up to 2, and where it last does in the second.
type occurrences struct {
	inA, inB uint8
	offsetB  uint32
}

// findAnchors returns the anchors in the order of a.
func findAnchors(a, b []byte) []anchor {
	sampling := max(minSampling, len(a)/maxWindows)
	windows := make(map[uint64]occurrences, len(a)/sampling)
	for _, hash := range sampleWindows(a, sampling) {
		window := windows[hash]
		window.inA = min(2, window.inA+1)
		windows[hash] = window
	}
	for offset, hash := range sampleWindows(b, sampling) {
		window := windows[hash]
		if window.inA == 1 {
			window.inB = min(2, window.inB+1)
			window.offsetB = uint32(offset)
			windows[hash] = window
		}
	}
	var anchors []anchor
	for offset, hash := range sampleWindows(a, sampling) {
		if window := windows[hash]; window.inB == 1 {
			anchors = append(anchors, anchor{a: offset, b: int(window.offsetB)})
		}
	}
	return anchors
}

// sampleWindows yields the offset and the hash of about one window in every so many.
// Two windows with one hash only cost a wasted anchor, because the matcher compares the bytes.
func sampleWindows(text []byte, sampling int) iter.Seq2[int, uint64] {
	threshold := ^uint64(0) / uint64(sampling)
	return func(yield func(int, uint64) bool) {
		for offset := 0; offset+anchorBytes <= len(text); offset++ {
			hash := binary.LittleEndian.Uint64(text[offset:]) * 0x9e3779b97f4a7c15
			hash ^= (hash >> 29) ^ binary.LittleEndian.Uint64(text[offset+8:])
			hash *= 0xbf58476d1ce4e5b9
			if hash <= threshold && !yield(offset, hash) {
				return
			}
		}
	}
}

// longestInOrder returns the longest subsequence of anchors whose offsets in b increase, by patience sorting.
func longestInOrder(anchors []anchor) []anchor {
	if len(anchors) == 0 {
		return nil
	}
	var ends []int // ends[n] is the anchor that ends the best subsequence of length n+1
	previous := make([]int, len(anchors))
	for i, each := range anchors {
		length := sort.Search(len(ends), func(n int) bool { return anchors[ends[n]].b >= each.b })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	longest := make([]anchor, len(ends))
	i := ends[len(ends)-1]
	for n := len(longest) - 1; n >= 0; n-- {
		longest[n] = anchors[i]
		i = previous[i]
	}
	return longest
}
