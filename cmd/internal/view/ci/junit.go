package ci

import (
	"encoding/xml"
	"fmt"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
)

// maxInSuite bounds the cases that are held. A suite states its totals before
// its cases, so a longer one is written as several of the same name.
const maxInSuite = 1000

// A Case is one test of a JUnit report. Its texts are not escaped.
type Case struct {
	Suite, Name string
	Line        int    // 0 if it has none
	Failure     string // why it failed; "" if it did not
	FailureType string
	Skipped     string // why it could not be judged; "" if it could
	Detail      string // lines that follow the failure, or else are the test's output
}

// AddFindings puts findings in a case's detail. The first error fails a case that has not failed yet.
func (c *Case) AddFindings(findings stream.Findings) {
	for _, f := range findings {
		described := describe.Finding(f)
		place := term.Line(described.Place)
		c.Detail += fmt.Sprintf("%s: %s [%s]: %s\n", place, f.Severity, f.Rule.ID, explanation(described))
		if f.Severity == stream.SeverityError && c.Failure == "" {
			c.Failure = f.Message
			c.FailureType = f.Rule.ID
		}
	}
}

// BeginJUnit writes what comes before the suites.
func BeginJUnit(screen *term.Screen) { screen.Println(xml.Header, "<testsuites>") }

// EndJUnit writes what comes after the suites.
func EndJUnit(screen *term.Screen) { screen.Println("</testsuites>") }

// JUnit writes suites of cases.
type JUnit struct {
	screen *term.Screen
	suite  junitSuite
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr,omitempty"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// NewJUnit returns a writer of suites. Call Flush after its last case.
func NewJUnit(screen *term.Screen) *JUnit { return &JUnit{screen: screen} }

// Add adds a case to its suite.
func (j *JUnit) Add(c Case) {
	suiteName := term.Line(c.Suite)
	if suiteName != j.suite.Name || j.suite.Tests == maxInSuite {
		j.Flush()
		j.suite.Name = suiteName
	}

	test := junitCase{Name: term.Line(c.Name), Class: suiteName, Line: c.Line}
	detail := term.Block(c.Detail)
	switch {
	case c.Failure != "":
		test.Failure = &junitProblem{Message: term.Line(c.Failure), Type: c.FailureType, Text: detail}
		j.suite.Failures++
	case c.Skipped != "":
		test.Skipped = &junitProblem{Message: term.Line(c.Skipped)}
		test.Output = detail
		j.suite.Skipped++
	default:
		test.Output = detail
	}
	j.suite.Tests++
	j.suite.Cases = append(j.suite.Cases, test)
}

// Flush writes the cases that are held.
func (j *JUnit) Flush() {
	if j.suite.Tests == 0 {
		return
	}
	encoder := xml.NewEncoder(j.screen)
	encoder.Indent("  ", "  ")
	j.screen.Fail(encoder.Encode(j.suite))
	j.screen.Println()
	j.suite = junitSuite{}
}
