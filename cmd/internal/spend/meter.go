package spend

import "github.com/ssescope/ssescope/inspect/stream"

// MaxBytesPerToken is twice the usual size of a token of prose, so a text has at least its size over this many.
const MaxBytesPerToken = 8

// A meter measures the output of one response as it comes. No tokenizer is at hand, but a token is at least one
// byte, and a chunk at least one token.
type meter struct {
	bytes, chunks int
}

func (m *meter) add(e *stream.Event) {
	size := 0
	for _, delta := range e.Deltas {
		if delta.Kind.IsOutput() && delta.Kind != stream.Other { // an image's bytes say nothing of its tokens
			size += len(delta.Text)
		}
	}
	m.bytes += size
	if size > 0 {
		m.chunks++
	}
}

// exceeds reports whether the output is surely more than so many tokens.
func (m *meter) exceeds(tokens int) bool {
	return m.chunks > tokens || m.bytes/MaxBytesPerToken > tokens
}

// tokens returns an upper bound for the output of a final stream.
func (m *meter) tokens(s *stream.Stream, limit int) int {
	if s.Refused() {
		return 0
	}
	reported := 0
	if s.Usage != nil {
		reported = Tokens(s.Usage.AllOutput())
	}
	// The usage of a stream that was cut is an early count, and a gateway may make up one that is far too small.
	isCredible := s.Complete && reported > 0 && m.bytes/MaxBytesPerToken <= reported
	if isCredible {
		return max(reported, m.chunks)
	}
	// The limit stands for reasoning that the server does not show.
	return max(reported, m.bytes, limit)
}

// Tokens returns a reported count as a number that is too small to overflow the arithmetic that is done with it.
func Tokens(count stream.Count) int {
	const maxCount = 1 << 30
	return int(min(max(count.Value, 0), maxCount))
}
