package assemble

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/script"
	"github.com/ssescope/ssescope/internal/shape"
	"github.com/ssescope/ssescope/internal/socket"
)

// A Dialect tells the router and the builder what they need to know of one way of streaming.
type Dialect struct {
	Name stream.Dialect
	// Opening is set if the decoder calls [Reply.Begin].
	Opening Opening
	// Terminator names what ends a stream. Where there is none, a finish reason does.
	Terminator string
	// Anonymous says that most events carry no id, so concurrent streams cannot be told apart.
	Anonymous bool
	// StopCoversCalls says that no finish reason signals a tool call: a plain stop after one does.
	StopCoversCalls bool
	// FinishOptional says that a stream may reach its terminator with no finish reason.
	FinishOptional bool
	// Fields declares the dialect's events, its non-streaming responses and its errors.
	Fields *shape.Declaration
	// ChecksFields says that the decoder holds each event against Fields itself, as it has rules of its own for that.
	ChecksFields bool
	// Headers declares the headers of a binary frame, as if they were the fields of an object. It is nil for text.
	Headers *shape.Declaration
	// Detect reports whether a payload is of this dialect.
	Detect func(payload.Value) bool
	// Tentative, if set, reports whether a payload that Detect claims is one that private protocols send too,
	// so that the next must confirm it.
	Tentative func(payload.Value) bool
	// ID returns the id of the stream that a payload belongs to, if it says.
	ID func(payload.Value) []byte
	// Place says where in a stream a payload can stand.
	Place func(payload.Value) Place
	// New returns a decoder for one stream.
	New func(*Reply) Decoder
	// Message returns what to append to the next request for one choice of a final stream, or nil if there is nothing.
	Message func(*stream.Stream, *stream.Choice) payload.JSON
	// Completion returns what the server would have sent with streaming off. It is nil if the dialect has no such form.
	Completion func(*stream.Stream) payload.JSON
	// Rules lists the rules that only this dialect has.
	Rules []*stream.Rule

	// OwnsError, if set, reports whether an error that is all that a stream shows is in this dialect's form.
	OwnsError func(payload.Value) bool
	// ChoiceIndex, if set, returns the index of the choice that a payload adds to.
	ChoiceIndex func(payload.Value) int
	// Binary is the dialect's framing, if its bodies are not text.
	Binary *frame.Binary
	// Socket says how the dialect is spoken over a WebSocket. It is nil if it is not.
	Socket *socket.Protocol
	// LinePayload, if set, returns as a JSON object what a line in the dialect's own line format says,
	// or nil for any other line.
	LinePayload func(line []byte) []byte
	// EventName, if set, returns the name of the SSE event that a payload is sent as.
	EventName func(payload.Value) string
	// NeedsEventNames says that clients act on that name, so that it must be sent.
	NeedsEventNames bool
	// ThinksInText says that its models write <thinking> tags in their text by design, so these are no leak.
	ThinksInText bool
	// ThinkingModels holds words in the names of the models that do so, whichever dialect carries their replies.
	ThinkingModels []string
	// WholeCalls says that a call's arguments come in one piece by design.
	WholeCalls bool
	// Application says that the dialect runs between an application's server and its client.
	// One stream may then hold several replies of a model, with the results of tools between them.
	Application bool

	// Requests reads and writes the dialect's requests. It is nil for a dialect that has none.
	Requests *request.Format
	// Script writes replies, for the probe of a client. It is nil for a dialect that is not served.
	Script *script.Format
	// Clients says which clients of the dialect are known, and what breaks them.
	Clients Clients
	// Usage says what the dialect's report of tokens must hold.
	Usage UsageTraits
	// CallIDsOptional says that a tool call need not have an id.
	CallIDsOptional bool
	// LosesCallIdentity lists the dialect's rules after which a call is bound to lack its id and name.
	LosesCallIdentity []*stream.Rule
	// ErrorEvent returns the bytes of an event that reports an error in the middle of a stream.
	ErrorEvent func(message string) []byte
	// NonStreamingMethod ends the path of a request that is never answered with a stream, where the path says so.
	NonStreamingMethod string
	// StopRepeats says that a plain stop may come on every chunk, so that it ends the stream only if no more follows.
	StopRepeats bool
	// ContentType is the media type of a streamed body, if it is not text/event-stream.
	ContentType string
}

// UsageTraits says what a dialect's report of tokens must hold.
type UsageTraits struct {
	// RequiresCounts says that input and output are always sent. Other dialects leave out a zero.
	RequiresCounts bool
	// RequiresTotal says that a total is always sent.
	RequiresTotal bool
	// OmitsTotal, if set, reports whether a final stream is of a kind that is an exception to that.
	OmitsTotal func(*stream.Stream) bool
	// TotalHoldsReasoning says that the total must include reasoning, which is counted apart from the output.
	TotalHoldsReasoning bool
	// FirstIsProvisional says that the report in the opening event is a guess, which a later one may lower.
	FirstIsProvisional bool
	// MayStartAgain says that the count of output begins again after the server has run a tool of its own.
	MayStartAgain bool
	// PartialAfter lists the dialect's rules after which only a part of the report is there.
	PartialAfter []*stream.Rule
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
	Alone                  // a non-streaming response
)

// A Decoder reads the payloads of one stream into its reply.
type Decoder interface {
	// Decode takes a JSON object.
	Decode(payload.Value)
	// Close is called once, when the stream's evidence and status are known, unless it had no events.
	// The decoder is not used again.
	Close()
}

// A MissingReader is a decoder that has a rule of its own for required fields that are absent or null.
type MissingReader interface {
	// Missing reports whether it has taken the misfit.
	Missing(shape.Misfit) bool
}

// A DoneReader is a decoder that says itself what [DONE] means.
type DoneReader interface {
	Done()
}
