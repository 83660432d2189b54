package probe

import (
	"fmt"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

// maxCurlBody is the largest body that is written out in a command. Only overflow has a larger one.
const maxCurlBody = 16 << 10

// A Plan is the requests that are sent if all goes well. Failures and differences add others.
type Plan struct {
	Requests []view.Code // each as a curl command, below a comment
	budget   spend.Cost  // of all the dialects of all the targets
	warning  string
}

// Plan lists the requests of a run, and sends nothing.
func (c *Config) Plan() (*Plan, error) {
	plan := new(Plan)
	for _, column := range c.newReport().Columns {
		plan.budget = plan.budget.Plus(c.Budget)
		for _, scenario := range c.toRun() {
			for _, st := range plannedSteps(column, scenario) {
				request, err := column.request(st)
				if err != nil {
					return nil, err
				}
				plan.add(fmt.Sprintf("# %s, %s", scenario.Name, column.Dialect), st, request)
				if scenario.Costly {
					size := term.Count(len(request.Body), "byte")
					plan.warning = fmt.Sprintf("\n%s also sends a prompt of %s in each dialect", scenario.Name, size)
				}
			}
		}
	}
	return plan, nil
}

func plannedSteps(column *Column, scenario *Scenario) []step {
	var steps []step
	format := column.dialect.Requests
	for _, st := range scenario.steps(format) {
		if st.forcesCall() && !st.fits(format) {
			st = st.forcedBy(byAsking)
		}
		if st.reasons {
			st = reasoningWays(column.Dialect, column.Target.Provider)[0].apply(st)
		}
		if !st.fits(format) {
			continue
		}
		steps = append(steps, st)
		if st.isCompared {
			steps = append(steps, st.nonStreamed())
		}
	}
	return steps
}

func (p *Plan) add(comment string, st step, request *live.Request) {
	if !st.Stream {
		comment += ", with streaming off"
	}
	if st.varies != "" {
		comment += "; when it is sent, " + st.varies
	}
	command := curlOf(request)
	if command == "" {
		command = "# The request is too long to print."
	}
	p.Requests = append(p.Requests, view.Code{Text: comment + "\n" + command})
}

// Cost says how many requests are planned, and the most that they can cost.
func (p *Plan) Cost() string {
	return spend.Announce(len(p.Requests), p.budget) + p.warning
}

// curlOf returns a command that repeats a request, or "" if that would be too long to print.
func curlOf(request *live.Request) string {
	if len(request.Body) > maxCurlBody {
		return ""
	}
	return request.Curl()
}
