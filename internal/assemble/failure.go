package assemble

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// These lengths, in bytes, bound what a finding quotes of a server's error.
const (
	maxStreamErrorBytes = 400
	maxRefusalBytes     = 600
)

// Fail records an error that the server sent in v. The first one is the cause.
func (r *Reply) Fail(v payload.Value) { r.FailWith(provider.ReadError(v), v, StreamError.Breaks) }

// FailWith is like Fail, for an error that the decoder has read itself, or that clients treat in another way.
func (r *Reply) FailWith(failure stream.Error, v payload.Value, breaks stream.Breaks) {
	failure = secretsOf(r.Stream).Failure(failure)
	if r.Error == nil {
		failure.Line = r.event.Line
		r.Error = &failure
		r.failed = true
		f := StreamError.At(r.Locate(v),
			"the server sent an error: "+excerpt.Shorten(failure.String(), maxStreamErrorBytes))
		f.Breaks = breaks
		r.Report(f)
	}
	r.emit(stream.Delta{Kind: stream.Failure, Text: []byte(failure.Message), Source: v})
}

// failWithData records the current event as an error, whether or not its data is JSON.
func (r *Reply) failWithData() {
	failure := stream.Error{Message: string(bytes.TrimSpace(r.event.Data))}
	if v := payload.JSON(r.event.Data).Value(); v.Exists() {
		failure = provider.ReadError(v)
	}
	breaks := StreamError.Breaks
	if !r.event.HasPayload() { // No client sees it, which the framing's own finding says.
		breaks = nil
	}
	r.FailWith(failure, payload.Value{}, breaks)
}

// Refuse makes a final stream of a response that is an error instead.
func Refuse(s *stream.Stream, failure stream.Error) {
	failure = secretsOf(s).Failure(failure)
	s.Error = &failure
	s.Line = failure.Line
	s.LastLine = failure.Line
	s.Status = stream.StatusRefused
	if len(s.Exchange.RequestBody) > 0 {
		s.Evidence |= stream.HasRequest | stream.HasTools
	}

	answer := "an error"
	if failure.Status != 0 {
		answer = "status " + strconv.Itoa(failure.Status)
	}
	message := "the server answered with " + answer + ": " + excerpt.Shorten(failure.String(), maxRefusalBytes)
	f := Refused.At(stream.Position{Line: failure.Line, Column: 1}, message)
	if failure.Status >= http.StatusBadRequest && failure.Status < http.StatusInternalServerError {
		f.Blame = stream.Caller
	}
	s.Findings.Add(f)
	s.Cause = causeOf(f)
	s.Findings.SetOrigin(s)
}

// Withhold replaces what was rebuilt of a final stream, as its events were mixed with another's.
func Withhold(s *stream.Stream, line int) {
	s.Choices = nil
	s.Usage = nil
	s.Raw = payload.Members{}
	s.Status = stream.StatusIncomplete
	s.Complete = false
	message := "this stream overlaps another, and their events carry no id, so it was not rebuilt"
	s.Findings = stream.Findings{ambiguous.At(stream.Position{Line: line, Column: 1}, message)}
	s.Cause = causeOf(s.Findings[0])
	s.Findings.SetOrigin(s)
}

func secretsOf(s *stream.Stream) redact.Secrets { return redact.SecretsOf(s.Exchange) }
