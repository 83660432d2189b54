package probeview

import (
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
	"github.com/ssescope/ssescope/inspect/stream"
)

type resultJSON struct {
	Target   string          `json:"target"`
	Model    string          `json:"model"`
	Dialect  stream.Dialect  `json:"dialect"`
	Scenario string          `json:"scenario"`
	Outcome  probe.Outcome   `json:"outcome"`
	Summary  string          `json:"summary"`
	Findings stream.Findings `json:"findings"`
	Curl     *string         `json:"curl"`
	Capture  *string         `json:"capture"`
	Changes  []string        `json:"changes"`
}

// JSON writes an object for each result.
func JSON(screen *term.Screen, r *probe.Report) {
	for _, column := range r.Columns {
		for _, result := range column.Results {
			curl, capture := evidenceOf(result)
			view.JSON(screen, resultJSON{
				Target:   column.Target.Name,
				Model:    column.Target.Model,
				Dialect:  column.Dialect,
				Scenario: result.Scenario.Name,
				Outcome:  result.Outcome,
				Summary:  result.Summary,
				Findings: findingsOf(result),
				Curl:     view.OrNull(curl),
				Capture:  view.OrNull(capture),
				Changes:  column.Notes,
			})
		}
	}
}

// JUnit writes a suite for each target and dialect. Only a fault is a failure, and only a pass is not skipped.
func JUnit(screen *term.Screen, r *probe.Report) {
	ci.BeginJUnit(screen)
	suites := ci.NewJUnit(screen)
	for _, column := range r.Columns {
		suite := column.Target.Name + " " + string(column.Dialect)
		if column.Target.Provider == "" {
			suite += " " + column.Target.Model
		}
		for _, result := range column.Results {
			suites.Add(junitCase(suite, result))
		}
		suites.Flush()
	}
	ci.EndJUnit(screen)
}

func junitCase(suite string, result *probe.Result) ci.Case {
	var explained ci.Case
	explained.AddFindings(findingsOf(result))
	curl, _ := evidenceOf(result)

	test := ci.Case{Suite: suite, Name: result.Scenario.Name, Detail: explained.Detail + curl}
	switch result.Outcome {
	case probe.Pass:
	case probe.Fault:
		test.Failure = result.Summary
		test.FailureType = result.Decider().Rule.ID
	default:
		test.Skipped = string(result.Outcome) + ": " + result.Summary
	}
	return test
}

func findingsOf(result *probe.Result) stream.Findings {
	var findings stream.Findings
	for _, f := range result.Findings {
		findings = append(findings, f.Finding)
	}
	return findings
}

// evidenceOf returns the request and the capture of the finding that decided a result, if one did.
func evidenceOf(result *probe.Result) (curl, capture string) {
	f := result.Decider()
	if f == nil {
		return "", ""
	}
	if len(f.Reply.Request.Body) <= longestCurl {
		curl = f.Reply.Request.Curl()
	}
	return curl, f.Reply.Capture
}
