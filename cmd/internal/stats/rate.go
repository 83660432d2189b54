package stats

import (
	"fmt"
	"math"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// A Rate is how often something happened in a number of trials.
type Rate struct{ Count, Of int }

// Add counts a trial.
func (r *Rate) Add(happened bool) {
	r.Of++
	if happened {
		r.Count++
	}
}

// Share returns the rate from 0 to 1. It is 0 with no trials.
func (r Rate) Share() float64 { return float64(r.Count) / float64(max(r.Of, 1)) }

// Interval returns Wilson's 95% confidence interval, which also holds for few trials and for a count of 0.
func (r Rate) Interval() (low, high float64) {
	const z = 1.959964
	count, trials := float64(r.Count), float64(r.Of)
	centre := (count + z*z/2) / (trials + z*z)
	margin := z / (trials + z*z) * math.Sqrt(count*(1-r.Share())+z*z/4)
	low, high = centre-margin, centre+margin
	// Rounding would leave the ends just off 0 and 1.
	if r.Count == 0 {
		low = 0
	}
	if r.Count == r.Of {
		high = 1
	}
	return low, high
}

// Differs reports whether two rates can be told apart, by Fisher's exact test, two-sided at 5%.
// Two intervals can overlap though their rates differ, so comparing those would miss real differences.
func (r Rate) Differs(other Rate) bool {
	events := r.Count + other.Count
	// This is the chance that so many of the events fall to r if the true rates are equal.
	chance := func(count int) float64 {
		return math.Exp(logChoose(r.Of, count) + logChoose(other.Of, events-count) - logChoose(r.Of+other.Of, events))
	}
	const rounding = 1e-7
	observed := chance(r.Count) * (1 + rounding)
	pValue := 0.0
	for count := max(0, events-other.Of); count <= min(events, r.Of); count++ {
		if p := chance(count); p <= observed {
			pValue += p
		}
	}
	return pValue < 0.05
}

func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// Fraction writes "8 of 40".
func (r Rate) Fraction() string { return term.Number(r.Count) + " of " + term.Number(r.Of) }

// Percent writes "20%".
func (r Rate) Percent() string { return percent(r.Share()) }

// Range writes the interval as "10 to 35%".
func (r Rate) Range() string {
	low, high := r.Interval()
	return strings.TrimSuffix(percent(low), "%") + " to " + percent(high)
}

// String writes "20% (8 of 40; 95% interval 10 to 35%)", or nothing with no trials.
func (r Rate) String() string {
	if r.Of == 0 {
		return ""
	}
	return r.Percent() + " (" + r.Fraction() + "; 95% interval " + r.Range() + ")"
}

// percent never rounds a few down to none, or most up to all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.99 && share < 1:
		return ">99%"
	case share > 0 && share < 0.1:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
