package paste

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
)

// MarksGap reports whether a line says that chunks were left out, by a person or by a logger.
//
// Stack traces and tables are shortened with such marks too. So a mark must directly follow a chunk, unless it is
// an ellipsis alone at the margin, or speaks of chunks.
func MarksGap(line []byte, followsChunk bool) bool {
	const maxMarkBytes = 160
	if len(line) > maxMarkBytes {
		return false
	}
	has := func(words string) bool { return bytes.Contains(line, []byte(words)) }
	text := bytes.TrimLeft(line, " \t>#/*[(<")
	rest := bytes.TrimLeft(text, ".…⋮ ")
	dots := text[:len(text)-len(rest)]
	isEllipsis := bytes.Count(dots, []byte(".")) >= 3 || bytes.ContainsAny(dots, "…⋮")
	isAside := len(text) < len(bytes.TrimLeft(line, " \t>")) && !has(":")
	isAlone := isEllipsis && line[0] > ' ' && !has("  ") && len(bytes.Trim(rest, "])>")) == 0
	if !followsChunk && !isAlone && !has("chunks") {
		return false
	}

	isTestProgress := len(rest) > 0 && 'A' <= rest[0] && rest[0] <= 'Z' && !bytes.HasSuffix(dots, []byte(" ")) // ...F
	saysOmitted := slices.ContainsFunc([]string{"omitted", "truncated", "snip", "more chunks", "more lines"}, has)
	isSyslogRepeat := has("last message repeated ")
	return (isEllipsis && !isTestProgress) || (isAside && saysOmitted) || isSyslogRepeat
}

// Gap returns the finding for a line that marks a gap.
func Gap(l *frame.Line) stream.Finding {
	message := "part of the stream was left out, where it says " + excerpt.Quote(bytes.TrimSpace(l.Text))
	return frame.Shortened.At(l.Position, message)
}
