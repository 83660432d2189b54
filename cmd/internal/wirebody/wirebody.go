// Package wirebody turns a stream that was read from any form back into the body that a server would send.
package wirebody

import (
	"bytes"
	"slices"
	"time"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
)

const eventStream = "text/event-stream"

// An Event is the little that must be kept of an event until its stream ends, and it is known what survived capture.
type Event struct {
	wire, data []byte
	name       string
	said       string
	hasPayload bool
}

// Keep copies an event that was read with its wire bytes.
func Keep(e *stream.Event) Event {
	kept := Event{wire: bytes.Clone(e.Wire), name: e.Name, hasPayload: e.HasPayload()}
	if start := bytes.Index(kept.wire, e.Data); start >= 0 {
		kept.data = kept.wire[start : start+len(e.Data)]
	} else {
		kept.data = bytes.Clone(e.Data)
	}
	for _, d := range e.Deltas {
		if d.Kind.IsOutput() && d.Kind != stream.CallOpen && d.Kind != stream.Other {
			kept.said += string(d.Text)
		}
	}
	return kept
}

// A Piece is the bytes of one event.
type Piece struct {
	Data     []byte
	At       time.Duration // 0 if the stream has no times
	Payloads int           // how many events with a payload came before it
	Said     string        // the text, reasoning or arguments that it adds
	IsAside  bool          // it has no payload, as a comment has none
}

// ContentType returns the media type of a stream's body.
func ContentType(s *stream.Stream) string {
	d := dialect.Named(s.Dialect)
	switch {
	case s.Whole || s.Refused():
		return "application/json"
	case d != nil && d.ContentType != "":
		return d.ContentType
	}
	return eventStream
}

// Pieces returns the body of a final stream: its own bytes where the framing survived, and otherwise framed afresh.
func Pieces(s *stream.Stream, events []Event) []Piece {
	if s.Refused() {
		return []Piece{{Data: errorBody(s.Error)}}
	}
	var pieces []Piece
	var last Piece
	payloads := 0
	isTerminated := false
	for _, e := range events {
		if e.hasPayload {
			last.Payloads = payloads
			if s.Timing != nil && payloads < len(s.Timing.Ticks) {
				last.At = s.Timing.Ticks[payloads].At
			}
			payloads++
			isTerminated = isTerminated || stream.IsDone(e.data)
		}
		last.Data = e.bytes(s)
		last.Said = e.said
		last.IsAside = !e.hasPayload
		if len(last.Data) > 0 {
			pieces = append(pieces, last)
		}
	}
	if len(pieces) == 0 || !s.Complete || s.Whole {
		return pieces
	}

	if s.Framed && !s.Evidence.Has(stream.HasExactBytes) {
		final := &pieces[len(pieces)-1]
		final.Data = slices.Concat(final.Data, missingEnd(final.Data))
	}
	d := dialect.Named(s.Dialect)
	if d != nil && d.Terminator == assemble.DoneMarker && !isTerminated && !s.Evidence.Has(stream.HasTerminator) {
		done := []byte("data: " + assemble.DoneMarker + "\n\n")
		pieces = append(pieces, Piece{Data: done, At: last.At, Payloads: last.Payloads})
	}
	return pieces
}

func errorBody(e *stream.Error) []byte {
	failure := new(payload.Members).SetText("message", e.Message)
	failure.Set("type", payload.QuoteOrNull(e.Type))
	failure.Set("code", payload.QuoteOrNull(e.Code))
	return new(payload.Members).Set("error", failure.JSON()).JSON()
}

// missingEnd returns the line ends that an editor trimmed from the last event.
func missingEnd(last []byte) []byte {
	const eventEnd = "\n\n"
	text := bytes.TrimRight(last, "\r\n")
	if len(text) == 0 {
		return nil
	}
	end := last[len(text):]
	lineEnds := max(bytes.Count(end, []byte{'\n'}), bytes.Count(end, []byte{'\r'}))
	return []byte(eventEnd[min(lineEnds, len(eventEnd)):])
}

func (e Event) bytes(s *stream.Stream) []byte {
	switch {
	case s.Evidence.Has(stream.HasFraming):
		return e.wire
	case !e.hasPayload:
		return nil
	case s.Whole:
		return e.data
	}

	data := e.data
	if bytes.IndexByte(data, '\n') >= 0 {
		data = pretty.Ugly(data)
	}
	if ContentType(s) != eventStream {
		return slices.Concat(data, []byte("\n"))
	}
	name := e.name
	if name == "" && namesEventsByType(dialect.Named(s.Dialect)) {
		name = payload.JSON(data).Value().Get("type").Str()
	}
	if name != "" {
		name = "event: " + name + "\n"
	}
	return slices.Concat([]byte(name+"data: "), data, []byte("\n\n"))
}

// namesEventsByType reports whether a dialect sends each payload under the name of its type, as its error event shows.
func namesEventsByType(d *assemble.Dialect) bool {
	if d == nil || d.ErrorEvent == nil {
		return false
	}
	data, isNamed := bytes.CutPrefix(d.ErrorEvent(""), []byte("event: error\ndata:"))
	return isNamed && payload.JSON(data).Value().Get("type").Is("error")
}
