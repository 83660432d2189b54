package diff_test

import (
	"slices"
	"testing"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/validate"
)

// Only the first word of a rule's id ties it to a field, so renaming the rules would silently untie them.
func TestIgnoringAFieldIgnoresItsRules(t *testing.T) {
	rules, err := validate.Match("usage-zero")
	if err != nil {
		t.Fatal(err)
	}
	example := examples.Of(rules[0]).Bytes()
	isReported := func(options diff.Options) bool {
		options.View = diff.ViewChunks
		result := compare(t, string(example.Fixed), string(example.Failing), options)
		return slices.ContainsFunc(slices.Concat(result.Differences, result.Notes), func(d diff.Difference) bool {
			return d.Field == "findings.usage-zero"
		})
	}
	if !isReported(diff.Options{}) {
		t.Error("a rule that only one side breaks is not reported")
	}
	if isReported(ignoring("usage")) {
		t.Error("a rule about usage is reported though usage is ignored")
	}
}
