package term

import (
	"strings"
	"unicode"
)

// leftToRightMark is invisible, and ends a run of right-to-left text.
const leftToRightMark = "\u200e"

func isRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// HasRightToLeft reports whether text has a letter that is written from right to left.
func HasRightToLeft(text string) bool { return strings.ContainsFunc(text, isRightToLeft) }

// Isolate keeps a right-to-left value from changing places with what follows it on its line.
// Only a terminal gets the mark that does so: in a pipe the text stays exact.
func (d Display) Isolate(text string) string {
	if d.Terminal && HasRightToLeft(text) {
		return text + leftToRightMark
	}
	return text
}

// IsolateStrings isolates each quoted string in a text. A terminal that
// reorders text would otherwise show the items of a Hebrew array swapped.
func (d Display) IsolateStrings(text string) string {
	if !d.Terminal || !HasRightToLeft(text) {
		return text
	}
	var isolated strings.Builder
	for upToQuote := range strings.SplitAfterSeq(text, `"`) {
		isolated.WriteString(d.Isolate(upToQuote))
	}
	return isolated.String()
}
