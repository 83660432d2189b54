// Package input finds streams in whatever holds them. Each form is a value in a package of its own, which can be asked
// whether it matches without changing anything: transcript, log, repr, recording and paste. This package gives each
// line to its form, and each payload to its connection. Forms nest, and each says what evidence survived it.
package input

import (
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/input/recording"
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

// An input is one file or body, being unwrapped.
type input struct {
	router  *route.Router
	options Options
	conn    *connection // for the lines that name no request
	latest  *connection // that had the latest payload, or else conn
	bytes   *sniffer
	top     interface{ close() }
	err     error

	// parsers has one for each depth, because a value stays in use while the text inside it is read.
	parsers    [limit.WrapperDepth + 1]payload.Parser
	contexts   log.Contexts
	recordings recording.Totals
	hints      hints

	readers       int
	payloads      int
	styles        log.Styles
	dialects      map[*assemble.Dialect]bool // that those streams are of
	followsChunk  bool                       // the latest line that was not blank held a payload
	suspectLine   int                        // the latest that has been reported or kept as a lost chunk
	messages      messageLists
	otherFailures []otherFailure
}

func newInput(router *route.Router, options Options) *input {
	in := &input{router: router, options: options, dialects: map[*assemble.Dialect]bool{}}
	var body *bodyReader
	switch {
	case options.Exchange != nil:
		body = in.newBodyReader(in.connect(options.Exchange, ofWire, route.Exact), 0)
	case router.Plain:
		body = in.newBodyReader(in.connect(new(stream.Exchange), ofFile, route.Exact), 0)
	case options.Handling == Wire:
		body = in.newBodyReader(in.connect(new(stream.Exchange), ofWire, route.UntilEnd), 0)
	}
	if body != nil {
		in.conn = body.conn
		in.latest = body.conn
		in.bytes = &body.bytes
		in.top = body
		return in
	}

	in.conn = in.connect(new(stream.Exchange), ofFile, route.Many)
	in.latest = in.conn
	text := in.newLineReader(in.conn, 0)
	in.bytes = &sniffer{events: &text.eventReader, bodyMayBegin: text.bodyMayBegin}
	in.top = text
	if options.Handling == Paste {
		text.markPasted()
	}
	return in
}

// Write takes the next bytes. An error is final.
func (in *input) Write(p []byte) (int, error) {
	var from frame.Origin
	if in.options.Clock != nil {
		from.At = in.options.Clock()
	}
	if in.err == nil {
		in.bytes.write(p, from)
	}
	return len(p), in.err
}

// Settle, Expire and Interrupt serve a source that may pause.

func (in *input) Settle() {
	in.conn.releaseHeld(nil)
	in.conn.Drain()
	in.router.Settle()
}

func (in *input) Expire(now, idle time.Duration) { in.router.Expire(now, idle) }

func (in *input) Interrupt() {
	in.Settle()
	in.conn.Exchange.Ending = stream.Interrupted
}

// close ends the input, and returns why it could not be read or holds no stream.
func (in *input) close() error {
	in.bytes.close()
	in.top.close()
	if in.payloads == 0 && in.router.Streams() == in.hints.unanswered {
		in.readLeftovers()
	}
	in.conn.close()
	if in.err != nil || (in.router.Streams() > 0 && !in.hasOnlyUnreadableReplies()) {
		return in.err
	}
	return &NoStreamError{
		Hint:             in.hints.best(in.recordings.Exchanges),
		LooksLikeCapture: in.hints.isCapture,
		OtherTraffic:     in.recordings.Exchanges > 0 && !in.hints.isCapture && in.hints.form == "",
	}
}

// readLeftovers reads what counts only in an input that holds no stream: the errors of other traffic, a bare list of
// messages, and an error that was printed as plain words.
func (in *input) readLeftovers() {
	for _, other := range in.otherFailures {
		in.conn.reportUnanswered()
		in.conn.Next = other.exchange
		in.conn.Refuse(other.failure)
	}
	in.messages.read(in.conn)
	hasError := len(in.otherFailures) > 0 || len(in.conn.held) > 0
	isOfOtherForm := in.hints.form != "" || in.recordings.Exchanges > 0 || in.options.MayBeAnyFile
	if hasError || isOfOtherForm {
		return
	}
	failure, isError := paste.ErrorIn(in.hints.text)
	if isError {
		failure.Line = in.hints.lineOf(failure.Line)
		in.conn.Refuse(failure)
	}
}

// hasOnlyUnreadableReplies reports whether requests are all that was read, and their replies are in a form that
// cannot be. That the requests pass would then be taken for a verdict on the replies.
func (in *input) hasOnlyUnreadableReplies() bool {
	return in.router.Streams() == in.hints.unanswered && in.hints.unreadable() != ""
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}
