package frame

import (
	"bytes"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
)

// A Line is one line of some text. Whoever receives it may change it, but not keep it.
type Line struct {
	stream.Position
	Range     stream.Range // of the whole line, with its end
	Text      []byte
	End       string // "\n", "\r\n", "\r", or "" where the text just stops
	At        time.Duration
	Skipped   int  // how many bytes have been dropped from the start of Text
	NoColumns bool // the text was unwrapped, so offsets in it are not columns of the file
	TooLong   bool // Text is only the start of a line past the limit
}

// Skip drops the first n bytes.
func (l *Line) Skip(n int) {
	l.Text = l.Text[n:]
	l.Skipped += n
	if !l.NoColumns {
		l.Column += n
	}
}

// Replace gives the line another text, in which offsets are no longer columns of the file.
func (l *Line) Replace(text []byte) {
	l.Text = text
	l.NoColumns = true
}

// skipField drops the n bytes of a field's name and colon, and the one space that may follow them.
func (l *Line) skipField(n int) {
	if len(l.Text) > n && l.Text[n] == ' ' {
		n++
	}
	l.Skip(n)
}

// Origin returns the line's place and time, for text that is unwrapped from it.
func (l *Line) Origin() Origin {
	return Origin{Position: l.Position, Range: l.Range, At: l.At}
}

// An Origin says where and when some bytes were found.
type Origin struct {
	// Position is zero if the bytes are the user's file itself, whose lines are then counted.
	stream.Position
	// Range is that of the line that held the bytes. It is zero for a file or a body, whose bytes are then counted.
	Range stream.Range
	At    time.Duration
	// SpansLines says that the line ends in the bytes are the file's own, as those in a cell of CSV are.
	SpansLines bool
}

// Held is a run of lines that a form holds until it is known whether they are of that form.
type Held struct {
	FirstLine int
	Count     int
	Text      []byte // each line with an LF after it
}

// Add appends a line.
func (h *Held) Add(l *Line) {
	if h.Count == 0 {
		h.FirstLine = l.Line
	}
	h.Count++
	h.Text = appendDoubling(h.Text, l.Text)
	h.Text = append(h.Text, '\n')
}

// Replay emits the lines again, but for the first few.
func (h *Held) Replay(skip int, emit func(*Line)) {
	number := h.FirstLine
	for text := range bytes.Lines(h.Text) {
		if number >= h.FirstLine+skip {
			emit(&Line{Position: stream.Position{Line: number, Column: 1}, Text: text[:len(text)-1], End: "\n"})
		}
		number++
	}
}

// keptOfLongLine is enough of a line past the limit to tell which stream it is from.
const keptOfLongLine = 1024

// A Splitter cuts bytes into lines at CRLF, LF or CR, however they are split into writes.
type Splitter struct {
	Emit func(*Line)
	// EmitBlock, if set, is first offered a line that a blank one follows, as most lines of SSE are. The line's range
	// then covers both. It reports whether it took them, and if it did not, it must leave the line as it was.
	EmitBlock func(*Line) bool

	line    Line
	partial []byte // the start of a line that has not ended
	inLine  bool
	heldCR  bool // the next byte decides between CR and CRLF
	sawLF   bool

	linesEnded int
	bytesTaken int64
	countRange bool // the line's range is counted here, and not taken from its origin
}

// Write adds bytes. A line has the position of its first byte and the time of its last.
func (s *Splitter) Write(p []byte, from Origin) {
	if s.heldCR && len(p) > 0 {
		if p[0] == '\n' {
			p = p[1:]
			s.finish(nil, "\r\n")
		} else {
			s.finish(nil, "\r")
		}
	}
	hasCR := bytes.IndexByte(p, '\r') >= 0
	for len(p) > 0 {
		lf := 0
		if p[0] != '\n' { // Every other line is blank, and needs no search.
			lf = bytes.IndexByte(p, '\n')
		}
		text := p
		p = nil
		if lf >= 0 {
			p = text[lf+1:]
			text = text[:lf]
		}
		endsInCR := false
		if hasCR {
			text, endsInCR = s.splitAtCR(text, &from)
		}

		s.begin(&from)
		if from.SpansLines {
			from.Line++
		}
		if lf < 0 {
			s.hold(text)
			s.heldCR = endsInCR
			return
		}
		end := "\n"
		blankFollows := HasPrefix(p, "\n")
		if endsInCR {
			end = "\r\n"
			blankFollows = HasPrefix(p, "\r\n")
		}
		s.complete(text, end)
		wasTaken := blankFollows && s.offerBlock()
		if !wasTaken {
			s.Emit(&s.line)
			continue
		}
		p = p[len(end):]
	}
}

