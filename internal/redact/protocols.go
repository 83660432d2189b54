package redact

import (
	"io"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// Protocols is what must be known of the dialects to tell the conversation from the fields around it.
// The dialects are built on this package, so a caller passes dialect.Protocols. A result is nil where nothing is known.
type Protocols interface {
	// Request returns the declaration of a request's body.
	Request(body payload.Value) *shape.Declaration
	// Reply returns the declaration of an event, a non-streaming response or an error.
	Reply(event payload.Value) *shape.Declaration
	// Named returns the declaration of a dialect's events.
	Named(stream.Dialect) *shape.Declaration
	// Line returns the event that a line in a dialect's own line format stands for.
	Line(line []byte) payload.JSON
	// Framing returns the binary framing of a body that starts with these bytes.
	Framing(start []byte) *Framing
}

// A Framing is a way of sending events in binary frames.
type Framing struct {
	// SniffBytes is how much of a body it takes to be sure of the framing.
	SniffBytes int
	// Cut returns a writer that passes on all that is written to it, a frame or a run of damaged bytes at a time.
	Cut func(emit func(wire []byte)) io.WriteCloser
	// Rewrite returns a frame with its headers and its payload edited, as frame.Binary describes.
	Rewrite func(wire []byte, editHeaders, editPayload func([]byte) []byte) []byte
}
