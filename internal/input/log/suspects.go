package log

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
)

// Suspects are lines that were not read, and may have held a chunk. Each waits for the next payload of its connection,
// which shows whether it did. The zero value is ready to use.
type Suspects struct {
	waiting []Suspect
}

// A Suspect is the remains of an object, or a line that says that others were left out.
type Suspect struct {
	Fault   stream.Finding
	Remains *chunk.Remains // nil for a gap
	Style   Style
}

// A Neighbor is the payload that follows some suspects, with what is known of its stream.
type Neighbor struct {
	*frame.Frame
	Value       payload.Value // as it was written, if the frame has it wrapped in a chunk
	Previous    []byte        // the end of the payload before it in its stream
	IsMidStream bool
	Styles      *Styles
}

// Add keeps a suspect. Only the latest few are kept.
func (s *Suspects) Add(suspect Suspect) {
	const maxSuspects = 16
	if len(s.waiting) == maxSuspects {
		s.waiting = slices.Delete(s.waiting, 0, 1)
	}
	s.waiting = append(s.waiting, suspect)
}

// Any reports whether a suspect waits.
func (s *Suspects) Any() bool { return len(s.waiting) > 0 }

// Judge gives a payload the findings for the suspects that were of its stream, and forgets them all.
func (s *Suspects) Judge(next Neighbor) {
	for _, suspect := range s.waiting {
		if suspect.wasChunkBefore(next) {
			next.Faults = slices.Concat(next.Faults, []stream.Finding{suspect.Fault})
			next.Lacks |= stream.HasAllEvents
		}
	}
	s.waiting = nil
}

func (s *Suspect) wasChunkBefore(next Neighbor) bool {
	remains := s.Remains
	wasPrinted := next.Lacks.Has(stream.HasWireJSON)
	switch {
	case remains == nil:
		return next.IsMidStream && !next.IsDone()
	case !next.IsMidStream && !mayLackStart(next.JSON):
		return false
	case !remains.HasStart():
		return remains.EndsLike(next.Value, next.Previous, wasPrinted)
	}
	const nextEvent = 2 // A blank line may come between. Further off, code is likelier than a chunk.
	isTooFar := !next.IsMidStream && remains.IsBareOpening() && next.Line-s.Fault.Line > nextEvent
	return next.Styles.Has(s.Style) && !isTooFar && remains.BeginsLike(next.Value)
}

// mayLackStart reports whether a stream that begins with a payload could have lost an earlier one unnoticed,
// as in a dialect that has no opening event.
func mayLackStart(first payload.Value) bool {
	d := dialect.Of(first)
	return d != nil && (d.Place(first) == assemble.MayOpen || d.Place(first) == assemble.Trails)
}
