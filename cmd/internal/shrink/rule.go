package shrink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// A Goal says which finding to shrink. The zero value stands for the first of the most severe.
type Goal struct {
	Rule *stream.Rule
	// Compare is set for a rule that is about a stream and its non-streaming response.
	Compare Comparison
}

// GoalOf returns the goal for the id of a rule, which may be one of the probe's own, or "".
func GoalOf(id string) (Goal, error) {
	if id == "" {
		return Goal{}, nil
	}
	if i := slices.IndexFunc(probe.Rules(), func(rule *stream.Rule) bool { return rule.ID == id }); i >= 0 {
		return goalOfProbe(probe.Rules()[i])
	}
	rules, err := validate.Match(id)
	if err != nil {
		return Goal{}, err
	}
	if len(rules) > 1 {
		return Goal{}, fmt.Errorf("--rule takes one rule, and %q matches %d", id, len(rules))
	}
	return Goal{Rule: rules[0]}, nil
}

func goalOfProbe(rule *stream.Rule) (Goal, error) {
	if counterpart := probe.CounterpartOf(rule); counterpart != "" {
		return GoalOf(counterpart)
	}
	if strings.Contains(rule.ID, "-differ") {
		return Goal{Rule: rule, Compare: probe.Differences}, nil
	}
	return Goal{}, fmt.Errorf("only a live server can show %s, so it cannot be shrunk\n"+
		"report the curl command that probe prints, and its capture: they hold only the probe's own prompts", rule.ID)
}
