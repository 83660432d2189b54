package input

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
	"github.com/ssescope/ssescope/internal/route"
)

// Options say what is known of an input. Package inspect has the public ones, and documents them.
type Options struct {
	Source   string
	Dialect  stream.Dialect
	Handling Handling
	Provider string
	Request  []byte
	TextPath string
	Exchange *stream.Exchange
	Clock    func() time.Duration
	KeepWire bool

	// RequestURL is where Request was sent, or "".
	RequestURL string
	// InFolder says that the input is one of many that were not named. A capture of a failed GET is then not
	// reported, since a proxy saves all that a client sends.
	InFolder bool
	// MayBeAnyFile says that nothing shows the input to be meant for reading, as with source code in a folder.
	// An error that it has only in plain words is then not taken for a refusal.
	MayBeAnyFile bool
	// ReadBodyFile, if set, returns a body that a recording keeps in a file of its own, by the name that it gives.
	ReadBodyFile func(name string) ([]byte, error)

	// Lean is for a command that only checks or counts streams, or wants their texts and calls. It saves time and
	// memory by dropping what no rule looks at: logprobs, audio, extensions, raw JSON and, where a stream has
	// no request, its list of parts. A message cannot be written from such a stream.
	Lean bool
	// CountsNotes is for a command that shows only how many notes there are. A note's message is then its rule's summary.
	CountsNotes bool
}

// Handling says whether the bytes may have been changed since the server sent them.
type Handling string

// The kinds of handling, as package inspect documents them.
const (
	Auto  Handling = "auto"
	Wire  Handling = "wire"
	Paste Handling = "paste"
)

func (o *Options) newRouter(observer stream.Observer) (*route.Router, error) {
	err := o.check()
	if err != nil {
		return nil, err
	}
	fixed, err := o.fixedDialect()
	if err != nil {
		return nil, err
	}
	settings := assemble.Settings{
		Provider:    o.Provider,
		Plain:       o.Dialect == stream.SSE && fixed == nil,
		Lean:        o.Lean,
		CountsNotes: o.CountsNotes,
		Owners:      dialect.Owners{},
	}
	return &route.Router{
		Settings:   settings,
		Source:     o.Source,
		Dialect:    fixed,
		Request:    o.Request,
		RequestURL: o.RequestURL,
		Observer:   observer,
	}, nil
}

// check says which option is wrong, if one is.
func (o *Options) check() error {
	if o.Dialect != "" && !slices.Contains(dialect.Names(), o.Dialect) {
		return fmt.Errorf("there is no dialect %q; the dialects are %s", o.Dialect, dialect.Names())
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
