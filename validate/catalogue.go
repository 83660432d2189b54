package validate

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/nearest"
)

// Rules lists every rule, by id.
func Rules() []*stream.Rule {
	rules := rulesOf("")
	slices.SortFunc(rules, func(a, b *stream.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}

// rulesOf lists the rules that apply to a dialect, or to any if it is "".
func rulesOf(name stream.Dialect) []*stream.Rule {
	return slices.Concat(dialect.Rules(name),
		leakRules, textRules, callRules, finishRules, usageRules, requestRules, httpRules, timingRules,
		[]*stream.Rule{clientUnchecked})
}

// Match returns the rule with an id, or those that a pattern such as "tool-*" matches.
// If there is none, the error suggests the nearest id.
func Match(pattern string) ([]*stream.Rule, error) {
	return nearest.Rules(pattern, Rules())
}

func matchAll(patterns []string) ([]*stream.Rule, error) {
	var all []*stream.Rule
	for _, pattern := range patterns {
		rules, err := Match(pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, rules...)
	}
	return all, nil
}
