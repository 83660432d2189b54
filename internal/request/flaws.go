package request

import (
	"cmp"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Flaw is a fault in a request that neither its neutral form nor its declaration shows.
type Flaw struct {
	Kind    FlawKind
	Path    string
	Message string // a whole clause, which names the path
	// Tolerated says that many servers accept it, so it only matters where the request was not accepted.
	Tolerated bool
	// MakerOnly says that the dialect's maker refuses it, and that nothing is known of other providers.
	MakerOnly bool
}

// A FlawKind says which rule a flaw breaks.
type FlawKind uint8

// The kinds of flaw.
const (
	Malformed FlawKind = iota
	Empty
	BadArguments
	BadCallID
	BadItemID
	// ReasoningUnusable is reasoning that the server cannot use in the form that it came back in.
	ReasoningUnusable
	// ReasoningSplit is signed reasoning that came back as the fragments that it was streamed in.
	ReasoningSplit
	// Unsigned is reasoning that came back without the signature that it needs.
	Unsigned
	// ResultDropped is a call that the server ran, sent back without the result that it gave.
	ResultDropped
	// SchemaRefused is a tool's schema that the dialect cannot hold.
	SchemaRefused
)

// FlawAt returns a flaw whose message is its path, followed by the formatted words.
func FlawAt(path string, kind FlawKind, format string, arguments ...any) Flaw {
	return Flaw{Kind: kind, Path: path, Message: path + " " + fmt.Sprintf(format, arguments...)}
}

// Tolerate returns the flaw as one that many servers accept.
func (f Flaw) Tolerate() Flaw {
	f.Tolerated = true
	return f
}

// ForMaker returns the flaw as one that only the dialect's maker is known to refuse.
func (f Flaw) ForMaker() Flaw {
	f.MakerOnly = true
	return f
}

// CallLabel names a call by its id or, if it has none, by its tool.
func CallLabel(call stream.Part) string { return excerpt.Quote(cmp.Or(call.CallID, call.Name)) }
