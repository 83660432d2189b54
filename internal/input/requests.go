package input

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/transcript"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
)

// This file gives each request that an input holds to the reply that follows it.

// addRequest takes a request, which is that of the connection's next stream.
//
// In a log whose lines name no request, two may wait at once. Nothing then shows which reply is whose, so from there
// on each request is reported alone.
func (c *connection) addRequest(x *stream.Exchange, context *log.Context) {
	c.in.noteExchange(x)
	if waiting := c.Next; waiting != nil && len(waiting.RequestBody) > 0 {
		isCopy := bytes.Equal(waiting.RequestBody, x.RequestBody) && c.requestStyle != context.Style()
		if isCopy {
			return
		}
		mayBeConcurrent := !context.NamesRequest() && (context.At != 0 || context.Time != frame.LogTime{})
		c.overlaps = c.overlaps || mayBeConcurrent
		c.releaseHeld(nil)
		c.reportUnanswered()
	}
	c.Next = x
	c.requestStyle = context.Style()
	if c.overlaps {
		c.reportUnanswered()
	}
}

// reportUnanswered reports the request that waits, as a stream with no events.
func (c *connection) reportUnanswered() {
	x := c.Next
	c.Next = nil
	if x == nil || len(x.RequestBody) == 0 {
		return
	}
	d := cmp.Or(c.in.router.Dialect, dialect.OfRequest(x.URL, payload.JSON(x.RequestBody).Value()))
	if d != nil {
		c.in.hints.unanswered++
		c.in.router.ReportRequest(x, d)
	}
}

// isOtherExchange reports whether the head of a request has been read, which does not ask a model for a reply.
func isOtherExchange(x *stream.Exchange) bool {
	return x != nil && x.Method != "" && !route.AsksModel(x)
}

// dropOtherExchange forgets such a head, as a log that shows one has not gone on to show its body.
func (c *connection) dropOtherExchange() {
	if isOtherExchange(c.Next) && len(c.Next.RequestBody) == 0 {
		c.Next = nil
	}
	if isOtherExchange(c.Exchange) && c.Idle() {
		c.Exchange = new(stream.Exchange)
	}
}

// An otherFailure is an error in answer to a request that does not seem to be for a model. It may be a mistyped one.
type otherFailure struct {
	exchange *stream.Exchange
	failure  stream.Error
}

// refuse takes the error that a transcript shows. That of other traffic counts only if the input holds no stream.
func (c *connection) refuse(failure stream.Error) {
	const maxFailures = 100
	if !isOtherExchange(c.Exchange) {
		c.Refuse(failure)
		return
	}
	if len(c.in.otherFailures) < maxFailures {
		c.in.otherFailures = append(c.in.otherFailures, otherFailure{c.Exchange, failure})
	}
	c.Exchange = new(stream.Exchange)
}

// awaitsBody reports whether the head or the command of a request has been read, and no body.
func awaitsBody(x *stream.Exchange) bool {
	return x != nil && x.Method != "" && len(x.RequestBody) == 0
}

// readRequest takes a request's body. Its URL may be "".
func (r *lineReader) readRequest(body []byte, address string, line int) {
	x := r.conn.Next
	hasHead := awaitsBody(x)
	if !hasHead {
		var secrets redact.Secrets
		x = &stream.Exchange{URL: secrets.URL(address)}
		redact.SetSecrets(x, secrets)
	}
	x.RequestLine = line
	x.Omitted = ""
	transcript.SetRequestBody(x, body, "")
	if !hasHead {
		r.markPasted()
		r.conn.addRequest(x, &r.context)
	}
}

// readCommand takes the request of a curl command. What follows is what curl printed, from its start.
func (r *lineReader) readCommand(x *stream.Exchange) {
	r.endBody()
	r.markPasted()
	if above := r.conn.Next; above != nil && above.Method == "" && len(above.RequestBody) > 0 && awaitsBody(x) {
		// The command takes its body from a variable or a file, which was written above it.
		r.conn.Next = nil
		x.Omitted = ""
		x.RequestLine = above.RequestLine
		transcript.SetRequestBody(x, above.RequestBody, "")
	}
	r.conn.reconnect(x, route.Many)
	r.conn.addRequest(x, &r.context)
	r.conn.kept |= stream.HasStart
	r.conn.Evidence |= stream.HasStart
}

// matchLoggedCommand returns the request of a command that a log has on one line with a request's id, or nil, and
// the words before the command.
func matchLoggedCommand(l *frame.Line) (x *stream.Exchange, prefix []byte) {
	start := transcript.CommandStart(l.Text)
	if start < 0 || !log.NamesRequest(l.Text) {
		return nil, nil
	}
	command := transcript.Command{Request: func(sent *stream.Exchange) { x = sent }}
	command.Add(l)
	command.Close(func(*frame.Line) {})
	if x == nil || len(x.RequestBody) == 0 {
		return nil, nil
	}
	return x, l.Text[:start]
}

// readLoggedCommand gives such a request to the reply with the same id.
func (r *lineReader) readLoggedCommand(x *stream.Exchange, prefix []byte) {
	r.markPasted()
	context := r.in.contexts.Around(prefix, nil, r.outer)
	target := r.enter(&context)
	target.conn.addRequest(x, &context)
}

// skipRequest takes the remains of a request, which cannot be checked.
func (c *connection) skipRequest(line int, context *log.Context) {
	x := new(stream.Exchange)
	if awaitsBody(c.Next) {
		x = c.Next
	}
	x.Omitted = cmp.Or(x.Omitted, unreadRequest(line))
	c.addRequest(x, context)
}

func unreadRequest(line int) string {
	return "the request on line " + strconv.Itoa(line) + " is truncated, shortened or not JSON"
}
