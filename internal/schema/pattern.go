package schema

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxMatchTime bounds one match of a pattern that needs backtracking.
const maxMatchTime = 250 * time.Millisecond

// compilePattern prefers Go's engine, which takes linear time. A schema's patterns are ECMAScript's,
// which also has lookaround and backreferences, and counts more characters as white space.
func compilePattern(source string, b *budget) (jsonschema.Regexp, error) {
	linear, linearErr := regexp.Compile(source)
	usesWhiteSpace := strings.Contains(source, `\s`) || strings.Contains(source, `\S`)
	if linearErr == nil && !usesWhiteSpace {
		return linear, nil
	}
	backtracking, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return linear, linearErr
	}
	backtracking.MatchTimeout = maxMatchTime
	return &timedPattern{Regexp: backtracking, budget: b}, nil
}

// A timedPattern spends the check's budget if a match takes too long.
type timedPattern struct {
	*regexp2.Regexp
	budget *budget
}

func (p *timedPattern) MatchString(text string) bool {
	if p.budget.spent {
		return true
	}
	matches, err := p.Regexp.MatchString(text)
	if err != nil || time.Now().After(p.budget.deadline) {
		p.budget.spent = true
	}
	return matches
}
