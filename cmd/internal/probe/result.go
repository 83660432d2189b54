package probe

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// An Outcome is how a scenario ended.
type Outcome string

// The outcomes.
const (
	Fault       Outcome = "fault"
	Ignored     Outcome = "ignored"
	Model       Outcome = "model"
	Untested    Outcome = "untested"
	Unsupported Outcome = "unsupported"
	Pass        Outcome = "pass"

	// NotApplicable is a scenario that a client's dialect does not have, which is no lack of the client's.
	NotApplicable Outcome = "n/a"
)

// outcomes lists the outcomes, the most severe first. A scenario with several parts gets the most severe of theirs.
func outcomes() []Outcome {
	return []Outcome{Fault, Ignored, Model, Untested, Unsupported, NotApplicable, Pass}
}

// rank grows with an outcome's severity. No outcome at all has the lowest.
func (o Outcome) rank() int {
	if o == "" {
		return 0
	}
	return len(outcomes()) - slices.Index(outcomes(), o)
}

// wasTested reports whether the outcome says anything about the target.
func (o Outcome) wasTested() bool { return o != Untested && o != Unsupported && o != NotApplicable }

// isProblem reports whether the outcome is one that the target's owner must mend.
func (o Outcome) isProblem() bool { return o == Fault || o == Ignored }

// Meanings explains the outcomes of a server in a few words each.
func Meanings() map[Outcome]string {
	return map[Outcome]string{
		Fault:       "the server is wrong, whatever the model said",
		Ignored:     "the server accepted an option, and it had no effect",
		Model:       "the stream is right, but the model gave a poor answer",
		Untested:    "the test could not be made, so it says nothing",
		Unsupported: "the server refuses the option, or the dialect lacks it",
		Pass:        "the needed output came, and it is right",
	}
}

// A Report is the results of a run, so far.
type Report struct {
	Targets     []*Target
	Scenarios   []*Scenario
	Columns     []*Column
	Meanings    map[Outcome]string // of the outcomes that its targets can have
	Interrupted bool
	Conclusion  view.Text // the last line, after the count of the outcomes; may be empty

	// ByScenario says that each scenario's problems are described apart, by their own details. A client's are,
	// since one rule has another cause and cure in each.
	ByScenario bool
	// OnlyIntroduced says that a fault fails the run only if the first target does not show it.
	OnlyIntroduced bool
}

// A Column is the results of one target in one dialect.
type Column struct {
	Target  *Target
	Dialect stream.Dialect
	Results []*Result // in the order of the report's scenarios

	Activity  string   // what it is doing now, such as waiting for a rate limit
	Stopped   string   // why the scenarios that were left were not run
	Shortfall string   // "what: why", of something untested that matters too much for the run to succeed
	Notes     []string // how the requests were changed to suit the server
	Spent     spend.Cost

	dialect *assemble.Dialect
	habits  diff.Profile // of its complete streams
}

// A Result is the outcome of one scenario.
type Result struct {
	Scenario *Scenario
	Outcome  Outcome
	Summary  string
	Findings []*Finding // at most one for each rule
}

// A Finding is something wrong, and how much it counts.
type Finding struct {
	stream.Finding
	Evidence
	Outcome Outcome // [Fault], [Ignored] or [Model]; "" for a warning or note that is only listed

	column       *Column
	scenario     *Scenario
	byDesignOf   string // the provider that is made to work this way, if one is
	isIntroduced bool   // the first target does not show it in this dialect and scenario
	isAccepted   bool   // by the baseline
}

// Evidence is what lets a user see a finding for themselves. Any of it may be missing.
type Evidence struct {
	Command string // that repeats the exchange
	Capture string // the file that holds the exchange
	// NonStreamedCapture holds the response with streaming off that the stream was compared with.
	NonStreamedCapture string
	Details            []view.Row // more to say, in a report by scenario

	// Stream is the response that the finding's position is in, and Events lets a page show it.
	Stream *stream.Stream
	Events *describe.Recording
}

// A Policy says what findings count for.
type Policy struct {
	Strict bool     // an ignored option is a fault, and so is what a provider breaks by design
	Ignore []string // ids or patterns of the rules whose findings are dropped
}

// Ignores reports whether the findings of a rule are dropped.
func (p Policy) Ignores(rule *stream.Rule) bool { return matchesAny(p.Ignore, rule.ID) }

