package proxy

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
)

const (
	// lineWidth is the width of the log, whatever the terminal's.
	lineWidth = 80
	// modelWidth leaves most of a line for what happened.
	modelWidth = 26
	separator  = "  "
)

// A Line is one line of the proxy's log. Its text is escaped, and at most 80 columns wide.
type Line struct {
	Text     string
	Severity stream.Severity // 0 if all is well
}

// Summarise returns the line for an exchange, and one more for each of its errors and warnings.
// The stream is nil if the exchange holds none.
func Summarise(saved Saved, s *stream.Stream, findings stream.Findings) []Line {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f stream.Finding) bool {
		return f.Severity == stream.SeverityNote
	})
	mark, severity := judge(saved, s, findings)
	status := "---"
	if saved.Status != 0 {
		status = strconv.Itoa(saved.Status)
	}
	start := fmt.Sprintf("%04d %s %s", saved.Number, mark, status)
	subject := term.Fit(term.Line(subjectOf(saved, s)), modelWidth)
	text := words.Join(separator, start, subject, term.Line(outcomeOf(saved, s)))
	for _, times := range timesOf(saved, s) {
		if longer := text + separator + times; term.Width(longer) <= lineWidth {
			text = longer
			break
		}
	}

	lines := []Line{{term.Fit(text, lineWidth), severity}}
	for _, f := range findings {
		if s.Error != nil && strings.Contains(f.Message, s.Error.Message) {
			continue // the first line has said it
		}
		text := "     " + markOf(f.Severity) + " " + f.Rule.ID + ": " + term.Line(f.Message)
		lines = append(lines, Line{term.Fit(text, lineWidth), f.Severity})
	}
	return lines
}

// judge gives a tick only to a reply that was understood, and in which nothing was found.
func judge(saved Saved, s *stream.Stream, findings stream.Findings) (mark string, worst stream.Severity) {
	for _, f := range findings {
		worst = max(worst, f.Severity)
	}
	hasFailed := saved.Status == 0 || saved.Status >= http.StatusBadRequest
	if hasFailed || (s != nil && describe.IsFaulty(s)) {
		worst = stream.SeverityError
	}
	switch {
	case worst != 0:
		return markOf(worst), worst
	case s != nil && describe.StatusTone(s) == view.Good:
		return "✓", 0
	}
	return " ", 0
}

func markOf(severity stream.Severity) string {
	if severity == stream.SeverityError {
		return "✗"
	}
	return "!"
}

// subjectOf names the model, or else the endpoint.
func subjectOf(saved Saved, s *stream.Stream) string {
	if s != nil && s.Model != "" {
		return s.Model
	}
	if request := dialect.ReadRequest(saved.URL, saved.RequestBody, ""); request != nil && request.Model != "" {
		return request.Model
	}
	if address, err := url.Parse(saved.URL); err == nil {
		return saved.Method + " " + address.Path
	}
	return saved.Method
}

// outcomeOf gives the server's error, the tools that were called, or the finish reason.
func outcomeOf(saved Saved, s *stream.Stream) string {
	ending := ""
	if saved.Ending != stream.Closed {
		ending = cmp.Or(saved.EndingDetail, string(saved.Ending))
	}
	switch {
	case s == nil:
		return ending
	case s.Error != nil:
		return s.Error.Message
	case !s.Complete:
		return words.Join(": ", string(s.Status), ending)
	}
	var outcomes []string
	for _, c := range s.Choices {
		var names []string
		for _, call := range c.Calls {
			names = append(names, call.Name)
		}
		if len(names) > 0 {
			outcomes = append(outcomes, "→ "+strings.Join(names, ", "))
		} else {
			outcomes = append(outcomes, c.Finish)
		}
	}
	return words.Join("; ", outcomes...)
}

// timesOf returns the ways to give an exchange's times, the longest first.
func timesOf(saved Saved, s *stream.Stream) []string {
	total := words.Duration(saved.EndedAt)
	if s == nil || s.NonStreaming || s.Timing == nil || s.Timing.FirstToken() == stream.Unknown {
		return []string{total}
	}
	return []string{total + ", first token " + words.Duration(s.Timing.FirstToken()), total}
}
