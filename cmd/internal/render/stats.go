package render

import (
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

// Outcomes writes how many streams there are, and how they ended.
func Outcomes(outcomes stats.Tally) string {
	total := 0
	for _, n := range outcomes {
		total += n
	}
	return term.Count(total, "stream") + ": " + outcomes.Describe(len(outcomes))
}
