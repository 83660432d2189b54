// Package input finds streams in whatever holds them. A few mechanisms nest:
// HTTP transcripts, line prefixes, quoted values, JSON records, printed objects
// and containers. Each says what evidence survived it.
package input

import (
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/route"
)

// What each kind of capture can prove.
const (
	ofPaste = stream.HasTerminator
	ofFile  = ofPaste | stream.HasFraming | stream.HasStart | stream.HasEnd
	ofWire  = ofFile | stream.HasExactBytes
)

// An Input unwraps one file or body.
type Input struct {
	router  *route.Router
	options Options
	top     *text
	// parsers has one for each depth, because a value stays in use while the text inside it is read.
	parsers    [limit.WrapperDepth + 1]payload.Parser
	taken      int // payloads
	unreadLine int // the latest that has been reported as a lost chunk
	containers containerState
	contexts   contextCache
	clock      dayClock
	hints      hints
	err        error
}

// New begins an input.
func New(router *route.Router, options Options) *Input {
	in := &Input{router: router, options: options}
	switch {
	case options.Exchange != nil:
		in.top = in.newBody(options.Exchange, ofWire, route.Exact, 0)
	case router.Plain:
		in.top = in.newBody(new(stream.Exchange), ofFile, route.Exact, 0)
	case options.Handling == Wire:
		in.top = in.newBody(new(stream.Exchange), ofWire, route.UntilEnd, 0)
	default:
		in.top = in.newText(in.newLink(ofFile), 0)
		if options.Handling == Paste {
			in.top.pasted()
		}
	}
	return in
}

// Write takes the next bytes, with their time if it is known. An error is final.
func (in *Input) Write(p []byte, at time.Duration) error {
	if in.err == nil {
		in.top.writeBytes(p, frame.Origin{At: at})
	}
	return in.err
}

// Settle reports what has ended, without waiting to see what follows.
func (in *Input) Settle() {
	in.top.link.conn.Drain()
	in.router.Settle()
}

// Interrupt records that the reader has given up.
func (in *Input) Interrupt() {
	in.Settle()
	in.top.link.conn.Exchange.Ending = stream.Interrupted
}

// Close ends the input. If it held no stream, the string says what it seems to hold instead.
func (in *Input) Close() (string, error) {
	in.top.close()
	in.top.link.conn.Close()
	in.closeContainers()
	return in.hints.best(), in.err
}

// LooksLikeCapture reports whether an input that held no stream was meant to hold one:
// it records a request to a model, or it has chunks in a form that cannot be read.
func (in *Input) LooksLikeCapture() bool { return in.hints.capture }

func (in *Input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

// A link is the connection that one or more texts feed. A new HTTP head replaces it.
type link struct {
	conn      *route.Connection
	fragments []*fragment // that wait for the next payload
}

func (in *Input) newLink(evidence stream.Evidence) *link {
	return &link{conn: in.router.Connect(new(stream.Exchange), evidence, route.Many)}
}
