package probe

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Reply is a response that was read to its end: a stream, a whole reply or a refusal.
type Reply struct {
	*diff.Track
	Request *live.Request
	Body    []byte              // as it came, so it may be compressed and may repeat a credential
	Events  *describe.Recording // for a page to show
	Capture string              // the file that holds the exchange, if it was kept

	sent     step
	findings stream.Findings // of all the rules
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
	return wholeNumber(r.Usage.AllOutput())
}

// inputTokens returns the reported input, with cached tokens.
func (r *Reply) inputTokens() (tokens int, isKnown bool) {
	if r.Usage == nil {
		return 0, false
	}
	return wholeNumber(r.Usage.AllInput())
}

// reasoningTokens returns the part of the output that is reported as reasoning.
func (r *Reply) reasoningTokens() int {
	if r.Usage == nil {
		return 0
	}
	tokens, _ := wholeNumber(r.Usage.Reasoning)
	return tokens
}

// wholeNumber keeps an absurd count from overflowing the arithmetic that is done with it.
func wholeNumber(count stream.Count) (int, bool) {
	const most = 1 << 30
	return int(min(max(count.Value, 0), most)), count.Sent
}

// has reports whether a rule of package validate has a finding.
func (r *Reply) has(rule ruleID) bool {
	for _, f := range r.findings {
		if f.Rule.ID == string(rule) {
			return true
		}
	}
	return false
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

// failure gives the status and the server's own words.
func (r *Reply) failure() string {
	words := "no message"
	if r.Error != nil {
		words = excerpt.Shorten(r.Error.String(), 300)
	}
	if r.Exchange.Status < http.StatusBadRequest {
		return words
	}
	return "status " + strconv.Itoa(r.Exchange.Status) + ": " + words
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
