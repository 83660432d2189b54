package validate

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

var usageRules = []*stream.Rule{
	countInvalid, countMissing, totalSmall, totalLarge, detailExceeds, usageZero, outputUnseen,
}

var countInvalid = &stream.Rule{
	ID:       "usage-count-invalid",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "A token count is negative, fractional or not a number",
	Advice: "Send integers from zero up. Look for a gateway that estimates tokens, or subtracts cached ones. " +
		"Typed clients reject the chunk, and costs come out wrong.",
	Basis: "Every dialect's counts are integers",
}

var countMissing = &stream.Rule{
	ID:       "usage-count-missing",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "Usage lacks a count that the dialect requires",
	Advice: "Send the input, the output and, where the dialect has one, the total. " +
		"Clients that add them up get null or NaN.",
	Basis: "The dialect's schema",
}

var totalSmall = &stream.Rule{
	ID:       "usage-total-small",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "The total of tokens is less than its parts",
	Advice:   "Work out the total again after changing a part. Any cost or quota that rests on it is wrong.",
	Basis:    "Total = input + output; Gemini and xAI add reasoning",
}

var totalLarge = &stream.Rule{
	ID:       "usage-total-large",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The total of tokens is more than its parts",
	Advice: "Use the total for costs: some tokens, such as Mistral's audio, are counted nowhere else. " +
		"If the excess is the reasoning, this is a note.",
	Basis: "Total = input + output; Gemini and xAI add reasoning",
}

var detailExceeds = &stream.Rule{
	ID:       "usage-detail",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A detailed count does not fit the count that it is part of",
	Advice: "In a gateway from Anthropic, add cached tokens to the input; from Gemini, add reasoning to the output. " +
		"A client that subtracts the detail gets a negative number.",
	Basis:       "OpenAI's schema calls the details a breakdown; DeepSeek's cache hits and misses make up the input",
	ExplainedBy: []*stream.Rule{totalSmall},
}

var usageZero = &stream.Rule{
	ID:       "usage-zero",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A token count is zero, though there is output",
	Advice:   "Pass on the real counts, or send no usage. With zeros, the request is recorded as free.",
	Basis:    "Not seen in 2,050 healthy recorded streams",
}

var outputUnseen = &stream.Rule{
	ID:       "usage-output-unseen",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    fullCapture,
	Summary:  "Far more output tokens are billed than were streamed",
	Advice: "Look for output that the server or a gateway dropped, most often a long tool call. " +
		"If the model reasons in private, the usage should say so in its count of reasoning tokens.",
	Basis:       "A token is at least one byte, and there are 4 times as many tokens as bytes and 500 more",
	ExplainedBy: []*stream.Rule{callsAbsent},
}

func (r *review) checkUsage() {
	u := r.Usage
	if u == nil {
		return
	}
	report := u.Raw.Value()
	if invalid := invalidCount(report); invalid.Exists() {
		r.flag(countInvalid, u.Position, invalid.Path()+" is "+excerpt.Shorten(invalid.Raw(), 40))
		return
	}
	if !r.Complete { // Only a part of the report may have come.
		return
	}

	streamed := r.streamedOutput()
	input := u.AllInput()
	output := u.AllOutput()
	if streamed.text+streamed.reasoning > 0 && (isZero(input) || isZero(output)) {
		r.flag(usageZero, u.Position, fmt.Sprintf("usage is %s in and %s out, though there is output", input, output))
		return
	}
	r.checkCountsPresent(u)
	reasoningIsApart := r.checkTotal(u)
	r.checkDetails(u, reasoningIsApart)
	r.checkInputParts(u, report)
	r.checkUnseenOutput(u, streamed, reasoningIsApart)
}

func isZero(count stream.Count) bool {
	return count.Sent && count.Value == 0
}

// invalidCount returns the first count in a report that is not a whole number from zero up.
func invalidCount(report payload.Value) payload.Value {
	for field := range report.Children() {
		name := field.Key()
		if field.Kind() == payload.Object && !bytes.Contains(name, []byte("cost")) {
			if invalid := invalidCount(field); invalid.Exists() {
				return invalid
			}
			continue
		}
		if !field.NonNull() || !namesCount(name) {
			continue
		}
		n, isNumber := field.Float()
		if !isNumber || n < 0 || n != math.Trunc(n) {
			return field
		}
	}
	return payload.Value{}
}

func namesCount(name []byte) bool {
	endsIn := func(suffix string) bool { return bytes.HasSuffix(name, []byte(suffix)) }
	return endsIn("_tokens") || endsIn("Tokens") || endsIn("Count") || endsIn("_count")
}

func (r *review) checkCountsPresent(u *stream.Usage) {
	required := r.dialect.Usage
	switch {
	case required.RequiresCounts && !u.Input.Sent:
		r.flag(countMissing, u.Position, "usage has no count of input tokens")
	case required.RequiresCounts && !u.Output.Sent:
		r.flag(countMissing, u.Position, "usage has no count of output tokens")
	case required.RequiresTotal && !u.Total.Sent && (required.OmitsTotal == nil || !required.OmitsTotal(r.Stream)):
		r.flag(countMissing, u.Position, "usage has no total")
	}
}

