package input

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
)

// marksGap reports whether a line says that others were left out, by a person who shortened a paste or by a logger.
func marksGap(line []byte) bool {
	const longestMark = 160
	if len(line) > longestMark {
		return false
	}
	has := func(words string) bool { return bytes.Contains(line, []byte(words)) }
	text := bytes.TrimLeft(line, " \t>#/*[(<")
	for _, ellipsis := range [...]string{"...", "…", "⋮", ". . ."} {
		rest, found := bytes.CutPrefix(text, []byte(ellipsis))
		rest = bytes.TrimLeft(rest, ".…")
		if found && (len(rest) == 0 || rest[0] < 'A' || rest[0] > 'Z') { // A test runner prints "...F".
			return true
		}
	}
	isAside := len(text) < len(bytes.TrimLeft(line, " \t>")) && !has(":")
	if isAside && slices.ContainsFunc([]string{"omitted", "truncated", "snip", "more chunks", "more lines"}, has) {
		return true
	}
	return has("last message repeated ") // as syslog writes in place of a true repeat
}

// newGap returns the fragment for such a line. It is a fault only if a stream goes on after it.
func newGap(l *frame.Line) *fragment {
	message := "part of the stream was left out, where it says " + excerpt.Quote(bytes.TrimSpace(l.Text))
	return &fragment{fault: frame.Shortened.At(l.Position, message), isGap: true}
}
