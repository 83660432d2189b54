package probe

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

type resultJSON struct {
	Target             string            `json:"target"`
	Model              string            `json:"model"`
	Dialect            stream.Dialect    `json:"dialect"`
	Scenario           string            `json:"scenario"`
	Outcome            Outcome           `json:"outcome"`
	Summary            string            `json:"summary"`
	Findings           stream.Findings   `json:"findings"`
	Introduced         []string          `json:"introduced"`
	Accepted           []string          `json:"accepted"`
	ByDesign           []string          `json:"by_design"`
	Curl               *string           `json:"curl"`
	Capture            *string           `json:"capture"`
	NonStreamedCapture *string           `json:"non_streaming_capture"`
	Details            map[string]string `json:"details,omitempty"`
	Changes            []string          `json:"changes"`
}

// JSON writes an object for each result.
func (r *Report) JSON(screen *term.Screen) {
	for _, column := range r.Columns {
		for _, result := range column.Results {
			summary, evidence := result.reason()
			view.JSON(screen, resultJSON{
				Target:             column.Target.Name,
				Model:              column.Target.Model,
				Dialect:            column.Dialect,
				Scenario:           result.Scenario.Name,
				Outcome:            result.Outcome,
				Summary:            summary,
				Findings:           result.plainFindings(),
				Introduced:         result.rules(func(f *Finding) bool { return f.isIntroduced }),
				Accepted:           result.rules(func(f *Finding) bool { return f.isAccepted }),
				ByDesign:           result.rules(func(f *Finding) bool { return f.byDesignOf != "" }),
				Curl:               view.OrNull(evidence.Command),
				Capture:            view.OrNull(evidence.Capture),
				NonStreamedCapture: view.OrNull(evidence.NonStreamedCapture),
				Details:            evidence.detailsByLabel(),
				Changes:            column.Notes,
			})
		}
	}
}

// JUnit writes a suite for each target and dialect. What neither passes nor fails the run is skipped.
func (r *Report) JUnit(screen *term.Screen) {
	ci.BeginJUnit(screen)
	suites := ci.NewJUnit(screen)
	for _, column := range r.Columns {
		suite := words.Join(" ", column.Target.Name, string(column.Dialect), column.Target.modelOfURL())
		for _, result := range column.Results {
			suites.Add(r.junitCase(suite, result))
		}
		suites.Flush()
	}
	ci.EndJUnit(screen)
}

func (r *Report) junitCase(suite string, result *Result) ci.Case {
	var explained ci.Case
	explained.AddFindings(result.plainFindings())
	summary, evidence := result.reason()
	for _, row := range evidence.Details {
		explained.Detail += row.Label + ": " + row.Text.String() + "\n"
	}

	test := ci.Case{Suite: suite, Name: result.Scenario.Name, Detail: explained.Detail + evidence.Command}
	switch {
	case result.Outcome == Pass:
	case slices.ContainsFunc(result.Findings, r.failsOn):
		test.Failure = summary
		test.FailureType = result.Decider().Rule.ID
	default:
		test.Skipped = string(result.Outcome) + ": " + summary
	}
	return test
}

// reason says why a result has its outcome, with the evidence of the finding that decided it, if one did.
func (r *Result) reason() (string, Evidence) {
	f := r.Decider()
	if f == nil {
		return r.Summary, Evidence{}
	}
	return f.Message, f.Evidence
}

func (e Evidence) detailsByLabel() map[string]string {
	details := map[string]string{}
	for _, row := range e.Details {
		details[strings.ReplaceAll(row.Label, " ", "_")] = row.Text.String()
	}
	return details
}

func (r *Result) plainFindings() stream.Findings {
	var findings stream.Findings
	for _, f := range r.Findings {
		findings = append(findings, f.Finding)
	}
	return findings
}

// rules returns the ids of the rules whose findings meet a condition.
func (r *Result) rules(isWanted func(*Finding) bool) []string {
	var ids []string
	for _, f := range r.Findings {
		if isWanted(f) {
			ids = append(ids, f.Rule.ID)
		}
	}
	return ids
}
