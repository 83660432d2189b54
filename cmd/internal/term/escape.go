package term

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// This file is the one place that spells out the control characters of a stream's text.

// isControl reports whether a character can move the cursor, begin an escape sequence or reorder text.
func isControl(r rune) bool {
	switch {
	case r < ' ', r >= 0x7f && r <= 0x9f: // C0, DEL and C1
		return true
	case r >= 0x2028 && r <= 0x202e: // line separators, and bidirectional embeddings and overrides
		return true
	case r >= 0x2066 && r <= 0x2069: // bidirectional isolates
		return true
	case r == 0x200e, r == 0x200f, r == 0x061c: // marks of direction, which turn "10 - 20" into "20 - 10"
		return true
	default:
		return r == 0xfeff // the byte order mark
	}
}

// escape spells out each control character but those to keep. Invalid bytes become U+FFFD.
func escape(text, keep string, spell func(rune) string) string {
	if isPrintableASCII(text) {
		return text
	}
	needsSpelling := func(r rune) bool { return isControl(r) && !strings.ContainsRune(keep, r) }
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needsSpelling) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if needsSpelling(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func asGo(r rune) string { return strings.Trim(fmt.Sprintf("%+q", r), "'") }

func asJSON(r rune) string { return fmt.Sprintf(`\u%04x`, r) }

// Line escapes text so that it stays on one line.
func Line(text string) string { return escape(text, "", asGo) }

// Block escapes text, but keeps its newlines and tabs.
func Block(text string) string { return escape(text, "\n\t", asGo) }
