package validate

import (
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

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

//go:embed examples
var examples embed.FS

// An Example is an input that breaks a rule, and the same input mended. Both are written, not recorded.
type Example struct {
	Failing, Fixed []byte
	Request        []byte           // the request that both answer, if the rule needs it
	Handling       inspect.Handling // how they must be read
}

// exampleBytes writes out what a text file cannot hold plainly.
var exampleBytes = strings.NewReplacer("␍\n", "\r", "␠", " ", "⟨BOM⟩", "\ufeff", "⟨FF⟩", "\xff", "⟨1001 [⟩", strings.Repeat("[", 1001))

// ExampleOf returns a rule's example as it is shown, with signs such as ␍ for what cannot be seen.
func ExampleOf(rule *stream.Rule) Example {
	var example Example
	text, _ := examples.ReadFile("examples/" + rule.ID + ".txtar")
	archive := txtar.Parse(text)
	example.Handling = inspect.Handling(strings.TrimSpace(string(archive.Comment)))
	for _, file := range archive.Files {
		switch file.Name {
		case "failing":
			example.Failing = file.Data
		case "fixed":
			example.Fixed = file.Data
		case "request":
			example.Request = file.Data
		}
	}
	return example
}

// Bytes returns the example with the bytes that its signs stand for.
func (e Example) Bytes() Example {
	e.Failing, e.Fixed = []byte(exampleBytes.Replace(string(e.Failing))), []byte(exampleBytes.Replace(string(e.Fixed)))
	return e
}
