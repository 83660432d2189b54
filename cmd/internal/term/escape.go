package term

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// This file is the one place that makes a stream's text safe to show.

// isControl reports whether a character can move the cursor, begin an escape sequence or reorder text.
func isControl(r rune) bool {
	return r < ' ' || 0x7f <= r && r <= 0x9f || 0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069 || r == 0xfeff
}

func escape(text string, keep string, spell func(rune) string) string {
	needs := func(r rune) bool { return isControl(r) && !strings.ContainsRune(keep, r) || r == utf8.RuneError }
	if !strings.ContainsFunc(text, needs) {
		return text
	}
	var safe strings.Builder
	for _, r := range text { // invalid bytes come as U+FFFD
		if r != utf8.RuneError && needs(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func asGo(r rune) string { return strings.Trim(fmt.Sprintf("%+q", r), "'") }

func asJSON(r rune) string { return fmt.Sprintf(`\u%04x`, r) }

// Line escapes text so that it stays on one line.
func Line(text string) string { return escape(text, "", asGo) }

// Block escapes text, but keeps its newlines and tabs.
func Block(text string) string { return escape(text, "\n\t", asGo) }

// Quoted escapes text as [Line] does, and puts it in quotes, which shows the spaces at its ends.
func Quoted(text string) string {
	quote := `"`
	if strings.Contains(text, quote) {
		quote = "'"
	}
	return quote + Line(text) + quote
}

// SafeJSON escapes the controls that JSON lets a string hold raw. The value stays the same.
func SafeJSON(text []byte) []byte { return []byte(escape(string(text), "\n\t\r", asJSON)) }
