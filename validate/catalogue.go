package validate

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Rules lists every rule, by id.
func Rules() []*stream.Rule {
	rules := rulesOf("")
	slices.SortFunc(rules, func(a, b *stream.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}

func rulesOf(dialect stream.Dialect) []*stream.Rule {
	return slices.Concat(inspect.Rules(dialect), textRules, answerRules, usageRules, requestRules, transportRules)
}

// Match returns the rule with an id, or those that a pattern such as "tool-*" matches.
// If there is none, the error suggests the nearest id.
func Match(pattern string) ([]*stream.Rule, error) {
	var ids []string
	matched := slices.DeleteFunc(Rules(), func(rule *stream.Rule) bool {
		ids = append(ids, rule.ID)
		ok, _ := path.Match(pattern, rule.ID)
		return !ok
	})
	if len(matched) == 0 {
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", pattern, Nearest(pattern, ids))
	}
	return matched, nil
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
