package recording

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// A source says where the user's file has the values of a recording.
type source interface {
	// line returns the line on which a value begins.
	line(payload.Value) int
	// tracker returns a tracker of a string that the file spreads over several lines, and nil for any other value.
	tracker(payload.Value) *lineTracker
	// text returns the text of a string.
	text(payload.Value) []byte
}

// A jsonSource is a recording that is JSON in the file too.
type jsonSource struct {
	frame    *frame.Frame
	newlines []int // their offsets, once a line has been asked for
	indexed  bool
}

func newJSONSource(f *frame.Frame) *jsonSource { return &jsonSource{frame: f} }

func (s *jsonSource) line(v payload.Value) int {
	if !s.indexed && !s.frame.NoColumns {
		s.indexed = true
		offset := 0
		for line := range bytes.Lines(s.frame.Data) {
			offset += len(line)
			s.newlines = append(s.newlines, offset-1)
		}
	}
	before, _ := slices.BinarySearch(s.newlines, v.Offset())
	return s.frame.Line + before
}

func (s *jsonSource) tracker(payload.Value) *lineTracker { return nil }

func (s *jsonSource) text(v payload.Value) []byte { return v.Bytes() }

// A lineTracker follows a YAML string through the lines of its file. YAML folds lines and
// escapes quotes, but never touches a bracket, so brackets are what it counts.
type lineTracker struct {
	lines  [][]byte // of the file, from the one that holds the latest text's first bracket
	number int      // of lines[0]
	passed int      // brackets from the start of lines[0] that belong to earlier texts
	onLine int      // brackets in lines[0]
}

func newLineTracker(lines [][]byte, number int) *lineTracker {
	return &lineTracker{lines: lines, number: number, onLine: openingBrackets(lines[0])}
}

// lineOf takes the next line of the string's value, and returns the line of the file on which its payload begins.
func (f *lineTracker) lineOf(text []byte) int {
	brackets := openingBrackets(text)
	if brackets == 0 {
		return f.number
	}
	for f.passed >= f.onLine && len(f.lines) > 1 {
		f.passed -= f.onLine
		f.lines = f.lines[1:]
		f.number++
		f.onLine = openingBrackets(f.lines[0])
	}
	f.passed += brackets
	return f.number
}

func openingBrackets(text []byte) int {
	return bytes.Count(text, []byte{'{'}) + bytes.Count(text, []byte{'['})
}
