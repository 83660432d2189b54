package probe

import (
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/inspect/stream"
)

// OpenBaseline reads the baseline of a run that can raise some rules.
func (p Policy) OpenBaseline(path string, update bool, rules []*stream.Rule) (*baseline.Baseline, error) {
	checked := slices.DeleteFunc(slices.Clone(rules), p.Ignores)
	return baseline.Open(path, baseline.Options{Update: update, Strict: p.Strict, Rules: checked, AllRules: rules})
}

// Accept marks the problems that a baseline holds. They are known by their dialect, scenario and rule, since a
// target's URL may change from run to run. A scenario that was not tested leaves its entries as they are.
func (r *Report) Accept(known *baseline.Baseline) {
	problems := map[string][]*Finding{}
	for _, column := range r.Columns {
		for _, result := range column.Results {
			if result.Outcome.wasTested() {
				source := "probe:" + string(column.Dialect) + "/" + result.Scenario.Name
				problems[source] = append(problems[source], result.Findings...)
			}
		}
	}
	for source, findings := range problems {
		findings = slices.DeleteFunc(findings, func(f *Finding) bool { return !isProblem(f) })
		var offered stream.Findings // one for each rule, however many targets show it
		for _, f := range findings {
			one := f.Finding
			one.Severity = max(one.Severity, stream.SeverityWarning)
			offered.Add(one)
		}
		remaining := known.Filter(&stream.Stream{Source: source}, offered)
		for _, f := range findings {
			f.isAccepted = remaining.Of(f.Rule) == nil
		}
	}
}
