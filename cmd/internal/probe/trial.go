package probe

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// A trial is one run of one scenario. It gathers findings and conclusions, and the most severe decides.
type trial struct {
	*session
	scenario *Scenario

	outcome     Outcome // the most severe conclusion so far
	summary     string
	findings    []*Finding
	wasLost     bool // a request that was sent only once got no response
	wasCompared bool // a stream had the same output as its non-streaming response
}

// conclude says how a part of the scenario ended. Of equally severe conclusions the first stands.
func (t *trial) conclude(outcome Outcome, format string, arguments ...any) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if outcome.rank() > t.outcome.rank() {
		t.outcome = outcome
		t.summary = fmt.Sprintf(format, arguments...)
	}
}

// isStopped reports whether no more may be sent, and if so says why in the trial's outcome.
func (t *trial) isStopped() bool {
	if t.ctx.Err() != nil {
		t.halt(stop{outcome: Untested, reason: "interrupted"})
	}
	t.mutex.Lock()
	reason := t.stop
	t.mutex.Unlock()
	if reason != nil {
		t.conclude(reason.outcome, "%s", reason.reason)
	}
	return reason != nil
}

// stream sends a step, puts the reply through all the rules, and compares it with a non-streaming one if the step
// asks for that. It returns nil if there is no output to look at, and the trial's outcome then says why.
func (t *trial) stream(st step) *Reply {
	return t.examine(st, t.send(st))
}

// examine is [trial.stream] for the reply to a step that has been sent. The reply may be nil.
func (t *trial) examine(st step, reply *Reply) *Reply {
	if reply == nil {
		return nil
	}
	if reply.Refused() {
		t.examineRefusal(reply)
		return nil
	}
	isMissing := assemble.IsMissing(reply.Stream)
	if !isMissing && reply.Error == nil && reply.Dialect != t.column.Dialect {
		message := fmt.Sprintf("the request is in %s, and the response is in %s", t.column.Dialect, reply.Dialect)
		t.flag(Fault, reply, wrongDialect.At(reply.start(), message))
		return nil
	}
	for _, f := range reply.findings {
		t.weigh(reply, f)
	}
	// Wrong arguments are not the model's doing where the server is known to spoil calls.
	if t.blamedBefore[callsDiffer] || reply.breaksProtocol() {
		t.retract(reply, argumentsInvalid, argumentsMisfit)
	}
	if isMissing || reply.Error != nil {
		return nil
	}
	// A stream without usage is the probe's own doing, and no habit of the server.
	if reply.Complete && st.WantsUsage {
		t.update(func() { t.column.habits.Add(reply.track) })
		t.recordWait(reply)
	}
	if reply.Complete && st.isCompared {
		t.compare(st, reply)
	}
	return reply
}

// examineRefusal judges an HTTP error in answer to a legal request.
func (t *trial) examineRefusal(reply *Reply) {
	status := reply.Exchange.Status
	saysNothingOfTheRequest := status == http.StatusForbidden || status == http.StatusRequestTimeout
	switch {
	case saysNothingOfTheRequest, status > http.StatusNotImplemented:
		t.conclude(Untested, "the server answered with %s", reply.Failure())
	case reply.isRejected(), status == http.StatusNotImplemented:
		t.conclude(Unsupported, "the server answered with %s", reply.Failure())
	default:
		t.flag(Fault, reply, serverError.At(reply.start(), "the server answered with "+reply.Failure()))
	}
}

// weigh decides what a finding of package validate counts for in this scenario, and records it.
func (t *trial) weigh(reply *Reply, f stream.Finding) {
	id := ruleID(f.Rule.ID)
	isError := f.Severity == stream.SeverityError
	weight, isWeighed := t.scenario.weights[id]
	switch {
	case isWeighed && weight == expected:
	case isWeighed:
		t.flag(weight, reply, f)
	case id == timingBuffered: // a short reply proves little, and the scenario pace has a surer test
	case f.Severity == stream.SeverityNote:
		t.flag("", reply, f)
	case f.Blame == stream.Caller: // such as a token limit, which the probe has set on purpose
	case slices.Contains(unmetDemands(), id):
		if reply.sent.option != nil {
			f.Rule = reply.sent.option
		}
		t.flag(Ignored, reply, f)
	case isError && f.Blame == stream.Model && reply.sent.hasStrictTools() && reply.sent.forcesCall():
		t.flag(Ignored, reply, f)
	case isError && f.Blame == stream.Model:
		t.flag(Model, reply, f)
	case isError:
		t.flag(Fault, reply, f)
	case t.scenario.testsFormat && f.Blame != stream.Model && len(f.Breaks) > 0:
		t.flag(Fault, reply, f)
	default:
		t.flag("", reply, f)
	}
}

// flag records a finding with the outcome that it stands for, or with none if it is only to be listed.
func (t *trial) flag(outcome Outcome, reply *Reply, f stream.Finding) {
	f = redact.SecretsOf(reply.Exchange).Finding(f)
	f.Origin = stream.Origin{Source: reply.Source, Stream: reply.Number, ID: reply.ID, Model: reply.Model}
	found := &Finding{Finding: f, Outcome: outcome, Evidence: reply.evidence()}
	if t.isByDesign(reply, f.Rule) {
		found.Outcome = ""
		found.byDesignOf = reply.Provider
	}

	i := slices.IndexFunc(t.findings, func(earlier *Finding) bool { return earlier.Rule == f.Rule })
	switch {
	case i < 0:
		t.findings = append(t.findings, found)
	case found.Outcome.rank() > t.findings[i].Outcome.rank():
		t.findings[i] = found
	}
}

// isByDesign reports whether a reply's provider is made to break a rule. A chunk without choices may also be
// one with usage, which is not the provider's design.
func (t *trial) isByDesign(reply *Reply, rule *stream.Rule) bool {
	mayBeUsage := ruleID(rule.ID) == choicesEmpty && reply.Usage != nil
	return provider.ByDesign(reply.Provider, rule.ID) && !mayBeUsage && !t.Strict
}

// retract withdraws what some rules, or all if none is given, blamed on the model in a reply,
// once the server is shown to have caused it.
func (t *trial) retract(reply *Reply, rules ...ruleID) {
	t.findings = slices.DeleteFunc(t.findings, func(f *Finding) bool {
		isBlamed := f.Outcome == Model || f.Outcome == Ignored
		if len(rules) > 0 {
			isBlamed = f.Outcome != Fault && slices.Contains(rules, ruleID(f.Rule.ID))
		}
		return f.Stream == reply.Stream && isBlamed
	})
}

// hasFault reports whether a fault has been found by a rule, or by any if it is nil.
func (t *trial) hasFault(rule *stream.Rule) bool {
	return slices.ContainsFunc(t.findings, func(f *Finding) bool {
		return f.Outcome == Fault && (rule == nil || f.Rule == rule)
	})
}
