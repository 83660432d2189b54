package probe

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/redact"
)

// A trial is one run of one scenario. It gathers findings and conclusions, and the gravest decides.
type trial struct {
	*session
	scenario *Scenario

	outcome  Outcome // the gravest conclusion so far
	summary  string
	findings []*Finding
	lost     error // why a request that was sent only once got no response
}

// conclude says how a part of the scenario ended. Of equally grave conclusions the first stands.
func (t *trial) conclude(outcome Outcome, format string, arguments ...any) {
	t.guard.Lock()
	defer t.guard.Unlock()
	if outcome.isGraverThan(t.outcome) {
		t.outcome = outcome
		t.summary = fmt.Sprintf(format, arguments...)
	}
}

// stream sends a step, puts the reply through all the rules, and compares it with its twin if it has one.
// It returns nil if there is no output to look at, and the trial's outcome then says why.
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
		message := fmt.Sprintf("the request is in %s, and the reply is in %s", t.column.Dialect, reply.Dialect)
		t.flag(Fault, reply, wrongDialect.At(reply.start(), message))
		return nil
	}
	for _, f := range reply.findings {
		t.weigh(reply, f)
	}
	// Wrong arguments are not the model's doing where the server is known to spoil calls.
	if t.blamedBefore[callsDiffer] || reply.breaksProtocol() {
		t.acquitArguments(reply)
	}
	if isMissing || reply.Error != nil {
		return nil
	}
	// A stream without usage is the probe's own doing, and no habit of the server.
	if reply.Complete && st.WantsUsage {
		t.update(func() { t.column.Habits.Add(reply.Track) })
		t.recordWait(reply)
	}
	if reply.Complete && st.twin {
		t.compareWithTwin(st, reply)
	}
	return reply
}

// examineRefusal judges an HTTP error in answer to a legal request.
func (t *trial) examineRefusal(reply *Reply) {
	status := reply.Exchange.Status
	saysNothingOfTheRequest := status == http.StatusForbidden || status == http.StatusRequestTimeout
	switch {
	case saysNothingOfTheRequest, status > http.StatusNotImplemented:
		t.conclude(Untested, "the server answered with %s", reply.failure())
	case reply.isRejected(), status == http.StatusNotImplemented:
		t.conclude(Unsupported, "the server answered with %s", reply.failure())
	default:
		t.flag(Fault, reply, serverError.At(reply.start(), "the server answered with "+reply.failure()))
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
	// Only what fails the run is an error.
	if outcome == Fault {
		f.Severity = stream.SeverityError
	} else {
		f.Severity = min(f.Severity, stream.SeverityWarning)
	}
	f = redact.SecretsOf(reply.Exchange).Finding(f)
	f.Origin = stream.Origin{Source: reply.Source, Stream: reply.Number, ID: reply.ID, Model: reply.Model}
	found := &Finding{Finding: f, Outcome: outcome, Reply: reply, Column: t.column, Scenario: t.scenario}

	i := slices.IndexFunc(t.findings, func(earlier *Finding) bool { return earlier.Rule == f.Rule })
	switch {
	case i < 0:
		t.findings = append(t.findings, found)
	case outcome.isGraverThan(t.findings[i].Outcome):
		t.findings[i] = found
	}
}

// acquitModel withdraws what the rules blamed on the model in a reply, once the server is shown to have caused it.
func (t *trial) acquitModel(reply *Reply) {
	t.findings = slices.DeleteFunc(t.findings, func(f *Finding) bool {
		return f.Reply == reply && (f.Outcome == Model || f.Outcome == Ignored)
	})
}

// acquitArguments is [trial.acquitModel] for the findings about arguments alone.
func (t *trial) acquitArguments(reply *Reply) {
	t.findings = slices.DeleteFunc(t.findings, func(f *Finding) bool {
		id := ruleID(f.Rule.ID)
		return f.Reply == reply && (id == argumentsInvalid || id == argumentsMisfit) && f.Outcome != Fault
	})
}

// hasFault reports whether a fault has been found.
func (t *trial) hasFault() bool {
	return slices.ContainsFunc(t.findings, func(f *Finding) bool { return f.Outcome == Fault })
}

func (t *trial) result() *Result {
	result := &Result{Scenario: t.scenario, Outcome: t.outcome, Summary: t.summary}
	for _, f := range t.findings {
		if f.Outcome == Ignored && t.Strict {
			f.Outcome = Fault
			f.Severity = stream.SeverityError
		}
		if matchesAny(t.Ignore, f.Rule.ID) {
			continue
		}
		result.Findings = append(result.Findings, f)
		if f.Outcome.isGraverThan(result.Outcome) {
			result.Outcome = f.Outcome
		}
	}
	if result.Outcome == "" { // the scenario ended at a finding that the user accepts
		result.Outcome = Untested
		result.Summary = "it stopped at a finding that --ignore accepts"
	}
	decider := result.Decider()
	if decider != nil {
		result.Summary = decider.Message
	}
	return result
}

// hasFaultOf reports whether a rule has found a fault.
func (t *trial) hasFaultOf(rule *stream.Rule) bool {
	return slices.ContainsFunc(t.findings, func(f *Finding) bool { return f.Outcome == Fault && f.Rule == rule })
}
