package input

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
)

// A sniffer looks for a dialect's binary framing wherever a body can begin: at the very start, and after each line
// of an HTTP head. All else is text, and goes to the line splitter.
type sniffer struct {
	events          *eventReader
	bodyMayBegin    func() bool
	trustsMediaType bool

	start  []byte // held until it shows the framing
	from   frame.Origin
	cutter frame.Cutter // nil unless a binary framing has taken over
}

func (s *sniffer) write(p []byte, from frame.Origin) {
	for len(p) > 0 && s.cutter == nil && !s.events.framer.Strict && s.bodyMayBegin() {
		p = s.sniff(p, from)
	}
	if s.cutter != nil {
		s.cutter.Write(p, from)
	} else {
		s.events.lines.Write(p, from)
	}
}

// sniff takes the first bytes of p, at most a line, and returns the rest.
func (s *sniffer) sniff(p []byte, from frame.Origin) []byte {
	if len(s.events.lines.Partial()) > 0 {
		return s.writeLine(p, from)
	}
	mediaType := ""
	if s.trustsMediaType {
		mediaType = s.events.conn.Exchange.Header["content-type"]
	}
	start := append(s.start, p[:min(len(p), frame.SniffBytes-len(s.start))]...)
	framing := chunk.Framing(start, mediaType)
	switch {
	case framing == nil:
		s.releaseStart()
		return s.writeLine(p, from)
	case len(start) < frame.SniffBytes:
		if len(s.start) == 0 {
			s.from = from
		}
		s.start = start
		return nil
	}
	s.cutter = framing.New(s.frame)
	s.cutter.Write(s.start, s.from)
	s.start = nil
	return p
}

// writeLine gives the splitter the first line of p, and returns the rest.
func (s *sniffer) writeLine(p []byte, from frame.Origin) []byte {
	end := bytes.IndexByte(p, '\n') + 1
	if end == 0 {
		end = len(p)
	}
	s.events.lines.Write(p[:end], from)
	return p[end:]
}

func (s *sniffer) frame(f *frame.Frame) {
	e := s.events
	line := frame.Line{Position: f.Position, Text: f.Data}
	e.hideKeys(&line)
	if line.NoColumns {
		f.Data = line.Text
		f.JSON, _ = e.framer.Parser.Parse(f.Data) // The cutter has reported a payload that is not JSON.
		f.NoColumns = true
	}
	if f.HasPayload() {
		e.in.payloads++
		f.ConvertedFrom = "a binary frame"
	}
	e.conn.Add(f)
}

// releaseStart passes on the bytes that were held and have turned out to be text.
func (s *sniffer) releaseStart() {
	s.events.lines.Write(s.start, s.from)
	s.start = s.start[:0]
}

func (s *sniffer) close() {
	if s.cutter != nil {
		s.cutter.Close()
	} else {
		s.releaseStart()
	}
}
