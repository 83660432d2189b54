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
	Source   string         // the input's name
	Dialect  stream.Dialect // one of [Dialects]
	Handling Handling
	Provider string // overrides detection
	Request  []byte // the request's body, for streams that come without one
	// TextPath is for a stream of no known dialect: the JSON path of the text in each payload, such as $.answer.
	TextPath string

	// Exchange says that the input is the body of this response. Its ending may be set until the input ends.
	Exchange *stream.Exchange
	// Clock returns when the bytes that were last read arrived, or 0 if that is unknown.
	Clock func() time.Duration

	// KeepWire fills [stream.Event.Wire].
	KeepWire bool
	// Lean leaves out bulk that no rule looks at, such as logprobs, audio and raw forms, so that memory follows
	// the text. There are then no extensions, and [Message] and [Completion] are not whole.
	Lean bool
}

// Handling says who has had the bytes since the server sent them.
type Handling string

// The kinds of handling. The zero value is the same as Auto.
const (
	Auto  Handling = "auto"  // bare "data:" lines count as the wire, and prose or prefixes make a paste
	Wire  Handling = "wire"  // nobody: they are the body, so its framing is the server's doing
	Paste Handling = "paste" // a person or a logger, so framing proves nothing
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
