package log

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
)

// A ContainerLine is a line in the CRI format, "TIME stdout F text", in which P for F marks a line that goes on.
type ContainerLine struct {
	Time, Output, Text []byte
	IsPartial          bool
}

// MatchContainerLine splits a line that is in the CRI format.
func MatchContainerLine(line []byte) (ContainerLine, bool) {
	const maxTimeBytes = 40
	space := bytes.IndexByte(line[:min(len(line), maxTimeBytes)], ' ')
	rest := line[space+1:]
	namesOutput := frame.HasPrefix(rest, "stdout ") || frame.HasPrefix(rest, "stderr ")
	if space < 0 || !chunk.IsDigit(line[0]) || !namesOutput {
		return ContainerLine{}, false
	}
	output, rest, _ := bytes.Cut(rest, []byte{' '})
	tag, text, _ := bytes.Cut(rest, []byte{' '})
	found := ContainerLine{Time: line[:space], Output: output, Text: text, IsPartial: string(tag) == "P"}
	return found, found.IsPartial || string(tag) == "F"
}
