package assemble

import (
	"github.com/ssescope/ssescope/inspect/payload"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Dialect tells the router and the builder what they need to know of one way of streaming.
type Dialect struct {
	Name stream.Dialect
	// Terminator names what ends a stream. Where there is none, a finish reason does.
	Terminator string
	// Anonymous says that most events carry no id, so concurrent streams cannot be told apart.
	Anonymous bool
	// StopCoversCalls says that no finish reason signals a tool call: a plain stop after one does.
	StopCoversCalls bool
	// Detect reports whether a payload is of this dialect.
	Detect func(payload.Value) bool
	// ID returns the id of the stream that a payload belongs to, if it says.
	ID func(payload.Value) []byte
	// Place says where in a stream a payload can stand.
	Place func(payload.Value) Place
	New   func(*Builder) Decoder
	Rules []*stream.Rule
}

// DoneMarker is the Terminator of a dialect that ends in a payload which is not JSON.
const DoneMarker = "[DONE]"

// Place is where in a stream an event can stand.
type Place uint8

// The places.
const (
	Opens     Place = iota // first, with no output
	MayOpen                // first, or anywhere
	Continues              // not first
	Trails                 // after the output, as usage does
	Alone                  // a whole reply
)

// A Decoder reads the payloads of one stream into its builder.
type Decoder interface {
	// Decode takes a JSON object.
	Decode(payload.Value)
	// Close is called once, when the stream's evidence is known.
	Close()
	stream.Reply
}
