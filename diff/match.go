package diff

import (
	"encoding/binary"
	"sort"
	"unicode/utf8"
)

// This file aligns two byte strings. It anchors on windows that are unique to
// both, keeps the longest run of anchors that is in order on both, and between
// anchors gets back in step at the nearest shared bytes. The result is not
// minimal, but it takes near linear time however many differences there are.

const (
	anchorBytes = 16
	resyncBytes = 8
	// One window in this many is tried as an anchor. They are chosen by content, so both sides choose the same.
	anchorSampling = 4
)

// A run is bytes that are equal on both sides.
type run struct{ a, b, length int }

type matcher struct {
	a, b []byte
	runs []run
}

func match(a, b []byte) []run {
	m := matcher{a: a, b: b}
	i := m.extend(0, 0, len(a), len(b))
	j := i
	if i < len(a) && j < len(b) {
		for _, anchor := range inOrder(anchors(a[i:], b[j:], i)) {
			if anchor.a >= i && anchor.b >= j {
				m.gap(i, j, anchor.a, anchor.b)
				n := m.extend(anchor.a, anchor.b, len(a), len(b))
				i, j = anchor.a+n, anchor.b+n
			}
		}
		m.gap(i, j, len(a), len(b))
	}
	return m.runs
}

// extend records the run that begins at i and j, and returns its length.
func (m *matcher) extend(i, j, endA, endB int) int {
	n := 0
	for i+n < endA && j+n < endB && m.a[i+n] == m.b[j+n] {
		n++
	}
	if last := len(m.runs) - 1; last >= 0 && m.runs[last].a+m.runs[last].length == i && m.runs[last].b+m.runs[last].length == j {
		m.runs[last].length += n
	} else if n > 0 {
		m.runs = append(m.runs, run{i, j, n})
	}
	return n
}

func (m *matcher) gap(i, j, endA, endB int) {
	tail := 0
	for endA-tail > i && endB-tail > j && m.a[endA-tail-1] == m.b[endB-tail-1] {
		tail++
	}
	for {
		skipA, skipB, found := resync(m.a[i:endA-tail], m.b[j:endB-tail])
		if !found {
			break
		}
		n := m.extend(i+skipA, j+skipB, endA-tail, endB-tail)
		i, j = i+skipA+n, j+skipB+n
	}
	m.extend(endA-tail, endB-tail, endA, endB)
}

// resync finds the nearest place where both sides go on alike. Its cost is the distance that it skips.
func resync(a, b []byte) (skipA, skipB int, found bool) {
	if len(a) < resyncBytes || len(b) < resyncBytes {
		return 0, 0, false
	}
	sides, seen := [2][]byte{a, b}, [2]map[uint64]int{{}, {}}
	for d := 0; d+resyncBytes <= max(len(a), len(b)); d++ {
		for side, text := range sides {
			if d+resyncBytes > len(text) {
				continue
			}
			window := binary.LittleEndian.Uint64(text[d:])
			if other, ok := seen[1-side][window]; ok && side == 0 {
				return d, other, true
			} else if ok {
				return other, d, true
			}
			if _, ok := seen[side][window]; !ok {
				seen[side][window] = d
			}
		}
	}
	return 0, 0, false
}

// anchors returns the windows that occur once on each side, in the order of a.
func anchors(a, b []byte, offset int) []run {
	const absent, repeated = 0, -1
	places := make(map[uint64][2]int32, len(a)/anchorSampling) // one more than the offset on each side
	eachWindow := func(text []byte, visit func(at int, hash uint64)) {
		for at := 0; at+anchorBytes <= len(text); at++ {
			hash := binary.LittleEndian.Uint64(text[at:]) * 0x9e3779b97f4a7c15
			hash = (hash ^ hash>>29 ^ binary.LittleEndian.Uint64(text[at+8:])) * 0xbf58476d1ce4e5b9
			if hash>>40%anchorSampling == 0 {
				visit(at, hash)
			}
		}
	}
	for side, text := range [2][]byte{a, b} {
		eachWindow(text, func(at int, hash uint64) {
			place := places[hash]
			if place[side] == absent {
				place[side] = int32(at + 1)
			} else {
				place[side] = repeated
			}
			places[hash] = place
		})
	}
	var found []run
	eachWindow(a, func(at int, hash uint64) {
		if place := places[hash]; place[0] > 0 && place[1] > 0 {
			found = append(found, run{a: at + offset, b: int(place[1]) - 1 + offset})
		}
	})
	return found
}

// inOrder returns the longest subsequence whose places in b increase.
func inOrder(anchors []run) []run {
	var ends []int // of the best subsequence of each length
	before := make([]int, len(anchors))
	for i, anchor := range anchors {
		length := sort.Search(len(ends), func(n int) bool { return anchors[ends[n]].b >= anchor.b })
		if length > 0 {
			before[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	kept := make([]run, len(ends))
	for n, i := len(ends)-1, 0; n >= 0; n, i = n-1, before[i] {
		if n == len(ends)-1 {
			i = ends[n]
		}
		kept[n] = anchors[i]
	}
	return kept
}

// An Edit is a place where two texts differ: A[FromA:ToA] stands where B[FromB:ToB] does.
type Edit struct{ FromA, ToA, FromB, ToB int }

// Edits returns where two texts differ, in order. No edit splits a character.
func Edits(a, b []byte) []Edit {
	var edits []Edit
	i, j := 0, 0
	for _, r := range append(match(a, b), run{a: len(a), b: len(b)}) {
		last := r.length == 0
		for r.length > 0 && !(utf8.RuneStart(a[r.a])) {
			r = run{r.a + 1, r.b + 1, r.length - 1}
		}
		for r.length > 0 && (r.a+r.length < len(a) && !utf8.RuneStart(a[r.a+r.length]) || r.b+r.length < len(b) && !utf8.RuneStart(b[r.b+r.length])) {
			r.length--
		}
		if r.length == 0 && !last {
			continue
		}
		if r.a > i || r.b > j {
			edits = append(edits, Edit{i, r.a, j, r.b})
		}
		i, j = r.a+r.length, r.b+r.length
	}
	return edits
}
