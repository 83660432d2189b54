// Package frame turns bytes into events. Text is cut into lines, and lines into
// events: SSE by the WHATWG algorithm, or JSON values with no framing. Unless it
// is strict, the framer recovers from broken framing and says how. A dialect
// whose bodies are not text brings a [Binary] framing of its own.
package frame

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Frame is an event, with what is known of how it was written.
type Frame struct {
	stream.Event
	Faults    []stream.Finding
	OneLine   bool // Data is known to hold no newline
	Truncated bool // the input ended in the middle of it
	// Lacks is the evidence that the event's form cannot give, and so neither can its stream.
	// It holds [stream.HasAllEvents] if something was lost or had to be guessed.
	Lacks stream.Evidence
	Log   LogLine
}

// Reset empties the frame for the next event, and keeps the memory of its deltas.
func (f *Frame) Reset() {
	deltas := f.Deltas[:0]
	*f = Frame{}
	f.Deltas = deltas
}

// Clone returns a copy that is safe to keep.
func (f *Frame) Clone() *Frame {
	kept := *f
	kept.Event = *f.Event.Clone()
	kept.Faults = slices.Clone(f.Faults)
	return &kept
}

// WithData returns a copy of the frame that holds other JSON, which was made from its own.
func (f *Frame) WithData(data payload.JSON, convertedFrom string) *Frame {
	converted := *f
	converted.Deltas = nil
	converted.Data = data
	converted.JSON = data.Value()
	converted.Broken = false
	converted.NoColumns = true
	converted.ConvertedFrom = convertedFrom
	return &converted
}

// Origin returns the frame's place and time, for text that is unwrapped from it.
func (f *Frame) Origin() Origin { return Origin{Position: f.Position, Range: f.Range, At: f.At} }

// A Binary is a framing that is not lines of text.
type Binary struct {
	// MayBegin reports whether a body that starts with these bytes may have this framing. It is asked again
	// as bytes arrive, with 1 to [SniffBytes] of them, and text waits until it says no.
	MayBegin func(start []byte) bool
	// New begins to read one body. A frame need only stay valid until emit returns.
	New func(emit func(*Frame)) Cutter
	// Encode returns the frame of an event that was read in another form.
	Encode func(payload []byte) []byte
	// Rewrite returns the bytes of a frame, as [stream.Event.Wire] has them, with its headers and its payload edited.
	// The headers are edited as a JSON object, and one that is not text is left out.
	// A damaged frame stays damaged in the same way, and loses its payload.
	Rewrite func(wire []byte, editHeaders, editPayload func([]byte) []byte) []byte
}

// SniffBytes is how much of the start of a body decides its framing.
const SniffBytes = 16

// A Cutter cuts one body into frames, however its bytes are split into writes.
type Cutter interface {
	// Write takes the next bytes, and may not keep them.
	Write(p []byte, from Origin)
	// Close ends the body, and emits what is left of it as a truncated frame.
	Close()
}
