package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Track is a final stream with all its chunks, as [Read] and [Record] give it.
//
// A track that is made by hand, as Track{Stream: s}, has no payloads. It is compared by its message, its findings and
// its request, so it is never [Identical] to another, and it shows no habits. One with no stream is the same as nil.
type Track struct {
	*stream.Stream
	Chunks []*Chunk

	recorded       *stream.Stream  // the stream that the fields below were made from
	findings       stream.Findings // of all rules, while the stream holds only those made in reading
	habits         habitLog
	placedByEvent  bool // lines do not tell its events apart
	recordedChunks int
	replyStarts    []int // of a joined track: how many events come before each reply
}

func (t *Track) isRecorded() bool {
	return t.recorded == t.Stream && len(t.Chunks) == t.recordedChunks && !slices.Contains(t.Chunks, nil)
}

// normalized returns a recorded track as it is, and nil for one with no stream. For one that was made by hand it
// returns a copy that has its findings, and no nil where a recorded track has none.
func (t *Track) normalized() *Track {
	switch {
	case t == nil || t.Stream == nil:
		return nil
	case t.isRecorded():
		return t
	}
	s := *t.Stream
	s.Exchange = cmp.Or(s.Exchange, new(stream.Exchange))
	s.Findings = slices.DeleteFunc(slices.Clone(s.Findings), func(f stream.Finding) bool { return f.Rule == nil })
	s.Choices = nil
	for _, choice := range withoutNil(t.Choices) {
		copied := *choice
		copied.Calls = withoutNil(choice.Calls)
		s.Choices = append(s.Choices, &copied)
	}
	return &Track{Stream: &s, Chunks: withoutNil(t.Chunks), findings: defaultChecker().Check(&s)}
}

func withoutNil[Item any](items []*Item) []*Item {
	return slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return item == nil })
}

// MarshalJSON gives the JSON of the track's stream. The chunks are left out.
func (t Track) MarshalJSON() ([]byte, error) { return json.Marshal(t.Stream) }

// UnmarshalJSON reads the JSON of a stream, and gives a track like one that is made by hand.
func (t *Track) UnmarshalJSON(data []byte) error {
	*t = Track{}
	return json.Unmarshal(data, &t.Stream)
}

// String names the track by its place.
func (t Track) String() string {
	if t.Stream == nil {
		return "no stream"
	}
	return fmt.Sprintf("%s:%d, %s", t.Source, t.Line, counted(len(t.Chunks), "chunk"))
}

// Place says where a chunk is: its line, such as "27". Where a line may hold several events, as in a capture,
// it gives the event's number instead, such as "#14". In a track that [Join] made, "#2.14" is event 14 of reply 2.
func (t *Track) Place(c *Chunk) string {
	if t == nil || c == nil {
		return ""
	}
	return t.place(c.Line, c.Number)
}

func (t *Track) place(line, eventNumber int) string {
	if len(t.replyStarts) > 0 {
		reply, _ := slices.BinarySearch(t.replyStarts, max(1, eventNumber))
		return fmt.Sprintf("#%d.%d", reply, eventNumber-t.replyStarts[reply-1])
	}
	if t.placedByEvent {
		return "#" + strconv.Itoa(eventNumber)
	}
	return strconv.Itoa(line)
}

// chunkAt returns the chunk at a position, or nil if there is none or there may be several.
func (t *Track) chunkAt(at stream.Position) *Chunk {
	switch {
	case len(t.replyStarts) > 0:
		return nil
	case at.Event > 0:
		return t.chunkNumbered(at.Event)
	case t.placedByEvent:
		return nil
	}
	i, isFound := slices.BinarySearchFunc(t.Chunks, at.Line, func(c *Chunk, line int) int { return c.Line - line })
	if !isFound {
		return nil
	}
	return t.Chunks[i]
}

func (t *Track) chunkNumbered(number int) *Chunk {
	i, isFound := slices.BinarySearchFunc(t.Chunks, number, func(c *Chunk, number int) int { return c.Number - number })
	if !isFound {
		return nil
	}
	return t.Chunks[i]
}

// describePosition writes a position for a sentence: "on line 27" or "in event 14".
func describePosition(at stream.Position) string {
	if at.Event > 0 {
		return "in event " + strconv.Itoa(at.Event)
	}
	return "on line " + strconv.Itoa(at.Line)
}

// Arrival returns when a chunk arrived, as in the stream's timing, or [stream.Unknown].
func (t *Track) Arrival(c *Chunk) time.Duration {
	hasTimes := t != nil && t.Stream != nil && t.Timing != nil
	if !hasTimes || c == nil || c.Number < 1 || c.Number > len(t.Timing.Ticks) {
		return stream.Unknown
	}
	return t.Timing.Ticks[c.Number-1].At
}

// A Chunk is an event with a payload.
type Chunk struct {
	Line   int
	Number int // counts the stream's events from 1
	Deltas []Delta
	// Opaque says that the chunk was not understood: it is broken, or of no known dialect.
	Opaque bool

	isBroken bool
	event    storedEvent
}

// A Delta is one thing that a chunk added, as it was sent. Only where each chunk of a text repeats all the text before
// it does a delta hold just the new part.
type Delta struct {
	Kind   stream.DeltaKind
	digest uint32 // of other output, whose Text only names it
	Choice int    // the choice's index
	Call   int    // position among the choice's calls
	Text   string
}

// String gives the delta's kind and text.
func (d Delta) String() string { return fmt.Sprintf("%s %q", d.Kind, d.Text) }

// Name returns the SSE event type.
func (c *Chunk) Name() string { return string(c.event.name()) }

// ID returns the SSE id that came with the chunk, or "" if it has none or that of the chunk before.
func (c *Chunk) ID() string {
	if c.event.block == nil {
		return ""
	}
	return c.event.block.store.ids[c.Number]
}

// Payload returns the chunk's data, without credentials.
func (c *Chunk) Payload() string { return c.event.redacted(c.isBroken) }

// ConvertedFrom says what the payload was made from, such as "a binary frame". It is "" if it is as it was sent.
func (c *Chunk) ConvertedFrom() string {
	if c.event.block == nil {
		return ""
	}
	return c.event.block.store.convertedFrom
}

// String gives the chunk's line and what it added.
func (c *Chunk) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "line %d", c.Line)
	for _, delta := range c.Deltas {
		text.WriteString(" " + delta.String())
	}
	return text.String()
}

// Phase returns the kind of the chunk's main delta, or 0 if it added nothing. Output comes before a finish reason, and
// that before the rest. Every part of a tool call is [stream.CallOpen].
func (c *Chunk) Phase() stream.DeltaKind {
	var phase stream.DeltaKind
	for _, delta := range c.Deltas {
		switch {
		case delta.Kind.IsCall():
			return stream.CallOpen
		case delta.Kind.IsOutput():
			return delta.Kind
		case phase == 0, delta.Kind == stream.Finish:
			phase = delta.Kind
		}
	}
	return phase
}

// isText reports whether deltas of a kind are pieces of one text, which may be cut anywhere.
func isText(kind stream.DeltaKind) bool {
	return kind.IsOutput() && kind != stream.CallOpen && kind != stream.Other
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
