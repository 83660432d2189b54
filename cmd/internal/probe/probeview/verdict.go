package probeview

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// verdict concludes. It has a tick only if every scenario that the server supports has passed.
func verdict(r *probe.Report) view.Verdict {
	counts := map[probe.Outcome]int{}
	var spent probe.Cost
	for _, column := range r.Columns {
		spent.Requests += column.Spent.Requests
		spent.Tokens += column.Spent.Tokens
		isNotServed := isSilent(column) && column.Results[0].Outcome == probe.Unsupported
		for _, result := range column.Results {
			if !isNotServed {
				counts[result.Outcome]++
			}
		}
	}
	requests := term.Count(spent.Requests, "request")
	cost := fmt.Sprintf("sent %s, for at most %s", requests, term.Count(spent.Tokens, "output token"))
	untested := r.UntestedTargets()
	if len(untested) == len(r.Targets) {
		return view.Verdict{Tone: view.Bad, Text: view.Words("nothing could be tested")}
	}

	parts := []string{tally(counts)}
	for _, target := range untested {
		parts = append(parts, "nothing could be tested of "+letterOf(r, target))
	}
	if r.Interrupted {
		parts = append(parts, "interrupted")
	}
	text := view.Words(words.Join("; ", append(parts, cost)...))
	switch {
	case counts[probe.Fault] > 0 || len(untested) > 0:
		return view.Verdict{Tone: view.Bad, Text: text}
	case counts[probe.Ignored] > 0:
		return view.Verdict{Tone: view.Warning, Text: text}
	case counts[probe.Untested] > 0 || counts[probe.Model] > 0:
		return view.Verdict{Tone: view.Plain, Text: text}
	default:
		return view.Verdict{Tone: view.Good, Text: text}
	}
}

// tally counts the results by outcome, such as "20 tests: 2 with a fault, 18 passed".
func tally(counts map[probe.Outcome]int) string {
	phrases := map[probe.Outcome]string{
		probe.Fault:       "with a fault",
		probe.Ignored:     "with an ignored option",
		probe.Model:       "failed by the model",
		probe.Untested:    "untested",
		probe.Unsupported: "unsupported",
		probe.Pass:        "passed",
	}
	total := 0
	var parts []string
	for _, outcome := range probe.Outcomes() {
		total += counts[outcome]
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], phrases[outcome]))
		}
	}
	return term.Count(total, "test") + ": " + strings.Join(parts, ", ")
}
