package inspect

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/textpath"
	"github.com/ssescope/ssescope/internal/provider"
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
	// Lean is for a caller that only checks or counts streams, or wants their texts and calls. It saves time and
	// memory by dropping what no rule looks at: logprobs, audio, extensions, raw JSON and, where a stream has
	// no request, its list of parts. [Message] and [Completion] need those, so do not use them with it.
	Lean bool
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
func Dialects() []stream.Dialect {
	var names []stream.Dialect
	for _, d := range dialect.All() {
		names = append(names, d.Name)
	}
	return append(names, stream.SSE)
}

// check says which option is wrong, if one is.
func (o *Options) check() error {
	if o.Dialect != "" && !slices.Contains(Dialects(), o.Dialect) {
		return fmt.Errorf("there is no dialect %q; the dialects are %s", o.Dialect, Dialects())
	}
	if !slices.Contains([]Handling{"", Auto, Wire, Paste}, o.Handling) {
		return fmt.Errorf("there is no handling %q; it must be %s, %s or %s", o.Handling, Auto, Wire, Paste)
	}
	if _, known := provider.Named(o.Provider); o.Provider != "" && !known {
		return fmt.Errorf("there is no provider %q; the providers are %s", o.Provider, provider.Names())
	}
	if o.TextPath != "" && o.Dialect != "" && o.Dialect != stream.SSE {
		return errors.New("a text path is for a stream of no known dialect, so it cannot go with the dialect " +
			string(o.Dialect))
	}
	return nil
}

// fixedDialect returns the dialect that every stream is read in, or nil if there is none.
func (o *Options) fixedDialect() (*assemble.Dialect, error) {
	if o.TextPath == "" {
		return dialect.Named(o.Dialect), nil
	}
	d, err := textpath.New(o.TextPath)
	if err != nil {
		return nil, fmt.Errorf("the text path %q cannot be read: %w", o.TextPath, err)
	}
	return d, nil
}
