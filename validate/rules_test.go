package validate_test

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/validate"
)

func check(t testing.TB, input []byte, reading inspect.Options, options validate.Options) (found stream.Findings) {
	t.Helper()
	checker, err := validate.New(options)
	if err != nil {
		t.Fatal(err)
	}
	streams, err := inspect.ReadAll(bytes.NewReader(input), reading)
	if err != nil {
		t.Fatal(err)
	}
	history := checker.NewHistory()
	for _, s := range streams {
		found = append(found, history.Check(s).Findings...)
	}
	return found
}

// raised lists the errors and warnings.
func raised(found stream.Findings) (ids []string) {
	for _, f := range found {
		if f.Severity > stream.SeverityNote && !slices.Contains(ids, f.Rule.ID) {
			ids = append(ids, f.Rule.ID)
		}
	}
	return ids
}

func TestEveryRuleFiresOnItsExampleAlone(t *testing.T) {
	for _, rule := range validate.Rules() {
		t.Run(rule.ID, func(t *testing.T) {
			example := examples.Of(rule).Bytes()
			reading := inspect.Options{Request: example.Request, Handling: example.Handling}
			options := validate.Options{Client: example.Client}
			faults := func(found stream.Findings) []string {
				return slices.DeleteFunc(raised(found), func(id string) bool { return isExpectedBeside(rule, id) })
			}

			failing := check(t, example.Failing, reading, options)
			f := failing.Of(rule)
			if f == nil {
				t.Fatalf("the failing example gives only %v", failing)
			}
			if f.Severity != rule.Severity || f.Line < 1 || f.Column < 1 || f.Message == "" {
				t.Errorf("the finding is %v", f)
			}
			if slices.ContainsFunc(faults(failing), func(id string) bool { return id != rule.ID }) {
				t.Errorf("one fault gave several findings: %v", failing)
			}

			fixed := check(t, example.Fixed, reading, options)
			if fixed.Of(rule) != nil || len(faults(fixed)) > 0 {
				t.Errorf("the fixed example gives %v", fixed)
			}
		})
	}
}

// isExpectedBeside reports whether a rule's example cannot be written without a server's error that has the given id.
func isExpectedBeside(rule *stream.Rule, id string) bool {
	if strings.HasPrefix(rule.ID, "history-") {
		return id == "response-error"
	}
	return rule.ID == "sse-error-field" && id == "stream-error"
}

func TestCatalogueIsWhole(t *testing.T) {
	rules := validate.Rules()
	wellFormed := regexp.MustCompile(`^[a-z0-9]+(-[a-z]+)+$`)
	for i, r := range rules {
		if !wellFormed.MatchString(r.ID) || (i > 0 && rules[i-1].ID == r.ID) {
			t.Errorf("the id %q is malformed or repeated", r.ID)
		}
		if r.Summary == "" || r.Basis == "" || r.Blame == "" || r.Severity == 0 || !strings.HasSuffix(r.Advice, ".") {
			t.Errorf("%s is not fully described", r.ID)
		}
	}
	files, err := os.ReadDir("../internal/examples/rules")
	if err != nil {
		t.Fatal(err)
	}
	if len(files) != len(rules) {
		t.Errorf("there are %d examples for %d rules", len(files), len(rules))
	}
}
