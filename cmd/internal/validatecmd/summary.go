package validatecmd

import (
	"maps"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/validate"
)

// A Checked stream is one with its findings.
type Checked struct {
	Stream   *stream.Stream
	Findings stream.Findings // those that count, with the notes
	Accepted int             // findings that a baseline holds
	// Narrowed says that --select, --ignore or a baseline may have taken findings away.
	Narrowed bool
}

// Fails reports whether the stream makes validate exit with 1. One that stops early, failed or was
// refused does so even with no error, unless the user has set aside the finding that says why.
func (c Checked) Fails() bool {
	if c.MaxSeverity() == stream.SeverityError {
		return true
	}
	if c.Stream.Status == stream.StatusComplete || c.Stream.Status == stream.StatusUnknown {
		return false
	}
	isCause := func(f stream.Finding) bool { return f.Message == c.Stream.Cause.Message }
	return !c.Narrowed || slices.ContainsFunc(c.Findings, isCause)
}

// MaxSeverity returns the highest severity of the findings, or 0 if there is none.
func (c Checked) MaxSeverity() stream.Severity {
	var highest stream.Severity
	for _, f := range c.Findings {
		highest = max(highest, f.Severity)
	}
	return highest
}

// Tone judges the stream. Only a complete stream with no error and no warning is good.
func (c Checked) Tone() view.Tone {
	switch {
	case c.Fails():
		return view.Bad
	case c.MaxSeverity() == stream.SeverityWarning, c.Accepted > 0:
		return view.Warning
	case c.Stream.Status == stream.StatusComplete:
		return view.Good
	case c.Stream.Status == stream.StatusUnknown:
		return view.Plain
	default:
		return view.Warning
	}
}

// A Summary counts what validate has seen.
type Summary struct {
	checker  *validate.Checker
	statuses map[stream.Status]int
	tones    map[view.Tone]int
	findings [stream.SeverityError + 1]int
	requests int             // with no reply
	scopes   map[string]bool // what those requests were checked for
	accepted int
	known    map[knowledge]bool
}

// knowledge decides which rules can be checked on a stream.
type knowledge struct {
	dialect  stream.Dialect
	evidence stream.Evidence
}

// NewSummary begins a count.
func NewSummary(checker *validate.Checker) *Summary {
	return &Summary{
		checker:  checker,
		statuses: map[stream.Status]int{},
		tones:    map[view.Tone]int{},
		known:    map[knowledge]bool{},
		scopes:   map[string]bool{},
	}
}

// Add counts a stream and its findings.
func (s *Summary) Add(c Checked) {
	isRequest := words.IsRequestAlone(c.Stream)
	if isRequest {
		s.requests++
	} else {
		s.statuses[c.Stream.Status]++
	}
	if isRequest && !c.Narrowed {
		s.scopes[validate.RequestScope(c.Stream)] = true
	}
	s.tones[c.Tone()]++
	s.accepted += c.Accepted
	for _, f := range c.Findings {
		s.findings[f.Severity]++
	}
	hasReply := !isRequest && c.Stream.Status != stream.StatusRefused && !assemble.IsMissing(c.Stream)
	if !hasReply {
		return
	}
	evidence := s.checker.Evidence(c.Stream)
	if c.Stream.Exchange.Status == http.StatusSwitchingProtocols { // a WebSocket has no SSE framing to check
		evidence |= stream.HasFraming | stream.HasExactBytes
	}
	s.known[knowledge{c.Stream.Dialect, evidence}] = true
}

// Merge adds another count.
func (s *Summary) Merge(other *Summary) {
	addCounts(s.statuses, other.statuses)
	addCounts(s.tones, other.tones)
	for severity, count := range other.findings {
		s.findings[severity] += count
	}
	s.requests += other.requests
	s.accepted += other.accepted
	maps.Copy(s.known, other.known)
	maps.Copy(s.scopes, other.scopes)
}

func addCounts[Key comparable](to, from map[Key]int) {
	for key, n := range from {
		to[key] += n
	}
}

// Failed reports whether any stream fails.
func (s *Summary) Failed() bool { return s.tones[view.Bad] > 0 }

func (s *Summary) tone() view.Tone {
	for _, tone := range []view.Tone{view.Bad, view.Warning, view.Plain} {
		if s.tones[tone] > 0 {
			return tone
		}
	}
	return view.Good
}

// Verdict gives the streams by status and the findings by severity. The hint says how to see the notes, if any.
func (s *Summary) Verdict(notesHint string) view.Verdict {
	counts := []string{term.Count(s.findings[stream.SeverityError], "error")}
	if warnings := s.findings[stream.SeverityWarning]; warnings > 0 {
		counts = append(counts, term.Count(warnings, "warning"))
	}
	if notes := s.findings[stream.SeverityNote]; notes > 0 {
		counts = append(counts, words.Join(" ", term.Count(notes, "note"), notesHint))
	}
	accepted := ""
	if s.accepted > 0 {
		accepted = term.Number(s.accepted) + " more accepted by the baseline"
	}
	requests := ""
	if s.requests > 0 {
		requests = term.Count(s.requests, "request") + " with no reply"
	}
	text := words.Join("; ", s.streams(), requests, words.Join(", ", counts...), accepted)
	return view.Verdict{Tone: s.tone(), Text: view.Words(text)}
}

func (s *Summary) streams() string {
	total := 0
	var parts []string
	for _, status := range []stream.Status{
		stream.StatusComplete, stream.StatusIncomplete, stream.StatusFailed, stream.StatusRefused, stream.StatusUnknown,
	} {
		if n := s.statuses[status]; n > 0 {
			total += n
			parts = append(parts, term.Number(n)+" "+string(status))
		}
	}
	if total == 0 {
		return ""
	}
	return term.Count(total, "stream") + ": " + words.Join(", ", parts...)
}
