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
	for _, s := range streams {
		found = append(found, checker.Check(s)...)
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
			options := inspect.Options{Request: example.Request, Handling: example.Handling}
			var others []string
			if rule.ID == "sse-error-field" { // the error is there whichever way it is sent
				others = []string{"stream-error"}
			}

			failing := check(t, example.Failing, options, validate.Options{Client: example.Client})
			if f := failing.Of(rule); f == nil {
				t.Fatalf("the failing example gives only %v", raised(failing))
			} else if f.Severity != rule.Severity || f.Line < 1 || f.Column < 1 || f.Message == "" {
				t.Errorf("the finding is %v at %v: %q", f.Severity, f.Position, f.Message)
			}
			if rest := slices.DeleteFunc(raised(failing), func(id string) bool { return id == rule.ID }); !slices.Equal(rest, others) {
				t.Errorf("one fault also gave %v", rest)
			}
			if fixed := check(t, example.Fixed, options, validate.Options{Client: example.Client}); fixed.Of(rule) != nil || !slices.Equal(raised(fixed), others) {
				t.Errorf("the fixed example gives %v", fixed)
			}
		})
	}
}

func TestCatalogueIsWhole(t *testing.T) {
	rules, wellFormed := validate.Rules(), regexp.MustCompile(`^[a-z0-9]+(-[a-z]+)+$`)
	for i, r := range rules {
		if !wellFormed.MatchString(r.ID) || i > 0 && rules[i-1].ID == r.ID {
			t.Errorf("the id %q is malformed or repeated", r.ID)
		}
		if r.Summary == "" || r.Basis == "" || r.Blame == "" || r.Severity == 0 || !strings.HasSuffix(r.Advice, ".") {
			t.Errorf("%s is not fully described", r.ID)
		}
	}
	if files, _ := os.ReadDir("../internal/examples/rules"); len(files) != len(rules) {
		t.Errorf("there are %d examples for %d rules", len(files), len(rules))
	}
}
