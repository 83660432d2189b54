package validate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/wire"
)

var usageRules = []*stream.Rule{countInvalid, countMissing, totalSmall, totalLarge, detailExceeds, usageZero}

var countInvalid = &stream.Rule{
	ID: "usage-count-invalid", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "A token count is negative, fractional or not a number",
	Advice:  "Typed clients reject the chunk, and costs come out wrong. It is usually a gateway's estimate, or its subtraction of cached tokens.",
	Basis:   "Every dialect's counts are integers",
}

var countMissing = &stream.Rule{
	ID: "usage-count-missing", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "Usage lacks a count that the dialect requires",
	Advice:  "Clients that add it up get null or NaN. Send input, output and, where the dialect has one, the total.",
	Basis:   "The dialect's schema",
}

var totalSmall = &stream.Rule{
	ID: "usage-total-small", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "The total is less than its parts",
	Advice:  "Any cost or quota worked out from it is wrong. Recompute the total after changing a part.",
	Basis:   "Total = input + output; Gemini and xAI add reasoning",
}

var totalLarge = &stream.Rule{
	ID: "usage-total-large", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The total is more than its parts",
	Advice:  "Some tokens are counted only in the total, as Mistral counts audio. If the excess is the reasoning, as at xAI, this is a note.",
	Basis:   "Total = input + output; Gemini and xAI add reasoning",
}

var detailExceeds = &stream.Rule{
	ID: "usage-detail", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary:     "A detail does not fit the count that it is part of",
	Advice:      "Subtracting it gives a negative number. A gateway from Anthropic must add cached tokens to the input, and one from Gemini must add reasoning to the output.",
	Basis:       "OpenAI's schema calls the details a breakdown; DeepSeek's cache hits and misses make up the input",
	ExplainedBy: []*stream.Rule{totalSmall},
}

var usageZero = &stream.Rule{
	ID: "usage-zero", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "A count is zero, though there is output",
	Advice:  "The call is recorded as free. Pass on the real counts, or send no usage.",
	Basis:   "Not seen in 2,050 healthy recorded streams",
}

func (r *review) checkUsage() {
	u := r.Usage
	if u == nil {
		return
	}
	report := u.Raw.Value()
	if bad := invalidCount(report); bad.Exists() {
		r.flag(countInvalid, u.Position, bad.Path()+" is "+excerpt.Shorten(bad.Raw(), 40))
		return
	}
	if !r.Complete { // only part of the report is there
		return
	}
	hasOutput := slices.ContainsFunc(r.Choices, func(c *stream.Choice) bool { return c.Content.Len()+c.Reasoning.Len()+len(c.Calls) > 0 })
	if in, out := u.AllInput(), u.AllOutput(); hasOutput && (out.Sent && out.Value == 0 || in.Sent && in.Value == 0) {
		r.flag(usageZero, u.Position, fmt.Sprintf("usage is %s in and %s out, though there is output", in, out))
		return
	}
	r.checkPresence(u)
	reasoningIsOutside := r.checkTotal(u)
	r.checkDetails(u, report, reasoningIsOutside)
}

func invalidCount(report payload.Value) payload.Value {
	for m := range report.Children() {
		if m.Kind() == payload.Object && !strings.Contains(m.Name(), "cost") {
			if bad := invalidCount(m); bad.Exists() {
				return bad
			}
		} else if name := m.Name(); m.NonNull() && (strings.HasSuffix(name, "_tokens") || strings.HasSuffix(name, "Count") || strings.HasSuffix(name, "eval_count")) {
			if n, ok := m.Float(); !ok || n < 0 || n != math.Trunc(n) {
				return m
			}
		}
	}
	return payload.Value{}
}

func (r *review) checkPresence(u *stream.Usage) {
	hasTotal := r.Dialect == stream.OpenAIChat || r.Dialect == stream.OpenAIResponses
	switch {
	case !hasTotal && r.Dialect != stream.Anthropic: // the others leave out a zero
	case !u.Input.Sent:
		r.flag(countMissing, u.Position, "usage has no count of input tokens")
	case !u.Output.Sent:
		r.flag(countMissing, u.Position, "usage has no count of output tokens")
	case !u.Total.Sent && hasTotal:
		r.flag(countMissing, u.Position, "usage has no total")
	}
}

// checkTotal also reports whether the sum shows that reasoning is counted apart from the output.
func (r *review) checkTotal(u *stream.Usage) bool {
	if !u.Total.Sent || !u.Input.Sent || !u.Output.Sent && r.Dialect != stream.Gemini {
		return u.ReasoningOutsideOutput
	}
	total, plain := u.Total.Value, u.Input.Value+u.Output.Value+u.ToolInput.Value
	sum := stream.Count{Value: u.Input.Value + u.AllOutput().Value + u.ToolInput.Value, Sent: true}
	if total == sum.Value || total == plain && r.Dialect != stream.Gemini {
		return u.ReasoningOutsideOutput
	}
	message := fmt.Sprintf("the total is %s, but %s in and %s out make %s", u.Total, u.Input, u.AllOutput(), sum)
	if total < sum.Value {
		r.flag(totalSmall, u.Position, message)
		return u.ReasoningOutsideOutput
	}
	f, explained := totalLarge.At(u.Position, message), total == plain+u.Reasoning.Value
	if explained {
		f.Severity, f.Message = stream.SeverityNote, message+"; the rest is the reasoning"
	}
	r.add(f)
	return explained || u.ReasoningOutsideOutput
}

func (r *review) checkDetails(u *stream.Usage, report payload.Value, reasoningIsOutside bool) {
	within := func(name string, part stream.Count, side string, whole stream.Count) {
		if whole.Sent && part.Value > whole.Value {
			r.flag(detailExceeds, u.Position, fmt.Sprintf("%s is %s, more than the %s tokens of %s", name, part, whole, side))
		}
	}
	for details := range report.Children() {
		for part := range details.Children() {
			switch name := part.Name(); {
			case name == "cache_write_tokens" || name == "reasoning_tokens" && reasoningIsOutside:
			case details.Name() == "prompt_tokens_details" || details.Name() == "input_tokens_details":
				within(name, wire.Count(part), "input", u.Input)
			case details.Name() == "completion_tokens_details" || details.Name() == "output_tokens_details":
				within(name, wire.Count(part), "output", u.Output)
			}
		}
	}
	if !u.CacheOutsideInput {
		within("the cached count", u.Cached, "input", u.Input)
	}

	known, _ := provider.Named(r.Provider)
	sum := stream.Count{Sent: len(known.InputParts) > 0}
	for _, name := range known.InputParts {
		part := wire.Count(report.Get(name))
		sum = stream.Count{Value: sum.Value + part.Value, Sent: sum.Sent && part.Sent}
	}
	if sum.Sent && sum != u.Input {
		r.flag(detailExceeds, u.Position, fmt.Sprintf("%s make %s, not the %s tokens of input", strings.Join(known.InputParts, " and "), sum, u.Input))
	}
}
