package probe

import (
	"slices"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// An Outcome is how a scenario ended. Only [Fault] fails a run.
type Outcome string

// The outcomes.
const (
	Fault       Outcome = "fault"
	Ignored     Outcome = "ignored"
	Model       Outcome = "model"
	Untested    Outcome = "untested"
	Unsupported Outcome = "unsupported"
	Pass        Outcome = "pass"
)

// Outcomes lists the outcomes, gravest first. A scenario with several parts gets the gravest of theirs.
func Outcomes() []Outcome {
	return []Outcome{Fault, Ignored, Model, Untested, Unsupported, Pass}
}

// Meaning explains the outcome in a few words.
func (o Outcome) Meaning() string {
	switch o {
	case Fault:
		return "the server is wrong, whatever the model said"
	case Ignored:
		return "the server accepted an option, and it had no effect"
	case Model:
		return "the stream is right, but the model gave a poor answer"
	case Untested:
		return "the test could not be made, so it says nothing"
	case Unsupported:
		return "the server refuses the option, or the dialect lacks it"
	default:
		return "the needed output came, and it is right"
	}
}

// WasTested reports whether the outcome says anything about how the server streams.
func (o Outcome) WasTested() bool {
	return o != Untested && o != Unsupported
}

// isGraverThan reports whether o comes before other in [Outcomes]. No outcome at all is the least grave.
func (o Outcome) isGraverThan(other Outcome) bool {
	if o == "" || other == "" {
		return o != ""
	}
	return slices.Index(Outcomes(), o) < slices.Index(Outcomes(), other)
}

// A Report is the results of a run, so far.
type Report struct {
	Targets     []*Target
	Scenarios   []*Scenario
	Columns     []*Column
	Interrupted bool
}

// A Column is the results of one target in one dialect.
type Column struct {
	Target  *Target
	Dialect stream.Dialect
	Results []*Result // in the order of the report's scenarios

	Activity string   // what it is doing now, such as waiting for a rate limit
	Stopped  string   // why the scenarios that were left were not run
	Notes    []string // how the requests were changed to suit the server
	Spent    Cost
	Habits   diff.Profile // of its complete streams

	dialect *assemble.Dialect
	folder  string // of its captures
}

// A Result is the outcome of one scenario.
type Result struct {
	Scenario *Scenario
	Outcome  Outcome
	Summary  string
	Findings []*Finding // at most one for each rule
}

// Decider returns the finding that gave the result its outcome, or nil if none did.
func (r *Result) Decider() *Finding {
	for _, f := range r.Findings {
		if f.Outcome == r.Outcome {
			return f
		}
	}
	return nil
}

// A Finding is something wrong with a reply, and how much it counts.
type Finding struct {
	stream.Finding
	Outcome  Outcome // [Fault], [Ignored] or [Model]; "" for a warning or note that is only listed
	Reply    *Reply
	Column   *Column
	Scenario *Scenario
}

func newReport(config Config) *Report {
	r := &Report{Targets: config.Targets, Scenarios: config.Scenarios}
	for _, target := range config.Targets {
		for _, d := range target.dialects {
			r.Columns = append(r.Columns, &Column{Target: target, Dialect: d.Name, dialect: d})
		}
	}
	return r
}

// ColumnsOf returns the columns of a target.
func (r *Report) ColumnsOf(target *Target) []*Column {
	isOther := func(c *Column) bool { return c.Target != target }
	return slices.DeleteFunc(slices.Clone(r.Columns), isOther)
}

// Count returns the number of results with an outcome.
func (r *Report) Count(outcome Outcome) int {
	count := 0
	for _, column := range r.Columns {
		for _, result := range column.Results {
			if result.Outcome == outcome {
				count++
			}
		}
	}
	return count
}

// UntestedTargets returns the targets of which nothing could be tested.
func (r *Report) UntestedTargets() []*Target {
	wasTested := func(target *Target) bool { return slices.ContainsFunc(r.ColumnsOf(target), (*Column).Answered) }
	return slices.DeleteFunc(slices.Clone(r.Targets), wasTested)
}

// Answered reports whether any scenario could be tested.
func (c *Column) Answered() bool {
	return slices.ContainsFunc(c.Results, func(r *Result) bool { return r.Outcome.WasTested() })
}

// ResultOf returns the result of a scenario, or nil if it has not come yet.
func (c *Column) ResultOf(scenario *Scenario) *Result {
	for _, result := range c.Results {
		if result.Scenario == scenario {
			return result
		}
	}
	return nil
}
