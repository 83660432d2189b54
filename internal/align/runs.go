// Package align finds what two texts, or two lists of tool calls, have in common.
//
// To align texts it anchors on windows of bytes that occur once in each, and keeps the longest series of anchors
// that is in the same order in both. Between anchors it gets back in step at the nearest shared bytes. The result is
// not minimal, but it takes near linear time however many differences there are.
package align

import "encoding/binary"

// MinRun is the number of equal bytes at which two texts are taken to be in step again.
const MinRun = 8

// A Run is Length bytes that are equal in both texts, from offset A in one and offset B in the other.
type Run struct {
	A, B, Length int
}

// Runs returns the stretches that two texts share, in order.
func Runs(a, b []byte) []Run {
	m := matcher{a: a, b: b}
	m.extend(len(a), len(b))
	prefix := m.doneA
	if prefix == len(a) || prefix == len(b) {
		return m.runs
	}
	for _, anchor := range longestInOrder(findAnchors(a[prefix:], b[prefix:])) {
		startA := prefix + anchor.a
		startB := prefix + anchor.b
		if startA >= m.doneA && startB >= m.doneB {
			m.matchUpTo(startA, startB)
			m.extend(len(a), len(b))
		}
	}
	m.matchUpTo(len(a), len(b))
	return m.runs
}

// SharedBytes returns how many bytes two texts have in common.
func SharedBytes(a, b []byte) int {
	shared := 0
	for _, run := range Runs(a, b) {
		shared += run.Length
	}
	return shared
}

// A matcher walks two texts from their start, and collects the runs.
type matcher struct {
	a, b         []byte
	doneA, doneB int
	runs         []Run
}

// extend takes the bytes that are equal from the current place on, as far as the given ends.
func (m *matcher) extend(endA, endB int) {
	a := m.a[m.doneA:endA]
	b := m.b[m.doneB:endB]
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	switch {
	case length == 0:
	case m.atEndOfRun():
		m.runs[len(m.runs)-1].Length += length
	default:
		m.runs = append(m.runs, Run{A: m.doneA, B: m.doneB, Length: length})
	}
	m.doneA += length
	m.doneB += length
}

func (m *matcher) atEndOfRun() bool {
	if len(m.runs) == 0 {
		return false
	}
	last := m.runs[len(m.runs)-1]
	return last.A+last.Length == m.doneA && last.B+last.Length == m.doneB
}

// matchUpTo aligns a stretch that holds no anchor, and moves to its end.
func (m *matcher) matchUpTo(endA, endB int) {
	suffixA := endA
	suffixB := endB
	for suffixA > m.doneA && suffixB > m.doneB && m.a[suffixA-1] == m.b[suffixB-1] {
		suffixA--
		suffixB--
	}
	for {
		skipA, skipB, found := resync(m.a[m.doneA:suffixA], m.b[m.doneB:suffixB])
		if !found {
			break
		}
		m.doneA += skipA
		m.doneB += skipB
		m.extend(suffixA, suffixB)
	}
	m.doneA = suffixA
	m.doneB = suffixB
	m.extend(endA, endB)
}

// resync finds the nearest place where both texts go on alike. Its cost is the distance that it skips.
func resync(a, b []byte) (skipA, skipB int, found bool) {
	if len(a) < MinRun || len(b) < MinRun {
		return 0, 0, false
	}
	seenA := firstOffsets{}
	seenB := firstOffsets{}
	for offset := 0; offset+MinRun <= max(len(a), len(b)); offset++ {
		if offset+MinRun <= len(a) {
			window := binary.LittleEndian.Uint64(a[offset:])
			if inB, shared := seenB[window]; shared {
				return offset, inB, true
			}
			seenA.add(window, offset)
		}
		if offset+MinRun <= len(b) {
			window := binary.LittleEndian.Uint64(b[offset:])
			if inA, shared := seenA[window]; shared {
				return inA, offset, true
			}
			seenB.add(window, offset)
		}
	}
	return 0, 0, false
}

// firstOffsets says where each window of [MinRun] bytes was first seen.
type firstOffsets map[uint64]int

func (seen firstOffsets) add(window uint64, offset int) {
	if _, known := seen[window]; !known {
		seen[window] = offset
	}
}
