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
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

const eventStream = "text/event-stream"

// An Event is what must be kept of an event until its stream ends, when it is known whether its framing survived.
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

// BinaryCarrierOf returns the dialect in whose binary framing an event came, or nil if it came as text.
// That need not be the stream's own dialect, as a cloud's frames can hold the payloads of another.
func BinaryCarrierOf(wire []byte) *assemble.Dialect {
	for _, d := range dialect.All() {
		if d.Binary != nil && len(wire) >= frame.SniffBytes && d.Binary.MayBegin(wire[:frame.SniffBytes]) {
			return d
		}
	}
	return nil
}

// Carrier returns the dialect whose framing a stream's body has, or nil if it has no dialect.
func Carrier(s *stream.Stream, events []Event) *assemble.Dialect {
	if len(events) > 0 {
		if carrier := BinaryCarrierOf(events[0].wire); carrier != nil {
			return carrier
		}
	}
	return dialect.Named(s.Dialect)
}

// ContentType returns the media type of a stream's body.
func ContentType(s *stream.Stream, events []Event) string {
	d := Carrier(s, events)
	switch {
	case s.NonStreaming || s.Refused():
		return "application/json"
	case d != nil && d.ContentType != "":
		return d.ContentType
	}
	return eventStream
}

// Pieces returns the body of a final stream: its own bytes where the framing survived, and otherwise framed again.
func Pieces(s *stream.Stream, events []Event) []Piece {
	if s.Refused() {
		return []Piece{{Data: errorBody(s.Error)}}
	}
	var pieces []Piece
	var last Piece
	payloads := 0
	isTerminated := false
	keepsWire := s.Evidence.Has(stream.HasFraming) || (len(events) > 0 && BinaryCarrierOf(events[0].wire) != nil)
	for _, e := range events {
		if e.hasPayload {
			last.Payloads = payloads
			if s.Timing != nil && payloads < len(s.Timing.Ticks) {
				last.At = s.Timing.Ticks[payloads].At
			}
			payloads++
			isTerminated = isTerminated || frame.IsDone(e.data)
		}
		last.Data = e.wire
		if !keepsWire {
			last.Data = e.reframed(s)
		}
		last.Said = e.said
		last.IsAside = !e.hasPayload
		if len(last.Data) > 0 {
			pieces = append(pieces, last)
		}
	}
	if len(pieces) == 0 || !s.Complete || s.NonStreaming || BinaryCarrierOf(pieces[0].Data) != nil {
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

func (e Event) reframed(s *stream.Stream) []byte {
	d := dialect.Named(s.Dialect)
	switch {
	case !e.hasPayload:
		return nil
	case s.NonStreaming:
		return e.data
	case d != nil && d.Binary != nil:
		return d.Binary.Encode(e.data)
	}

	data := e.data
	if bytes.IndexByte(data, '\n') >= 0 {
		data = pretty.Ugly(data)
	}
	if ContentType(s, nil) != eventStream {
		return slices.Concat(data, []byte("\n"))
	}
	name := e.name
	if name == "" && d != nil && d.EventName != nil {
		name = d.EventName(payload.JSON(data).Value())
	}
	if name != "" {
		name = "event: " + name + "\n"
	}
	return slices.Concat([]byte(name+"data: "), data, []byte("\n\n"))
}
