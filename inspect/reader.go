package inspect

import (
	"errors"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/route"
)

// A reader pushes the bytes of one input through the pipeline.
type reader struct {
	options Options
	router  *route.Router
	input   *input.Input
}

func newReader(options Options, observer stream.Observer) (*reader, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	fixed, err := options.fixedDialect()
	if err != nil {
		return nil, err
	}
	router := &route.Router{
		Source:   options.Source,
		Dialect:  fixed,
		Plain:    options.Dialect == stream.SSE && fixed == nil,
		Provider: options.Provider,
		Request:  options.Request,
		Lean:     options.Lean,
		Observer: observer,
	}
	input := input.New(router, input.Options{
		Wire:     options.Handling == Wire,
		Paste:    options.Handling == Paste,
		Exchange: options.Exchange,
		KeepWire: options.KeepWire,
	})
	return &reader{options: options, router: router, input: input}, nil
}

// Settle, Expire and Interrupt serve a source that may pause.

func (r *reader) Settle() { r.input.Settle() }

func (r *reader) Expire(now, idle time.Duration) { r.router.Expire(now, idle) }

func (r *reader) Interrupt() { r.input.Interrupt() }

var errCompressedCut = errors.New("the compressed data stops before its end")

func (r *reader) read(source io.Reader) error {
	watched := &watchedReader{Reader: source}
	readErr := r.push(watched)
	if errors.Is(readErr, io.ErrUnexpectedEOF) {
		switch {
		case r.options.Exchange != nil: // The stream is reported as cut.
			readErr = nil
		case !watched.failed:
			readErr = errCompressedCut
		}
	}

	hint, closeErr := r.input.Close()
	switch {
	case readErr != nil:
		return readErr
	case closeErr == nil && r.router.Streams() == 0:
		return &NoStreamError{Hint: hint, LooksLikeCapture: r.input.LooksLikeCapture()}
	}
	return closeErr
}

// push decompresses the source and writes it to the input.
func (r *reader) push(source io.Reader) error {
	x := r.options.Exchange
	contentEncoding := ""
	if x != nil {
		contentEncoding = x.Header["content-encoding"]
	}
	plain, err := coding.Decode(source, contentEncoding)
	if err != nil {
		return err
	}
	if x != nil || r.options.Handling == Wire { // A byte order mark is then the server's, and a rule's business.
		_, err := io.Copy(r, plain)
		return err
	}
	text := transform.NewWriter(r, unicode.BOMOverride(transform.Nop))
	if _, err := io.Copy(text, plain); err != nil {
		return err
	}
	return text.Close()
}

func (r *reader) Write(p []byte) (int, error) {
	var at time.Duration
	if r.options.Clock != nil {
		at = r.options.Clock()
	}
	return len(p), r.input.Write(p, at)
}

// A watchedReader tells the source's own errors, such as a cut HTTP body, from those of a decompressor.
type watchedReader struct {
	io.Reader
	failed bool
}

func (w *watchedReader) Read(buffer []byte) (int, error) {
	n, err := w.Reader.Read(buffer)
	if err != nil && err != io.EOF {
		w.failed = true
	}
	return n, err
}
