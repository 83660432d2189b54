package probe

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Problem is everything that one rule has found in a run, so that it can be reported once.
type Problem struct {
	*Finding // the first of the gravest
	Places   []Place
}

// A Place is a column in which a problem showed.
type Place struct {
	Column   *Column
	Findings []*Finding // one for each scenario that showed it
}

// Problems returns a problem for each rule that has a finding, gravest first.
func (r *Report) Problems() []*Problem {
	var problems []*Problem
	byRule := map[*stream.Rule]*Problem{}
	for _, column := range r.Columns {
		for _, result := range column.Results {
			for _, f := range result.Findings {
				if byRule[f.Rule] == nil {
					byRule[f.Rule] = &Problem{Finding: f}
					problems = append(problems, byRule[f.Rule])
				}
				byRule[f.Rule].add(f)
			}
		}
	}
	slices.SortStableFunc(problems, func(a, b *Problem) int { return compareGravity(a.Finding, b.Finding) })
	return problems
}

func (p *Problem) add(f *Finding) {
	if compareGravity(f, p.Finding) < 0 {
		p.Finding = f
	}
	if len(p.Places) == 0 || p.Places[len(p.Places)-1].Column != f.Column {
		p.Places = append(p.Places, Place{Column: f.Column})
	}
	place := &p.Places[len(p.Places)-1]
	place.Findings = append(place.Findings, f)
}

// compareGravity is negative if a is the graver.
func compareGravity(a, b *Finding) int {
	switch {
	case a.Outcome.isGraverThan(b.Outcome):
		return -1
	case b.Outcome.isGraverThan(a.Outcome):
		return 1
	default:
		return int(b.Severity) - int(a.Severity)
	}
}

// A Change is a fault or an ignored option that one target shows in a dialect, and another does not.
type Change struct {
	Rule    *stream.Rule
	Dialect stream.Dialect
}

// OnlyIn returns what one target shows and the other does not. A problem counts only where
// the other has run one of its scenarios in that dialect, so that it had the chance to show.
func (r *Report) OnlyIn(one, other *Target) []Change {
	var changes []Change
	for _, problem := range r.Problems() {
		if problem.Outcome != Fault && problem.Outcome != Ignored {
			continue
		}
		for _, place := range problem.Places {
			counterpart := r.column(other, place.Column.Dialect)
			if place.Column.Target == one && counterpart != nil && problem.isAbsentFrom(counterpart, place.Findings) {
				changes = append(changes, Change{problem.Rule, place.Column.Dialect})
			}
		}
	}
	return changes
}

func (p *Problem) isAbsentFrom(column *Column, elsewhere []*Finding) bool {
	isThere := slices.ContainsFunc(p.Places, func(place Place) bool { return place.Column == column })
	wasTested := slices.ContainsFunc(elsewhere, func(f *Finding) bool {
		return column.ResultOf(f.Scenario).Outcome.WasTested()
	})
	return wasTested && !isThere
}

// column returns the column of a target in a dialect, or nil.
func (r *Report) column(target *Target, name stream.Dialect) *Column {
	for _, column := range r.ColumnsOf(target) {
		if column.Dialect == name {
			return column
		}
	}
	return nil
}
