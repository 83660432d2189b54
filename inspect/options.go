package inspect

import (
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/input"
)

// Options say what is known of an input. The zero value detects everything.
type Options struct {
	Source   string         // the input's name, which its streams and findings carry
	Dialect  stream.Dialect // one of [Dialects], or "" to detect it
	Handling Handling       // whether the framing can be blamed on the server
	Provider string         // a provider's name, such as "openai", or "" to detect it
	Request  []byte         // the request's body, for streams that come without one
	// TextPath is for a stream of no known dialect: the JSON path of the text in each payload, such as $.answer.
	TextPath string

	// Exchange says that the input is the body of this response. Its Ending may still be set during reading.
	Exchange *stream.Exchange
	// Clock returns when the bytes that were last read arrived, or 0 if that is unknown.
	Clock func() time.Duration

	// KeepWire fills [stream.Event.Wire].
	KeepWire bool
}

// Handling says whether the bytes may have been changed since the server sent them.
type Handling string

// The kinds of handling. The zero value is the same as Auto.
const (
	Auto  Handling = "auto"  // guess: bare "data:" lines are Wire, and prose or log prefixes mean Paste
	Wire  Handling = "wire"  // the bytes are as the server sent them, so faults of framing are reported
	Paste Handling = "paste" // a person or a logger copied them, so their framing proves nothing
)

// Dialects lists the dialects that can be named in [Options].
func Dialects() []stream.Dialect { return dialect.Names() }

func (o Options) internal() input.Options {
	return input.Options{
		Source:   o.Source,
		Dialect:  o.Dialect,
		Handling: input.Handling(o.Handling),
		Provider: o.Provider,
		Request:  o.Request,
		TextPath: o.TextPath,
		Exchange: o.Exchange,
		Clock:    o.Clock,
		KeepWire: o.KeepWire,
	}
}
