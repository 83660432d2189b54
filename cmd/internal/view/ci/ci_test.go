package ci_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
)

func TestALongSuiteIsWrittenInPartsWithTrueTotals(t *testing.T) {
	const cases = 2500
	var out strings.Builder
	screen := term.NewScreen(&out, term.Display{})
	ci.BeginJUnit(screen)
	suites := ci.NewJUnit(screen)
	for range cases {
		suites.Add(ci.Case{Suite: "day.log", Name: "a\x00b", Failure: "cut", Detail: "<\x1b>"})
	}
	if out.Len() == 0 {
		t.Error("nothing was written before the last case")
	}
	suites.Flush()
	ci.EndJUnit(screen)
	if err := screen.Flush(); err != nil {
		t.Fatal(err)
	}

	var report struct {
		Suites []struct {
			Tests    int        `xml:"tests,attr"`
			Failures int        `xml:"failures,attr"`
			Cases    []struct{} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(out.String()), &report); err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, suite := range report.Suites {
		if suite.Tests != len(suite.Cases) || suite.Failures != len(suite.Cases) {
			t.Errorf("%d cases, but %d tests and %d failures", len(suite.Cases), suite.Tests, suite.Failures)
		}
		total += suite.Tests
	}
	if total != cases {
		t.Errorf("there are %d cases, not %d", total, cases)
	}
}
