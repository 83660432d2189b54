package nearest

import (
	"fmt"
	"path"

	"github.com/ssescope/ssescope/inspect/stream"
)

// Rules returns the rule with an id, or those that a pattern such as "tool-*" matches.
// If there is none, the error suggests the nearest id.
func Rules(pattern string, rules []*stream.Rule) ([]*stream.Rule, error) {
	var matched []*stream.Rule
	var ids []string
	for _, rule := range rules {
		matches, err := path.Match(pattern, rule.ID)
		if err != nil {
			return nil, fmt.Errorf("%q is not a rule's id or a pattern such as \"tool-*\"", pattern)
		}
		if matches {
			matched = append(matched, rule)
		}
		ids = append(ids, rule.ID)
	}
	if len(matched) == 0 {
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", pattern, Name(pattern, ids))
	}
	return matched, nil
}
