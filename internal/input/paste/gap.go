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
// an ellipsis alone at the margin, or speaks of chunks that are missing.
func MarksGap(line []byte, followsChunk bool) bool {
	const maxMarkBytes, maxDots = 160, 6 // More dots than that show progress.
	if len(line) > maxMarkBytes {
		return false
	}
	has := func(words string) bool { return bytes.Contains(line, []byte(words)) }
	text := bytes.TrimLeft(line, " \t>#/*[(<")
	rest := bytes.TrimLeft(text, ".…⋮ ")
	mark := text[:len(text)-len(rest)]
	dots := bytes.Count(mark, []byte("."))
	isEllipsis := (3 <= dots && dots <= maxDots) || bytes.ContainsAny(mark, "…⋮")
	isAside := len(text) < len(bytes.TrimLeft(line, " \t>")) && !has(":")
	saysOmitted := slices.ContainsFunc([]string{"omitted", "truncated", "snip", "more chunks", "more lines"}, has)
	if !followsChunk {
		isAlone := isEllipsis && line[0] > ' ' && !has("  ") && len(bytes.Trim(rest, "])>")) == 0
		return isAlone || ((isEllipsis || isAside) && has("chunks") && (saysOmitted || has("chunks ...")))
	}

	isTestProgress := len(rest) > 0 && 'A' <= rest[0] && rest[0] <= 'Z' && !bytes.HasSuffix(mark, []byte(" ")) // ...F
	isProgress := isTestProgress || frame.HasPrefix(rest, "done") || has("%")
	return (isEllipsis && !isProgress) || (isAside && saysOmitted) || has("last message repeated ")
}

// Gap returns the finding for a line that marks a gap.
func Gap(l *frame.Line) stream.Finding {
	message := "part of the stream was left out, where it says " + excerpt.Quote(bytes.TrimSpace(l.Text))
	return frame.Shortened.At(l.Position, message)
}
