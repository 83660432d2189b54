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
	Text    []byte
	End     string // "\n", "\r\n", "\r", or "" where the text just stops
	At      time.Duration
	Pinned  bool // the text was unwrapped, so offsets in it are not columns of the file
	TooLong bool // Text is only the start of a line past the limit
}

// Skip drops the first n bytes.
func (l *Line) Skip(n int) {
	l.Text = l.Text[n:]
	if !l.Pinned {
		l.Column += n
	}
}

// skipField drops the n bytes of a field's name and colon, and the one space that may follow them.
func (l *Line) skipField(n int) {
	if len(l.Text) > n && l.Text[n] == ' ' {
		n++
	}
	l.Skip(n)
}

// Origin returns the line's place and time, for text that is unwrapped from it.
func (l *Line) Origin() Origin { return Origin{l.Position, l.At} }

// An Origin says where and when some bytes were found. Without a position they
// are the user's file itself, and their lines are counted.
type Origin struct {
	stream.Position
	At time.Duration
}

// keptOfLongLine is enough of a line past the limit to tell which stream it is from.
const keptOfLongLine = 1024

// A Splitter cuts bytes into lines at CRLF, LF or CR, however they are split into writes.
type Splitter struct {
	Emit func(*Line)

	line    Line
	partial []byte
	begun   bool
	heldCR  bool // the next byte decides between CR and CRLF
	sawLF   bool
	counted int
}

// Write adds bytes. A line has the position of its first byte and the time of its last.
func (s *Splitter) Write(p []byte, from Origin) {
	if s.heldCR && len(p) > 0 {
		end := "\r"
		if p[0] == '\n' {
			p, end = p[1:], "\r\n"
		}
		s.finish(nil, end)
	}
	hasCR := bytes.IndexByte(p, '\r') >= 0
	for len(p) > 0 {
		text := p
		if p[0] == '\n' {
			text = p[:0]
		} else if lf := bytes.IndexByte(p, '\n'); lf >= 0 {
			text = p[:lf]
		}
		endsInLF := len(text) < len(p)
		p = p[min(len(text)+1, len(p)):]
		for hasCR {
			cr := bytes.IndexByte(text, '\r')
			if cr < 0 || cr == len(text)-1 {
				break
			}
			s.begin(from)
			s.finish(text[:cr], "\r")
			text = text[cr+1:]
		}
		s.begin(from)
		switch endsInCR := hasCR && len(text) > 0 && text[len(text)-1] == '\r'; {
		case endsInLF && endsInCR:
			s.finish(text[:len(text)-1], "\r\n")
		case endsInLF:
			s.finish(text, "\n")
		case endsInCR:
			s.hold(text[:len(text)-1])
			s.heldCR = true
		default:
			s.hold(text)
		}
	}
}

// Partial returns the start of a line that has not ended.
func (s *Splitter) Partial() []byte { return s.partial }

// Flush emits the line that has not ended, if there is one.
func (s *Splitter) Flush() {
	if s.heldCR {
		s.finish(nil, "\r")
	} else if s.begun {
		s.finish(nil, "")
	}
}

func (s *Splitter) begin(from Origin) {
	s.line.At = from.At
	if s.begun {
		return
	}
	s.begun, s.line.TooLong = true, false
	if s.line.Pinned = from.Line > 0; s.line.Pinned {
		s.line.Position = from.Position
	} else {
		s.line.Position = stream.Position{Line: s.counted + 1, Column: 1}
	}
}

func (s *Splitter) hold(text []byte) {
	switch {
	case s.line.TooLong:
	case len(s.partial)+len(text) > limit.EventBytes:
		start := append(s.partial, text[:min(len(text), keptOfLongLine)]...)
		s.partial, s.line.TooLong = bytes.Clone(start[:keptOfLongLine]), true
	default:
		s.partial = appendDoubling(s.partial, text)
	}
}

func (s *Splitter) finish(text []byte, end string) {
	if len(s.partial) > 0 || len(text) > limit.EventBytes {
		s.hold(text)
		text = s.partial
	}
	// Editors number lines by LF, and the CRs of a progress meter end none.
	if s.sawLF = s.sawLF || end != "\r"; end != "\r" || !s.sawLF {
		s.counted++
	}
	s.line.Text, s.line.End = text, end
	s.partial, s.begun, s.heldCR = recycle(s.partial), false, false
	s.Emit(&s.line)
}

// appendDoubling grows faster than append, whose many copies of a huge event would be the peak of memory.
func appendDoubling(buffer, more []byte) []byte {
	if need := len(buffer) + len(more); need > cap(buffer) {
		buffer = append(make([]byte, 0, max(need, min(2*need, limit.EventBytes))), buffer...)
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
