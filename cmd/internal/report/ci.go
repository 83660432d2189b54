package report

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// GitHub writes a workflow command for each finding, which shows as an annotation.
func GitHub(screen *term.Screen, c Checked) {
	// The runner also obeys the older form ##[command], anywhere in a line.
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "##[", "## [")
	for _, f := range c.Findings {
		level := strings.Replace(f.Severity.String(), "note", "notice", 1)
		fmt.Fprintf(screen, "::%s file=%s,line=%d,col=%d,title=%s::%s\n",
			level, property.Replace(term.Line(c.Source)), f.Line, f.Column, f.Rule.ID, data.Replace(explanation(f)))
	}
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a suite for each input and a test for each stream. Errors fail it, and other findings are its output.
func JUnit(screen *term.Screen, all []Checked) {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, c := range all {
		source := term.Line(c.Source)
		if n := len(document.Suites); n == 0 || document.Suites[n-1].Name != source {
			document.Suites = append(document.Suites, junitSuite{Name: source})
		}
		suite := &document.Suites[len(document.Suites)-1]
		test := junitCase{Name: strings.TrimSpace(fmt.Sprintf("stream %d %s", c.Number, term.Line(c.ID))), Class: source, Line: c.Line}
		for _, f := range c.Findings {
			text := fmt.Sprintf("%s: %s [%s]: %s\n", term.Line(c.place(f)), f.Severity, f.Rule.ID, explanation(f))
			switch {
			case f.Severity < stream.SeverityError:
				test.Output += text
			case test.Failure == nil:
				test.Failure = &junitFailure{term.Line(f.Message), f.Rule.ID, text}
				suite.Failures++
			default:
				test.Failure.Text += text
			}
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, test)
	}
	text, _ := xml.MarshalIndent(document, "", "  ")
	screen.Println(xml.Header, string(text))
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Summary sarifText `json:"shortDescription"`
	Help    sarifText `json:"help"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"` // SARIF's columns are not bytes, so none is given
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifResult struct {
	Rule      string           `json:"ruleId"`
	Level     stream.Severity  `json:"level"`
	Message   sarifText        `json:"message"`
	Count     int              `json:"occurrenceCount"`
	Locations [1]sarifLocation `json:"locations"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

// SARIF writes a log of version 2.1.0.
func SARIF(screen *term.Screen, all []Checked, version string) {
	var run sarifRun
	driver, listed := &run.Tool.Driver, map[*stream.Rule]bool{}
	driver.Name, driver.Version = "ssescope", version
	noLinks := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`) // in a SARIF message, brackets make links
	for _, c := range all {
		file := url.URL{Path: filepath.ToSlash(c.Source)}
		if filepath.IsAbs(c.Source) {
			file.Scheme, file.Path = "file", "/"+strings.TrimPrefix(file.Path, "/")
		}
		for _, f := range c.Findings {
			if !listed[f.Rule] {
				listed[f.Rule], driver.Rules = true, append(driver.Rules, sarifRule{f.Rule.ID, sarifText{f.Rule.Summary}, sarifText{f.Rule.Advice}})
			}
			result := sarifResult{Rule: f.Rule.ID, Level: f.Severity, Message: sarifText{noLinks.Replace(explanation(f))}, Count: f.Count}
			where := &result.Locations[0].Physical
			where.Artifact.URI, where.Region.Line = file.String(), max(1, f.Line)
			run.Results = append(run.Results, result)
		}
	}
	render.JSON(screen, struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