// offerBlock offers the complete line together with the blank one after it, and reports whether they were taken.
func (s *Splitter) offerBlock() bool {
	if s.EmitBlock == nil || !s.countRange {
		return false
	}
	blank := int64(len(s.line.End))
	s.line.Range.End += blank
	if !s.EmitBlock(&s.line) {
		s.line.Range.End -= blank
		return false
	}
	s.bytesTaken += blank
	s.linesEnded++
	return true
}

// splitAtCR emits the lines that a CR ends in the middle of text, and returns the rest without its last CR.
func (s *Splitter) splitAtCR(text []byte, from *Origin) (rest []byte, endsInCR bool) {
	for {
		cr := bytes.IndexByte(text, '\r')
		switch {
		case cr < 0:
			return text, false
		case cr == len(text)-1:
			return text[:cr], true
		}
		s.begin(from)
		s.finish(text[:cr], "\r")
		text = text[cr+1:]
	}
}

// Partial returns the start of a line that has not ended.
func (s *Splitter) Partial() []byte { return s.partial }

// Flush emits the line that has not ended, if there is one.
func (s *Splitter) Flush() {
	if s.heldCR {
		s.finish(nil, "\r")
	} else if s.inLine {
		s.finish(nil, "")
	}
}

// begin opens a line, or records that the open one goes on in another write.
func (s *Splitter) begin(from *Origin) {
	l := &s.line
	l.At = from.At
	l.Range.End = from.Range.End
	if s.inLine {
		return
	}
	s.inLine = true
	l.TooLong = false
	l.Skipped = 0
	l.NoColumns = from.Line > 0
	l.Position = from.Position
	if !l.NoColumns {
		l.Position = stream.Position{Line: s.linesEnded + 1, Column: 1}
	}
	s.countRange = from.Range.End == 0
	l.Range.Start = from.Range.Start
	if s.countRange {
		l.Range.Start = s.bytesTaken
	}
}

func (s *Splitter) hold(text []byte) {
	s.bytesTaken += int64(len(text))
	switch {
	case s.line.TooLong:
	case len(s.partial)+len(text) > limit.EventBytes:
		start := append(s.partial, text[:min(len(text), keptOfLongLine)]...)
		s.partial = bytes.Clone(start[:keptOfLongLine])
		s.line.TooLong = true
	default:
		s.partial = appendDoubling(s.partial, text)
	}
}

func (s *Splitter) finish(text []byte, end string) {
	s.complete(text, end)
	s.Emit(&s.line)
}

// complete gives the open line the rest of its text, and its end.
func (s *Splitter) complete(text []byte, end string) {
	if len(s.partial) > 0 || len(text) > limit.EventBytes {
		s.hold(text)
		text = s.partial
		s.partial = recycle(s.partial)
	} else {
		s.bytesTaken += int64(len(text))
	}
	s.bytesTaken += int64(len(end))
	if s.countRange {
		s.line.Range.End = s.bytesTaken
	}

	// Editors number lines by LF, so the CRs of a progress meter count only in a text that has no LF.
	if end != "\r" {
		s.sawLF = true
		s.linesEnded++
	} else if !s.sawLF {
		s.linesEnded++
	}
	s.line.Text = text
	s.line.End = end
	s.inLine = false
	s.heldCR = false
}

// appendDoubling grows faster than append, whose many copies of a huge event would be the peak of memory.
func appendDoubling(buffer, more []byte) []byte {
	need := len(buffer) + len(more)
	if need > cap(buffer) {
		size := max(need, min(2*need, limit.EventBytes))
		buffer = append(make([]byte, 0, size), buffer...)
	}
	return append(buffer, more...)
}

// recycle empties a buffer, and lets go of one that a huge event grew.
func recycle(buffer []byte) []byte {
	if cap(buffer) > 1<<20 {
		return nil
	}
	return buffer[:0]
}
