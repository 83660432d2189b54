package align

import "unicode/utf8"

// An Edit is a place where two texts differ: a[FromA:ToA] stands where b[FromB:ToB] does.
type Edit struct {
	FromA, ToA, FromB, ToB int
}

// Edits returns the places where two texts differ, in order. No edit splits a character.
func Edits(a, b []byte) []Edit {
	var edits []Edit
	var doneA, doneB int
	addUpTo := func(endA, endB int) {
		if endA > doneA || endB > doneB {
			edits = append(edits, Edit{FromA: doneA, ToA: endA, FromB: doneB, ToB: endB})
		}
	}
	for _, run := range Runs(a, b) {
		run = wholeCharacters(run, a, b)
		if run.Length > 0 {
			addUpTo(run.A, run.B)
			doneA = run.A + run.Length
			doneB = run.B + run.Length
		}
	}
	addUpTo(len(a), len(b))
	return edits
}

// wholeCharacters shrinks a run until it begins and ends between characters.
func wholeCharacters(run Run, a, b []byte) Run {
	for run.Length > 0 && splitsCharacter(a, run.A) {
		run = Run{A: run.A + 1, B: run.B + 1, Length: run.Length - 1}
	}
	for run.Length > 0 && (splitsCharacter(a, run.A+run.Length) || splitsCharacter(b, run.B+run.Length)) {
		run.Length--
	}
	return run
}

func splitsCharacter(text []byte, offset int) bool {
	return offset < len(text) && !utf8.RuneStart(text[offset])
}
