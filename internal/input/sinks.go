package input

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/recording"
	"github.com/ssescope/ssescope/internal/route"
)

// An httpSink takes what a transcript holds.
type httpSink struct{ r *lineReader }

func (s httpSink) Line(l *frame.Line) { s.r.dispatch(l) }

func (s httpSink) IsMidStream() bool { return s.r.isMidStream() }

func (s httpSink) Connection() *route.Connection { return s.r.conn.Connection }

func (s httpSink) EndBody() { s.r.endBody() }

func (s httpSink) Reconnect(x *stream.Exchange, scope route.Scope) { s.r.conn.reconnect(x, scope) }

func (s httpSink) Request(x *stream.Exchange) { s.r.conn.addRequest(x, new(log.Context)) }

func (s httpSink) Refuse(failure stream.Error) { s.r.conn.refuse(failure) }

func (s httpSink) LoseFraming() {
	s.r.framer.Loose = true
	s.r.conn.Evidence &^= stream.HasFraming
}

// A recordingSink takes the responses of a recording.
type recordingSink struct{ r *lineReader }

func (s recordingSink) OpenBody(response recording.Response) recording.Body {
	if len(s.r.printed.current.Elided) > 0 && len(response.RequestBody) > 0 {
		response.RequestBody = nil
		response.Omitted = unreadRequest(response.RequestLine)
	}
	body := s.r.in.openBody(response, s.r.depth+1)
	if response.Record.Exists() {
		context := s.r.in.contexts.OfRecord(response.Record, s.r.context)
		body.setContext(&context)
	}
	return body
}

func (s recordingSink) Unrecorded(reason string) { s.r.in.hints.form = reason }

func (s recordingSink) Fail(err error) { s.r.in.fail(err) }
