// Package inspect reads streamed LLM responses, in whatever form they were
// captured, and rebuilds their messages.
//
// A fault in a stream is never an error: it is a [stream.Finding], and reading
// goes on. Any split of the input into reads gives the same result.
package inspect

import (
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/inspect/internal/envelope"
	"github.com/ssescope/ssescope/inspect/internal/route"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/nostream"
)

// Handling says who has had the bytes since the server sent them.
type Handling string

// The kinds of handling. With none given, bare "data:" lines count as the wire, and prose or prefixes make a paste.
const (
	Wire  Handling = "wire"  // nobody: they are the body, so its framing is the server's doing
	Paste Handling = "paste" // a person or a logger, so framing proves nothing
)

// Options say what is known of an input. The zero value detects everything.
type Options struct {
	Source   string         // the input's name
	Dialect  stream.Dialect // one of [Dialects]
	Handling Handling
	Provider string // overrides detection
	Request  []byte // the request's body, for streams that come without one

	// Exchange says that the input is the body of this response. Its ending may be set until the input ends.
	Exchange *stream.Exchange
	// Clock returns when the bytes that were last read arrived, or 0 if that is unknown.
	Clock func() time.Duration
	// KeepWire fills [stream.Event.Wire].
	KeepWire bool
	// Lean leaves out bulk that no rule looks at, such as logprobs, audio and raw forms, so that memory follows the text.
	Lean bool
	// TextPath is for a stream of no known dialect. It is the JSON path of the text in each payload, such as $.answer.
	TextPath string
}

// A NoStreamError says that an input holds no stream, and what it seems to hold instead.
type NoStreamError struct {
	Hint string
	// LooksLikeCapture says that the input records a request to a model, or holds chunks that cannot be read.
	LooksLikeCapture bool
}

func (e *NoStreamError) Error() string { return "no stream found: " + e.Hint }

// Read reads r to its end, and tells the observer what it finds. Memory follows
// the open streams, not the input. After an error, what was read has been reported.
func Read(r io.Reader, options Options, observer stream.Observer) error {
	return NewReader(options, observer).Read(r)
}

// ReadAll returns the streams of r, in order of completion.
func ReadAll(r io.Reader, options Options) ([]*stream.Stream, error) {
	var all []*stream.Stream
	err := Read(r, options, stream.Observer{Stream: func(s *stream.Stream) { all = append(all, s) }})
	return all, err
}

// A Reader is [Read] for an input that may pause.
type Reader struct {
	options Options
	router  *route.Router
	input   *envelope.Input
}

// NewReader prepares to read one input.
func NewReader(options Options, observer stream.Observer) *Reader {
	router := &route.Router{Source: options.Source, Dialect: dialect.Named(options.Dialect), Plain: options.Dialect == stream.SSE,
		Provider: options.Provider, Request: options.Request, Observer: observer, Lean: options.Lean}
	return &Reader{options, router, envelope.New(router, envelope.Options{
		Wire: options.Handling == Wire, Paste: options.Handling == Paste, Exchange: options.Exchange, KeepWire: options.KeepWire})}
}

// Settle reports the streams that have ended, without waiting to see whether
// anything trails them. Call it only from the Read method of the source.
func (r *Reader) Settle() { r.input.Settle() }

// Expire gives up the streams that have been silent for idle.
func (r *Reader) Expire(now, idle time.Duration) { r.router.Expire(now, idle) }

// Interrupt records that the input is about to end because its reader gave up.
// Call it only from the Read method of the source.
func (r *Reader) Interrupt() { r.input.Interrupt() }

// Read reads the source to its end. Call it once.
func (r *Reader) Read(source io.Reader) error {
	contentEncoding := ""
	if r.options.Exchange != nil {
		contentEncoding = r.options.Exchange.Header["content-encoding"]
	}
	plain, err := coding.Decode(source, contentEncoding)
	if err == nil {
		err = r.copy(plain)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		if err = errors.New("the compressed data stops before its end"); r.options.Exchange != nil {
			err = nil // the stream is reported as cut
		}
	}
	hint, closeErr := r.input.Close()
	switch {
	case err != nil:
		return err
	case closeErr == nil && r.router.Streams() == 0:
		return &NoStreamError{Hint: hint, LooksLikeCapture: r.input.LooksLikeCapture()}
	}
	return closeErr
}

func (r *Reader) copy(plain io.Reader) error {
	if r.options.Exchange != nil || r.options.Handling == Wire {
		_, err := io.Copy(timedWriter{r}, plain)
		return err
	}
	text := transform.NewWriter(timedWriter{r}, unicode.BOMOverride(transform.Nop))
	if _, err := io.Copy(text, plain); err != nil {
		return err
	}
	return text.Close()
}

type timedWriter struct{ *Reader }

func (w timedWriter) Write(p []byte) (int, error) {
	var at time.Duration
	if w.options.Clock != nil {
		at = w.options.Clock()
	}
	return len(p), w.input.Write(p, at)
}

// Decompress undoes gzip or zstd, if r begins as one of them does. [Read] does this itself.
func Decompress(r io.Reader) (io.Reader, error) { return coding.Decode(r, "") }

// Dialects lists the dialects that can be named in [Options].
func Dialects() []stream.Dialect {
	var names []stream.Dialect
	for _, d := range dialect.All() {
		names = append(names, d.Name)
	}
	return append(names, stream.SSE)
}

// Rules lists the rules that are checked while reading a dialect, or any if it is "". Package validate has the rest.
func Rules(of stream.Dialect) []*stream.Rule {
	rules := slices.Concat(frame.Rules(), assemble.Rules(), []*stream.Rule{nostream.Rule})
	for _, d := range dialect.All() {
		if of == "" || of == d.Name {
			rules = append(rules, d.Rules...)
		}
	}
	return rules
}
