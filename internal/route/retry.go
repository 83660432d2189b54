package route

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A retry is the suspicion that a stream is a second attempt at the one before it, in the same body.
// Apache ShenYu has sent one, under a new id. Only its text can tell it from the next reply after a cut one.
type retry struct {
	at    stream.Position // of the second attempt's opening
	first stream.Position // of the first attempt
	start []byte          // of the first attempt's text
}

// The start of a text that shows a retry is no shorter and no longer than this.
const minRetriedBytes, maxRetriedBytes = 8, 256

// suspectRetry is called when a stream opens while the current one is running. It may return nil.
func suspectRetry(first *entry, at stream.Position) *retry {
	text := firstText(first.Stream)
	if len(text) < minRetriedBytes {
		return nil
	}
	return &retry{at: at, first: first.openedAt, start: bytes.Clone(text[:min(len(text), maxRetriedBytes)])}
}

// reportRetry raises the error if the stream has repeated the one before it and gone further.
func (e *entry) reportRetry() {
	if e.retry == nil || e.conn.interleaved {
		return
	}
	text := firstText(e.Stream)
	if len(text) <= len(e.retry.start) || !bytes.HasPrefix(text, e.retry.start) {
		return
	}
	fault := assemble.Restarted.At(e.retry.at,
		"the answer that began"+assemble.OnLine(e.retry.first)+" starts again: "+excerpt.Quote(e.retry.start))
	fault.Related = []stream.Related{assemble.Earlier(e.retry.first, "the first attempt")}
	fault.Repair = "read the second attempt as a stream of its own"
	e.Findings.Add(fault)
}

// firstText returns what a reply begins with: its reasoning if it has any, and otherwise its answer.
func firstText(s *stream.Stream) []byte {
	if len(s.Choices) == 0 {
		return nil
	}
	if reasoning := s.Choices[0].Reasoning.Bytes(); len(reasoning) > 0 {
		return reasoning
	}
	return s.Choices[0].Content.Bytes()
}
