package validate

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/provider"
)

// An outcome is what the server made of a request.
type outcome struct {
	answer  answer
	refusal *provider.Refusal // what its error stands for, or nil
}

type answer uint8

const (
	unanswered answer = iota // or it failed for a reason that says nothing of the request
	accepted
	rejected
)

func outcomeOf(s *stream.Stream) outcome {
	// An error that follows output is not a refusal of the request, whatever its words.
	hasOutput := slices.ContainsFunc(s.Choices, func(c *stream.Choice) bool { return len(c.Parts) > 0 })
	status := s.Exchange.Status
	if status < http.StatusBadRequest && (hasOutput || (s.Events > 0 && s.Error == nil)) {
		return outcome{answer: accepted}
	}

	if s.Error != nil && status < http.StatusBadRequest { // the error came in a stream, or was pasted
		status = s.Error.Status
	}
	var result outcome
	isAboutAccount := status == http.StatusUnauthorized || status == http.StatusTooManyRequests
	if s.Error != nil && !isAboutAccount {
		result.refusal = provider.RefusalOf(s.Error)
	}
	isAboutRequest := status == http.StatusBadRequest || status == http.StatusNotFound ||
		status == http.StatusUnprocessableEntity
	if isAboutRequest || result.refusal.NamesRule() { // a chat template's refusal has the status 500
		result.answer = rejected
	}
	return result
}

// checkRefusal explains the server's error: the cause that its words stand for, and the place that they name.
// It comes after the checks of the request, whose findings are more exact.
func (r *review) checkRefusal(refusal *provider.Refusal) {
	reported := cmp.Or(r.found.Of(assemble.Refused), r.found.Of(assemble.StreamError))
	if r.Error == nil || reported == nil {
		return
	}
	isKnown := refusal.NamesRule()
	// A program may have written down an exception of its own in the same form.
	isOnlyWords := *r.Error == stream.Error{Line: r.Error.Line, Message: r.Error.Message}
	hasNoStatus := r.Refused() && r.Error.Status == 0 && r.Exchange.Status == 0
	switch {
	case isKnown, hasNoStatus && provider.IsAboutRequest(r.Error):
		reported.Blame = stream.Caller
	case hasNoStatus && isOnlyWords && r.sent == nil:
		reported.Blame = stream.ServerOrCapture
	}
	place := r.namedPlace()
	if place != "" {
		related := stream.Related{Position: r.requestPosition(), Message: place}
		reported.Related = append(slices.Clip(reported.Related), related)
	}
	hint := provider.KeyHint(r.Stream)
	if hint != "" {
		related := stream.Related{Position: reported.Position, Message: hint}
		reported.Related = append(slices.Clip(reported.Related), related)
	}
	if isKnown {
		r.raiseCause(refusal, reported.Position, place != "")
	}
	r.checkErrorContentType()
}

// raiseCause raises the rule that a refusal's words stand for, unless the request has shown the fault itself.
func (r *review) raiseCause(refusal *provider.Refusal, at stream.Position, isPlaceShown bool) {
	index := slices.IndexFunc(requestRules, func(rule *stream.Rule) bool { return rule.ID == refusal.Rule })
	rule := requestRules[index] // a test holds each refusal to a rule
	found := r.found.Of(rule)
	if found == nil && rule == schemaUnsupported { // an invalid schema is outside every subset
		found = r.found.Of(schemaInvalid)
	}
	if found != nil {
		found.Severity = stream.SeverityError // what was presumed of the server is now known
		return
	}
	for _, group := range [][]*stream.Rule{definitionRules, messageRules, reasoningRules} {
		explains := func(f stream.Finding) bool {
			return f.Severity == stream.SeverityError && slices.Contains(group, f.Rule)
		}
		if slices.Contains(group, rule) && slices.ContainsFunc(r.found, explains) {
			return
		}
	}
	message := "the server's words mean that " + refusal.Cause
	if r.sent != nil && !isPlaceShown {
		message += "; ssescope did not find the place in this request"
	}
	f := rule.At(at, message)
	f.Severity = stream.SeverityError
	r.found.Add(f) // the words are its evidence, so it does not need the request
}

// checkErrorContentType finds an error that is labelled as a stream.
func (r *review) checkErrorContentType() {
	x := r.Exchange
	if !r.Refused() || r.Framed || !isEventStream(x.Header["content-type"]) {
		return
	}
	f := contentType.At(startOfLine(x.HeadLine),
		"the response is an error, but its content type is text/event-stream, so a client may show an empty reply")
	if x.Status >= http.StatusBadRequest { // the official SDKs go by the status
		f.Severity = stream.SeverityNote
	}
	r.found.Add(f)
}
