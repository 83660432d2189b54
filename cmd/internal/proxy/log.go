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
	"github.com/ssescope/ssescope/validate"
)

const (
	// lineWidth is the width of the log, whatever the terminal's.
	lineWidth = 80
	// modelWidth leaves most of a line for what happened.
	modelWidth = 26
	// maxOutcomeWidth keeps an error page from filling the screen.
	maxOutcomeWidth = 200

	separator = "  "
	indent    = "     "
)

// LogEntry checks an exchange against the history, and returns a line for it, one more for each of its errors and
// warnings, and what was not recorded. The text is escaped, and at most 80 columns wide.
func LogEntry(saved Saved, history *validate.History, display term.Display) string {
	var s *stream.Stream
	var findings stream.Findings
	saved.read(stream.Observer{Stream: func(read *stream.Stream) {
		if s == nil {
			s = read
			findings = history.Check(s).Findings
		}
	}})
	findings = slices.DeleteFunc(slices.Clone(findings), func(f stream.Finding) bool {
		return f.Severity == stream.SeverityNote
	})

	var lines []string
	add := func(severity stream.Severity, text string) {
		text = term.Fit(text, lineWidth)
		switch severity {
		case stream.SeverityError:
			text = display.Paint(term.Red, text)
		case stream.SeverityWarning:
			text = display.Paint(term.Yellow, text)
		}
		lines = append(lines, text)
	}
	mark, severity := judge(saved, s, findings)
	for _, line := range headlines(saved, s, mark) {
		add(severity, line)
	}
	for _, f := range findings {
		isServersError := s.Error != nil && strings.Contains(f.Message, s.Error.Message)
		hasOwnLine := isServersError || f.Message == saved.Omitted || f.Message == saved.EndingDetail
		if !hasOwnLine {
			add(f.Severity, indent+markOf(f.Severity)+" "+f.Rule.ID+": "+term.Line(f.Message))
		}
	}
	for clause := range strings.SplitSeq(saved.Omitted, "; ") {
		if clause != "" {
			add(stream.SeverityWarning, indent+"! "+term.Line(clause))
		}
	}
	return strings.Join(lines, "\n")
}

// headlines returns the first line of an entry. The end of an error often holds its cause, so an outcome that does
// not fit there has lines of its own. The stream is nil if the exchange holds none.
func headlines(saved Saved, s *stream.Stream, mark string) []string {
	status := "---"
	if saved.Status != 0 {
		status = strconv.Itoa(saved.Status)
	}
	subject := term.Fit(term.Line(subjectOf(saved, s)), modelWidth)
	start := fmt.Sprintf("%04d %s %s%s%s", saved.Number, mark, status, separator, subject)
	outcome := term.Line(outcomeOf(saved, s))
	for _, times := range append(timesOf(saved, s), "") {
		text := words.Join(separator, start, outcome, times)
		if term.Width(text) <= lineWidth {
			return []string{text}
		}
	}
	lines := []string{start + separator + words.Duration(saved.EndedAt)}
	for _, line := range term.Wrap(term.Fit(outcome, maxOutcomeWidth), lineWidth-len(indent)) {
		lines = append(lines, indent+line)
	}
	return lines
}

// judge gives a tick only to a reply that was understood, and in which nothing was found.
func judge(saved Saved, s *stream.Stream, findings stream.Findings) (mark string, worst stream.Severity) {
	for _, f := range findings {
		worst = max(worst, f.Severity)
	}
	if saved.Omitted != "" || saved.Err != nil {
		worst = max(worst, stream.SeverityWarning)
	}
	// A client whose WebSocket is declined goes on over HTTP.
	isDeclined := saved.Status == http.StatusUpgradeRequired && saved.RequestHeader["upgrade"] != ""
	hasFailed := saved.Status == 0 || (saved.Status >= http.StatusBadRequest && !isDeclined)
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
	if s != nil {
		if s.Model != "" {
			return s.Model
		}
		request := dialect.Request(s)
		if request != nil && request.Model != "" {
			return request.Model
		}
	}
	address, err := url.Parse(saved.URL)
	if err == nil {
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
	case s == nil, saved.Status == 0:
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
