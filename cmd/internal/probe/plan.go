package probe

import (
	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Planned request is one that is sent if all goes well. Failures and differences add others.
type Planned struct {
	Target   *Target
	Dialect  stream.Dialect
	Scenario *Scenario
	Request  *live.Request
	Twin     bool   // streaming is off
	Varies   string // the part of it that an earlier reply decides, if any
}

// Plan lists the requests of a run, and sends nothing.
func (c *Config) Plan() ([]Planned, error) {
	var plan []Planned
	for _, column := range newReport(*c).Columns {
		for _, scenario := range c.toRun() {
			planned, err := planScenario(column, scenario)
			if err != nil {
				return nil, err
			}
			plan = append(plan, planned...)
		}
	}
	return plan, nil
}

// MostCost returns the budget of all the dialects of all the targets together.
func (c *Config) MostCost() Cost {
	columns := len(newReport(*c).Columns)
	return Cost{Requests: columns * c.Budget.Requests, Tokens: columns * c.Budget.Tokens}
}

func planScenario(column *Column, scenario *Scenario) ([]Planned, error) {
	var plan []Planned
	format := column.dialect.Requests
	for _, st := range scenario.steps(format) {
		if st.forcesCall() && !st.fits(format) {
			st = st.forcedBy(byAsking)
		}
		if !st.fits(format) {
			continue
		}
		forms := []bool{!st.whole}
		if st.twin {
			forms = append(forms, false)
		}
		for _, streamed := range forms {
			request, err := column.Target.request(column.dialect, st.Request, streamed)
			if err != nil {
				return nil, err
			}
			plan = append(plan, Planned{
				Target:   column.Target,
				Dialect:  column.Dialect,
				Scenario: scenario,
				Request:  request,
				Twin:     !streamed,
				Varies:   st.varies,
			})
		}
	}
	return plan, nil
}
