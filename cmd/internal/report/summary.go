package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// A Summary counts what validate has seen.
type Summary struct {
	checker  *validate.Checker
	outcomes stats.Tally
	findings [stream.SeverityError + 1]int
	known    map[knowledge]bool
}

// knowledge decides which rules can be checked on a stream.
type knowledge struct {
	dialect  stream.Dialect
	evidence stream.Evidence
}

// NewSummary begins a count.
func NewSummary(checker *validate.Checker) *Summary {
	return &Summary{checker: checker, outcomes: stats.Tally{}, known: map[knowledge]bool{}}
}

// Add counts a stream and its findings.
func (s *Summary) Add(of *stream.Stream, findings stream.Findings) {
	s.outcomes.Add(stats.Outcome(of), 1)
	for _, f := range findings {
		s.findings[f.Severity]++
	}
	if !of.Refused() {
		s.known[knowledge{of.Dialect, s.checker.Evidence(of)}] = true
	}
}

// Merge adds another count.
func (s *Summary) Merge(other *Summary) {
	s.outcomes.Merge(other.outcomes)
	for severity, n := range other.findings {
		s.findings[severity] += n
	}
	maps.Copy(s.known, other.known)
}

// Failed reports whether there is an error finding.
func (s *Summary) Failed() bool { return s.findings[stream.SeverityError] > 0 }

// Counts gives the streams by outcome and the findings by severity.
func (s *Summary) Counts() string {
	var counts []string
	for severity := stream.SeverityError; severity >= stream.SeverityNote; severity-- {
		if n := s.findings[severity]; n > 0 || severity == stream.SeverityError {
			counts = append(counts, term.Count(n, severity.String()))
		}
	}
	return render.Outcomes(s.outcomes) + "; " + strings.Join(counts, ", ")
}

// Line says it all in one line. With notes it names every skipped rule, and otherwise their families.
func (s *Summary) Line(notes bool) string {
	line := s.Counts()
	if s.findings[stream.SeverityNote] > 0 && !notes {
		line += " (--notes)"
	}
	if skipped := s.skipped(notes); len(skipped) > 0 {
		line += "; skipped for lack of evidence: " + strings.Join(skipped, ", ")
	}
	return line
}

func (s *Summary) skipped(each bool) []string {
	ids := map[string]bool{}
	for k := range s.known {
		for _, rule := range s.checker.Skipped(k.dialect, k.evidence) {
			ids[rule.ID] = true
		}
	}
	names := slices.Sorted(maps.Keys(ids))
	if each {
		return names
	}
	families, sizes := stats.Tally{}, stats.Tally{}
	for _, rule := range validate.Rules() {
		family, _, _ := strings.Cut(rule.ID, "-")
		if sizes[family]++; ids[rule.ID] {
			families[family]++
		}
	}
	names = slices.Sorted(maps.Keys(families))
	for i, family := range names {
		if names[i] += "-*"; sizes[family] > families[family] {
			names[i] = fmt.Sprintf("%d of %s", families[family], names[i])
		}
	}
	return names
}

// Write writes the summary for a person.
func (s *Summary) Write(screen *term.Screen, notes bool) {
	style := term.Green
	if s.Failed() {
		style = term.Red
	} else if s.findings[stream.SeverityWarning] > 0 {
		style = term.Yellow
	}
	screen.Conclude(style, s.Line(notes))
}
