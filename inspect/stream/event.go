// Package stream is the vocabulary that reading, validating and comparing
// share: events, the streams they build, and the findings about them.
// Nothing here belongs to one dialect.
//
// A [Stream] is one reply. It has a [Choice] for each answer, whose output is a list of [Part] values, and
// [Findings] for what is wrong with it. A [Request] is read into the same parts.
//
// JSON that has no neutral place is kept as [JSON], [Members] or a [Value].
package stream

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// A Position is a place in the user's file. Lines and columns count from 1, and
// columns count bytes.
type Position struct {
	Line, Column int
	// Event is the event's number in its stream, from 1, where lines cannot tell events apart,
	// as in a capture or a HAR file. Elsewhere it is 0.
	Event int
	// Binary says that the file is binary, so Line counts its frames, and Column its bytes from the start.
	Binary bool
}

// A Range is the bytes from Start up to End, counted from 0. It is zero where it is not known.
type Range struct {
	Start, End int64
}

// Form says how an event was written.
type Form uint8

// The forms of an event.
const (
	Data    Form = iota // an SSE event with data
	Bare                // a JSON value with no SSE framing
	Comment             // a line that starts with a colon
	Field               // a line that a conforming parser ignores; Name holds the field's name
	Blank               // no event, only trailing bytes; seen when wire bytes are kept
)

// An Event is one unit of a stream. Its slices and its JSON belong to the
// reader and change after the observer returns: use [Event.Clone] to keep it.
type Event struct {
	Position        // of the first byte of Data
	Range     Range // of the whole event, with its framing, in the body or file that held it
	NoColumns bool  // Data was unwrapped, so offsets in it are not columns of the file
	CRLF      bool  // its data line ended in CR LF
	Form      Form
	Name      string // the SSE event type; "" stands for "message"
	LastID    string // the SSE last event id
	Data      []byte
	JSON      Value         // Data parsed, if it is JSON; if Broken, the members before the fault
	Broken    bool          // Data was meant as JSON and is not
	At        time.Duration // arrival, on the clock of its exchange; 0 if unknown
	Deltas    []Delta       // what it added to the stream
	// ConvertedFrom says what Data was made from, such as "a binary frame". It is "" if Data is as it was sent.
	ConvertedFrom string
	Wire          []byte // the bytes since the last event, when the reader is asked to keep them
}

// String gives the event's line and its data.
func (e Event) String() string { return fmt.Sprintf("line %d: %s", e.Line, e.Data) }

// HasPayload reports whether the event is more than a comment or an ignored line.
func (e *Event) HasPayload() bool { return e.Form <= Bare }

// Adds reports whether the event has a delta of a kind.
func (e *Event) Adds(kind DeltaKind) bool {
	return slices.ContainsFunc(e.Deltas, func(d Delta) bool { return d.Kind == kind })
}

// IsDone reports whether the event is the [DONE] marker. Like OpenAI's SDKs, it looks only at the start.
func (e *Event) IsDone() bool {
	const done = "[DONE]"
	return len(e.Data) >= len(done) && string(e.Data[:len(done)]) == done && e.HasPayload()
}

// Locate returns the position of an offset in Data.
func (e *Event) Locate(offset int) Position {
	at := e.Position
	if e.NoColumns {
		return at
	}
	offset = max(0, offset)
	before := e.Data[:min(offset, len(e.Data))]
	if bytes.IndexByte(before, '\n') < 0 {
		at.Column += offset
		return at
	}
	at.Line += bytes.Count(before, []byte{'\n'})
	at.Column = len(before) - bytes.LastIndexByte(before, '\n')
	return at
}

// Clone returns a copy that is safe to keep, without its deltas.
func (e *Event) Clone() *Event {
	kept := *e
	kept.JSON = e.JSON.Clone()
	kept.Data = slices.Clip(kept.JSON.Raw()) // One copy nearly always serves both.
	if !bytes.Equal(kept.Data, e.Data) {
		kept.Data = bytes.Clone(e.Data)
	}
	kept.Wire = bytes.Clone(e.Wire)
	kept.Deltas = nil
	return &kept
}

// DeltaKind says what a [Delta] adds.
type DeltaKind uint8

// The kinds of delta.
const (
	Role DeltaKind = iota + 1
	Reasoning
	Content
	Refusal
	CallOpen     // a tool call begins; Text is its name
	CallFragment // more of a tool call; Text is argument text, and may be empty
	Other        // output that is not text or a call for the client; Text names it
	Finish
	UsageReport
	Failure
	End
	Step // one of an application's steps begins
)

// String gives the kind's name.
func (k DeltaKind) String() string {
	names := [...]string{"", "role", "reasoning", "content", "refusal", "call", "arguments", "other",
		"finish", "usage", "error", "end", "step"}
	if int(k) >= len(names) {
		return ""
	}
	return names[k]
}

// IsOutput reports whether the kind is something that the model generated.
func (k DeltaKind) IsOutput() bool { return Reasoning <= k && k <= Other }

// IsCall reports whether the kind is part of a tool call.
func (k DeltaKind) IsCall() bool { return k == CallOpen || k == CallFragment }

// A Delta is one thing that an event added, as it was sent: before any repair.
type Delta struct {
	Kind   DeltaKind
	Choice int // the choice's index, as it was sent
	Call   int // position among the choice's calls
	Text   []byte
	Part   *Part // the part that it added to, so far; nil unless the delta is output or a step
	Source Value // the JSON that carried it
}

// String gives the kind and the text, such as: content "Hi".
func (d Delta) String() string { return fmt.Sprintf("%s %q", d.Kind, d.Text) }

// An Observer is told what the reader finds. Either function may be nil.
type Observer struct {
	// Event is called for each event, once the stream holds what it added.
	Event func(*Stream, *Event)
	// Stream is called once for each stream, when it is final. The stream may be kept.
	Stream func(*Stream)
}
