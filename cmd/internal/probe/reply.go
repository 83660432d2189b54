package probe

import (
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Reply is a response to a step.
type Reply struct {
	*spend.Response
	sent     step
	request  *live.Request
	findings stream.Findings // of all the rules

	track       *diff.Track         // for the table of habits
	events      *describe.Recording // for a page to show
	nonStreamed *Reply              // that it was compared with, if any
}

func (r *Reply) evidence() Evidence {
	e := Evidence{Command: curlOf(r.request), Capture: r.Capture, Stream: r.Stream, Events: r.events}
	if r.nonStreamed != nil {
		e.NonStreamedCapture = r.nonStreamed.Capture
	}
	return e
}

// choice returns the first choice, which is empty if there is none.
func (r *Reply) choice() *stream.Choice {
	if len(r.Choices) == 0 {
		return new(stream.Choice)
	}
	return r.Choices[0]
}

func (r *Reply) text() string { return r.choice().Content.String() }

func (r *Reply) calls() []*stream.Call { return r.choice().Calls }

func (r *Reply) hitLimit() bool { return r.choice().Outcome == stream.HitLimit }

// hasAnswer reports whether there is output besides reasoning.
func (r *Reply) hasAnswer() bool { return r.text() != "" || len(r.calls()) > 0 }

// showsReasoning reports whether reasoning came, as text or as a signature.
func (r *Reply) showsReasoning() bool {
	return r.choice().Reasoning.Len() > 0 || len(r.choice().Signatures) > 0
}

// outputSize returns the bytes of text, reasoning and arguments in all choices.
func (r *Reply) outputSize() int {
	size := 0
	for _, choice := range r.Choices {
		size += choice.Content.Len() + choice.Reasoning.Len()
		for _, call := range choice.Calls {
			size += call.Arguments.Len()
		}
	}
	return size
}

// outputTokens returns the reported output, with reasoning.
func (r *Reply) outputTokens() (tokens int, isKnown bool) {
	if r.Usage == nil {
		return 0, false
	}
	return spend.Tokens(r.Usage.AllOutput()), r.Usage.AllOutput().Sent
}

// inputTokens returns the reported input, with cached tokens.
func (r *Reply) inputTokens() (tokens int, isKnown bool) {
	if r.Usage == nil {
		return 0, false
	}
	return spend.Tokens(r.Usage.AllInput()), r.Usage.AllInput().Sent
}

// reasoningTokens returns the part of the output that is reported as reasoning.
func (r *Reply) reasoningTokens() int {
	if r.Usage == nil {
		return 0
	}
	return spend.Tokens(r.Usage.Reasoning)
}

// reasonedToTheLimit reports whether the limit cut a reply in which the model reasoned, openly or not.
func (r *Reply) reasonedToTheLimit() bool {
	return r.hitLimit() && (r.showsReasoning() || r.reasoningTokens() > 0 || !r.hasAnswer())
}

// has reports whether a rule of package validate has a finding.
func (r *Reply) has(rule ruleID) bool {
	return slices.ContainsFunc(r.findings, func(f stream.Finding) bool { return f.Rule.ID == string(rule) })
}

// breaksProtocol reports whether the rules blame the server for an error, other than an ignored option.
func (r *Reply) breaksProtocol() bool {
	return slices.ContainsFunc(r.findings, func(f stream.Finding) bool {
		isServers := f.Blame != stream.Model && f.Blame != stream.Caller
		isIgnoredOption := slices.Contains(unmetDemands(), ruleID(f.Rule.ID))
		return f.Severity == stream.SeverityError && isServers && !isIgnoredOption
	})
}

// isRejected reports whether the server blames the request.
func (r *Reply) isRejected() bool {
	return http.StatusBadRequest <= r.Exchange.Status && r.Exchange.Status < http.StatusInternalServerError
}

// isBadRequest reports whether the server objects to what the request holds.
func (r *Reply) isBadRequest() bool {
	return r.Exchange.Status == http.StatusBadRequest || r.Exchange.Status == http.StatusUnprocessableEntity
}

// failedByChance reports whether a reply failed in a way that a healthy server does now and then.
func (r *Reply) failedByChance() bool {
	status := r.Exchange.Status
	isServerError := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	wasCutOff := !r.Complete && r.Exchange.Ending == stream.ServerHangUp
	return isServerError || wasCutOff || (r.Error != nil && !r.Refused())
}

// trouble says what a reply failed with.
func (r *Reply) trouble() string {
	if r.Error == nil {
		return "a lost connection"
	}
	return r.Failure()
}

// start returns the place of the first event.
func (r *Reply) start() stream.Position {
	return stream.Position{Line: max(1, r.Line), Column: 1}
}

// finish returns the place of the finish reason, or else of the last event.
func (r *Reply) finish() stream.Position {
	if r.choice().FinishAt.Line > 0 {
		return r.choice().FinishAt
	}
	return stream.Position{Line: max(1, r.LastLine), Column: 1}
}