// checkTotal holds the total against its parts. It reports whether reasoning is counted apart from the output,
// which the sum can show for a provider that is not known to do so.
func (r *review) checkTotal(u *stream.Usage) (reasoningIsApart bool) {
	strict := r.dialect.Usage.TotalHoldsReasoning
	hasParts := u.Input.Sent && (u.Output.Sent || strict)
	if !u.Total.Sent || !hasParts {
		return u.ReasoningOutsideOutput
	}
	total := u.Total.Value
	plainSum := u.Input.Value + u.Output.Value + u.ToolInput.Value
	sum := u.Input.Value + u.AllOutput().Value + u.ToolInput.Value
	sumWithCache := sum + u.AllInput().Value - u.Input.Value
	if total == sum || total == sumWithCache || (total == plainSum && !strict) {
		return u.ReasoningOutsideOutput
	}

	message := fmt.Sprintf("the total is %s, but %s in and %s out make %.0f", u.Total, u.Input, u.AllOutput(), sum)
	if total < sum {
		r.flag(totalSmall, u.Position, message)
		return u.ReasoningOutsideOutput
	}
	restIsReported := total == plainSum+u.Reasoning.Value
	restIsUnreported := u.ReasoningOutsideOutput && !u.Reasoning.Sent && !strict
	f := totalLarge.At(u.Position, message)
	if restIsReported || restIsUnreported {
		f.Severity = stream.SeverityNote
		f.Message += "; the rest is the reasoning"
	}
	r.add(f)
	return restIsReported || u.ReasoningOutsideOutput
}

func (r *review) checkDetails(u *stream.Usage, reasoningIsApart bool) {
	if !u.CacheOutsideInput {
		r.checkPart("the cached count", u.Cached, u.Input, "tokens of input")
	}
	if !reasoningIsApart {
		r.checkPart("the count of reasoning", u.Reasoning, u.Output, "tokens of output")
	}
	for _, detail := range u.InputDetails {
		r.checkPart(detail.Name, detail.Count, u.Input, "tokens of input")
	}
	for _, detail := range u.OutputDetails {
		r.checkPart(detail.Name, detail.Count, u.Output, "tokens of output")
	}
}

func (r *review) checkPart(name string, part, whole stream.Count, unit string) {
	if whole.Sent && part.Value > whole.Value {
		message := fmt.Sprintf("%s is %s, more than the %s %s", name, part, whole, unit)
		r.flag(detailExceeds, r.Usage.Position, message)
	}
}

// checkInputParts checks the counts that, by the provider's promise, add up to the input.
func (r *review) checkInputParts(u *stream.Usage, report payload.Value) {
	known, _ := provider.Named(r.Provider)
	if len(known.InputParts) == 0 {
		return
	}
	sum := 0.0
	for _, name := range known.InputParts {
		part := assemble.Count(report.Get(name))
		if !part.Sent {
			return
		}
		sum += part.Value
	}
	if sum != u.Input.Value {
		names := strings.Join(known.InputParts, " and ")
		r.flag(detailExceeds, u.Position, fmt.Sprintf("%s make %.0f, not the %s tokens of input", names, sum, u.Input))
	}
}

// streamedOutput measures what the choices hold.
type streamedOutput struct {
	text, reasoning int  // in bytes; text includes the calls
	other           bool // output that has no length to compare, such as audio or a server's own tool
	signedReasoning bool // which stands for reasoning that was not shown
	hitLimit        bool
}

func (r *review) streamedOutput() (streamed streamedOutput) {
	for _, c := range r.Choices {
		streamed.text += c.Content.Len() + c.Refusal.Len()
		streamed.reasoning += c.Reasoning.Len()
		for _, call := range c.Calls {
			streamed.text += len(call.Name) + call.Arguments.Len()
		}
		streamed.other = streamed.other || len(c.Others) > 0 || c.Outcome == stream.Filtered
		streamed.signedReasoning = streamed.signedReasoning || len(c.Signatures) > 0
		streamed.hitLimit = streamed.hitLimit || c.Outcome == stream.HitLimit
	}
	return streamed
}

// A template's own tokens are billed and not streamed, so a small excess is normal.
const (
	unseenFactor = 4
	minUnseen    = 500
)

func (r *review) checkUnseenOutput(u *stream.Usage, streamed streamedOutput, apart bool) {
	tokens := u.Output.Value
	if !apart {
		tokens -= u.Reasoning.Value
	}
	shown := float64(streamed.text)
	if tokens < unseenFactor*shown || tokens < shown+minUnseen || streamed.other {
		return
	}
	// Without a count of reasoning, what was shown of it may be a summary of any length.
	mayHaveReasoned := streamed.reasoning > 0 || streamed.signedReasoning || streamed.hitLimit
	if u.Reasoning.Value == 0 && mayHaveReasoned {
		return
	}
	// Audio, images and rejected predictions are billed as output too. The count of the text alone would be all of it.
	for _, detail := range u.OutputDetails {
		if detail.Count.Value < tokens {
			return
		}
	}
	message := fmt.Sprintf("%.0f output tokens are billed besides reasoning, but only %d bytes of text and calls came",
		tokens, streamed.text)
	r.flag(outputUnseen, u.Position, message)
}
