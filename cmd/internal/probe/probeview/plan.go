package probeview

import (
	"fmt"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

// Cost says, before anything is sent, how many requests are planned, and the most that they can cost.
func Cost(config *probe.Config, plan []probe.Planned) string {
	most := config.MostCost()
	text := fmt.Sprintf("%s planned; at most %s and %s",
		term.Count(len(plan), "request"), term.Count(most.Requests, "request"), term.Count(most.Tokens, "output token"))
	for _, planned := range plan {
		if planned.Scenario.Costly {
			return fmt.Sprintf("%s\n%s also sends a prompt of %s in each dialect",
				text, planned.Scenario.Name, term.Count(len(planned.Request.Body), "byte"))
		}
	}
	return text
}

// Plan describes each planned request as a curl command.
func Plan(plan []probe.Planned) []view.Block {
	var blocks []view.Block
	for _, planned := range plan {
		comment := fmt.Sprintf("# %s, %s", planned.Scenario.Name, planned.Dialect)
		if planned.Twin {
			comment += ", with streaming off"
		}
		if planned.Varies != "" {
			comment += "; when it is sent, " + planned.Varies
		}
		blocks = append(blocks, view.Code{Text: comment}, Curl(planned.Request), view.Gap{})
	}
	return blocks
}
