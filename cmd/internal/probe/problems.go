package probe

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A problem is findings of one rule that are reported together, in the order of their columns and scenarios.
type problem []*Finding

// example returns the finding that stands for the others.
func (p problem) example() *Finding { return slices.MinFunc(p, compareUrgency) }

// groupBy gathers findings into a problem for each key, the most urgent first.
func groupBy[Key comparable](findings []*Finding, keyOf func(*Finding) Key) []problem {
	var problems []problem
	for _, f := range findings {
		i := slices.IndexFunc(problems, func(p problem) bool { return keyOf(p[0]) == keyOf(f) })
		if i < 0 {
			problems = append(problems, problem{f})
		} else {
			problems[i] = append(problems[i], f)
		}
	}
	slices.SortStableFunc(problems, func(a, b problem) int { return compareUrgency(a.example(), b.example()) })
	return problems
}

func byRule(f *Finding) *stream.Rule { return f.Rule }

// compareUrgency is negative if a should be read before b: what is new comes first, and then what is severe.
func compareUrgency(a, b *Finding) int {
	novelty := func(f *Finding) int {
		switch {
		case f.isAccepted:
			return 0
		case f.isIntroduced:
			return 2
		default:
			return 1
		}
	}
	return cmp.Or(novelty(b)-novelty(a), b.Outcome.rank()-a.Outcome.rank(), int(b.Severity)-int(a.Severity))
}

// markIntroduced marks each problem of a later target that the first does not have in the same dialect and scenario.
func (r *Report) markIntroduced() {
	for _, f := range r.findings(isProblem) {
		f.isIntroduced = !r.resultAt(r.Targets[0], f.column.Dialect, f.scenario).shows(f)
	}
}

func isProblem(f *Finding) bool { return f.Outcome.isProblem() }

// isPassedOn reports whether a finding is a problem of a later target that the first has too.
func (r *Report) isPassedOn(f *Finding) bool {
	return isProblem(f) && f.column.Target != r.Targets[0] && !f.isIntroduced
}

// resultAt returns a target's result in a dialect and scenario. In a dialect that was not tried, it is unsupported.
func (r *Report) resultAt(target *Target, dialect stream.Dialect, scenario *Scenario) *Result {
	for _, column := range r.columnsOf(target) {
		if column.Dialect == dialect {
			return column.ResultOf(scenario)
		}
	}
	return &Result{Scenario: scenario, Outcome: Unsupported}
}

// shows reports whether a result has a finding of the same rule that counts for as much.
func (r *Result) shows(f *Finding) bool {
	return slices.ContainsFunc(r.Findings, func(own *Finding) bool {
		return own.Rule == f.Rule && own.Outcome.rank() >= f.Outcome.rank()
	})
}
