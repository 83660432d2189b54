package baseline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

const (
	note    = stream.SeverityNote
	warning = stream.SeverityWarning
	failure = stream.SeverityError
)

// project changes to a new folder with two captures and known.json, and returns that file's text.
// It is the frozen file of version 1, which users hold: never edit it.
func project(t *testing.T) string {
	frozen, err := os.ReadFile("testdata/version-1.json")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.Mkdir("captures", 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, "captures/a.sse", "")
	write(t, "captures/b.sse", "")
	write(t, "known.json", string(frozen))
	return string(frozen)
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, options baseline.Options) *baseline.Baseline {
	if options.Rules == nil {
		options.Rules = validate.Rules()
	}
	b, err := baseline.Open(path, options)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func saved(t *testing.T, b *baseline.Baseline, path string) string {
	if err := b.Save(); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// accepts offers a stream with one finding.
func accepts(b *baseline.Baseline, source, rule string, severity stream.Severity) bool {
	finding := stream.Finding{Rule: &stream.Rule{ID: rule}, Severity: severity}
	return len(b.Filter(&stream.Stream{Source: source}, stream.Findings{finding})) == 0
}

func TestVersion1AcceptsWhatItListsAndNoMore(t *testing.T) {
	project(t)
	absolute, err := filepath.Abs("captures/a.sse")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir("captures")
	b := open(t, "../known.json", baseline.Options{})
	for _, step := range []struct {
		why, source, rule string
		severity          stream.Severity
		want              bool
	}{
		{"listed", "./a.sse", "tool-id-missing", failure, true},
		{"the same file by another name", absolute, "tool-id-missing", failure, true},
		{"one stream too many", "a.sse", "tool-id-missing", failure, false},
		{"another file", "b.sse", "leak-think-tags", warning, false},
		{"another rule", "a.sse", "stream-cut", failure, false},
		{"more severe than listed", "a.sse", "leak-think-tags", failure, false},
		{"as severe as listed", "a.sse", "leak-think-tags", warning, true},
		{"not a file", "sample:broken-cut", "stream-cut", failure, true},
	} {
		if got := accepts(b, step.source, step.rule, step.severity); got != step.want {
			t.Errorf("%s: accepted is %t", step.why, got)
		}
	}
	if len(b.Stale()) != 0 {
		t.Errorf("these are stale: %v", b.Stale())
	}
}

func TestStrictKeepsAcceptedWarnings(t *testing.T) {
	project(t)
	if !accepts(open(t, "known.json", baseline.Options{Strict: true}), "captures/a.sse", "leak-think-tags", failure) {
		t.Error("it is not accepted")
	}
}

func TestUpdateWritesVersion1(t *testing.T) {
	frozen := project(t)
	b := open(t, "new.json", baseline.Options{Update: true})
	accepts(b, "sample:broken-cut", "stream-cut", failure)
	accepts(b, "captures/a.sse", "tool-id-missing", failure)
	accepts(b, "captures/a.sse", "tool-id-missing", warning)
	accepts(b, "captures/a.sse", "leak-think-tags", warning)
	accepts(b, "captures/a.sse", "sse-comment", note)
	if got := saved(t, b, "new.json"); got != frozen {
		t.Errorf("it wrote\n%s", got)
	}
}

func TestOnlyWhatTheRunDecidesIsStale(t *testing.T) {
	frozen := project(t)
	toolRules, err := validate.Match("tool-*")
	if err != nil {
		t.Fatal(err)
	}
	b := open(t, "known.json", baseline.Options{Update: true, Rules: toolRules})
	accepts(b, "captures/a.sse", "tool-id-missing", failure)
	if got := fmt.Sprint(b.Stale()); got != "[{captures/a.sse tool-id-missing error 1}]" {
		t.Errorf("stale: %s", got)
	}
	if got := saved(t, b, "known.json"); got != strings.Replace(frozen, `"streams": 2`, `"streams": 1`, 1) {
		t.Errorf("it wrote\n%s", got)
	}

	if err := os.Remove("captures/a.sse"); err != nil {
		t.Fatal(err)
	}
	if got := open(t, "known.json", baseline.Options{}).Stale(); len(got) != 2 {
		t.Errorf("stale after the file is deleted: %v", got)
	}
}

func TestAnyOtherFileIsRefusedAndNotReplaced(t *testing.T) {
	frozen := project(t)
	for text, want := range map[string]string{
		`{"name": "my-project"}`:                      "not a baseline",
		"<<<<<<< HEAD\n" + frozen:                     "not a baseline",
		`{"ssescope_baseline": 2, "accepted": {}}`:    "upgrade ssescope",
		strings.Replace(frozen, "warning", "some", 1): "entry 1 needs",
	} {
		write(t, "known.json", text)
		_, err := baseline.Open("known.json", baseline.Options{Update: true})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if _, err := baseline.Open("absent.json", baseline.Options{}); err == nil {
		t.Error("a missing file is taken for an empty one")
	}
}
