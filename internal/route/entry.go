package route

import (
	"container/list"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// An entry is an open stream.
type entry struct {
	*assemble.Builder

	conn   *Connection
	fields frame.SharedFields

	id        string          // the latest
	choiceIDs []string        // earlier ones that are still in use, where each choice has its own
	changesID bool            // its server has been seen to change the id
	openedAt  stream.Position // of its first payload
	openings  int             // events that could have been its first

	firstSeen, lastSeen int           // in the router's count of events
	lastAt              time.Duration // the time of its latest event, if the input gives one

	stopped     bool   // modelStopped, as of its latest event
	endedEarly  bool   // its only terminator so far came before anything else
	ambiguousAt int    // the line from which its events may be another stream's
	retry       *retry // set if it began while the stream before it was running

	inLog        bool           // its lines have a log's fields or times
	request      *loggedRequest // nil unless a log names it
	firstMention Mention        // of its request; zero if that is unknown

	state        *list.List // the router's list that it is in; nil once it is closed
	inRouter     *list.Element
	inConnection *list.Element
}

func (e *entry) closed() bool { return e.state == nil }

// modelStopped reports whether the stream is no longer running.
func (e *entry) modelStopped() bool { return e.NonStreaming || (e.ModelStopped() && !e.endedEarly) }

// ended reports whether nothing more is due.
func (e *entry) ended() bool { return e.NonStreaming || (e.Terminated() && !e.endedEarly) }

// endsWithoutTerminator reports whether a stopped stream has sent all that its dialect can, as Gemini's has with its
// usage. Where streams may overlap that is not enough to go by: Gemini also stops between rounds of running code.
func (e *entry) endsWithoutTerminator() bool {
	followOneAnother := e.conn.onWire() && !e.conn.interleaved
	return followOneAnother && e.Usage != nil && e.Protocol().Terminator == ""
}

// awaitsDoneMarker reports whether [DONE] is the terminator of the stream's dialect, or may be.
func (e *entry) awaitsDoneMarker() bool {
	return e.Protocol() == nil || e.Protocol().Terminator == assemble.DoneMarker
}

// hasOnlyOpening reports whether the stream has had no more than its opening, which Azure sends in two chunks.
func (e *entry) hasOnlyOpening() bool { return !e.HasOutput() && e.Events <= 2 }

// alwaysOpens reports whether every event so far could have been the first, as when each chunk has the role.
func (e *entry) alwaysOpens() bool { return e.openings == e.Events }

func (e *entry) hasID(id string) bool { return id == e.id || slices.Contains(e.choiceIDs, id) }

func (e *entry) hasChoice(index int) bool {
	return slices.ContainsFunc(e.Choices, func(c *stream.Choice) bool { return c.Index == index })
}