// Add appends the result of the next scenario. Its outcome becomes the most severe of its own and its findings'.
func (c *Column) Add(result *Result, policy Policy) {
	isIgnored := func(f *Finding) bool { return policy.Ignores(f.Rule) }
	result.Findings = slices.DeleteFunc(result.Findings, isIgnored)
	for _, f := range result.Findings {
		f.column = c
		f.scenario = result.Scenario
		if f.Outcome == Ignored && policy.Strict {
			f.Outcome = Fault
		}
		// Only a fault is an error.
		f.Severity = min(f.Severity, stream.SeverityWarning)
		if f.Outcome == Fault {
			f.Severity = stream.SeverityError
		}
		if f.Outcome.rank() > result.Outcome.rank() {
			result.Outcome = f.Outcome
		}
	}
	if result.Outcome == "" {
		result.Outcome = Untested
		result.Summary = "it stopped at a finding that is accepted, by --ignore or as the provider's design"
	}
	decider := result.Decider()
	if decider != nil {
		result.Summary = decider.Message
	}
	c.Results = append(c.Results, result)
}

// Decider returns the finding that gave the result its outcome, or nil if none did.
// Of several, it is one that is new to the user.
func (r *Result) Decider() *Finding {
	deciders := slices.DeleteFunc(slices.Clone(r.Findings), func(f *Finding) bool { return f.Outcome != r.Outcome })
	if len(deciders) == 0 {
		return nil
	}
	return slices.MinFunc(deciders, compareUrgency)
}

// findings returns the findings that meet a condition, column by column.
func (r *Report) findings(isWanted func(*Finding) bool) []*Finding {
	var all []*Finding
	for _, column := range r.Columns {
		for _, result := range column.Results {
			all = append(all, result.Findings...)
		}
	}
	return slices.DeleteFunc(all, func(f *Finding) bool { return !isWanted(f) })
}

// Fails reports whether there is a fault that the user has not said to let pass.
func (r *Report) Fails() bool { return len(r.findings(r.failsOn)) > 0 }

func (r *Report) failsOn(f *Finding) bool {
	return f.Outcome == Fault && !f.isAccepted && (f.isIntroduced || !r.OnlyIntroduced)
}

// Shortfalls says what could not be tested that keeps a run without a fault from being a success.
func (r *Report) Shortfalls() []string {
	var all []string
	for _, target := range r.untestedTargets() {
		all = append(all, target.Name+": nothing could be tested: "+r.columnsOf(target)[0].Results[0].Summary)
	}
	for _, column := range r.Columns {
		if column.Shortfall != "" && r.wasTested(column.Target) {
			all = append(all, fmt.Sprintf("%s, %s: %s", column.Target.Name, column.Dialect, column.Shortfall))
		}
	}
	return all
}

func (r *Report) columnsOf(target *Target) []*Column {
	return slices.DeleteFunc(slices.Clone(r.Columns), func(c *Column) bool { return c.Target != target })
}

func (r *Report) wasTested(target *Target) bool {
	return slices.ContainsFunc(r.columnsOf(target), (*Column).answered)
}

func (r *Report) untestedTargets() []*Target {
	return slices.DeleteFunc(slices.Clone(r.Targets), r.wasTested)
}

// letterOf names a target by its place on the command line.
func (r *Report) letterOf(target *Target) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	index := slices.Index(r.Targets, target)
	if index < len(letters) {
		return letters[index : index+1]
	}
	return strconv.Itoa(index + 1)
}

// answered reports whether any scenario could be tested.
func (c *Column) answered() bool {
	return slices.ContainsFunc(c.Results, func(r *Result) bool { return r.Outcome.wasTested() })
}

// isSilent reports whether the column has stopped with nothing tested.
func (c *Column) isSilent() bool { return c.Stopped != "" && !c.answered() }

// isNotServed reports whether the target does not speak the column's dialect.
func (c *Column) isNotServed() bool { return c.isSilent() && c.Results[0].Outcome == Unsupported }

// ResultOf returns the result of a scenario, or nil if it has not come yet.
func (c *Column) ResultOf(scenario *Scenario) *Result {
	for _, result := range c.Results {
		if result.Scenario == scenario {
			return result
		}
	}
	return nil
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
