package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/wire"
)

// This file puts facts into words, the same in every format. Its results are not escaped.

// Duration writes a time to three digits or so.
func Duration(d time.Duration) string {
	switch {
	case d < 0:
		return "unknown"
	case 0 < d && d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", float64(d)/float64(time.Millisecond))
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// Usage writes a provider's counts with their details.
func Usage(u *stream.Usage) string {
	if u == nil {
		return "none reported"
	}
	side := func(count stream.Count, name string, outside bool, details ...string) string {
		text := strings.Replace(count.String(), "null", "unknown", 1) + " " + name
		if inside := joinFilled(", ", details...); inside != "" && outside {
			text += " (plus " + inside + ")"
		} else if inside != "" {
			text += " (" + inside + ")"
		}
		return text
	}
	detail := func(count stream.Count, name string) string {
		if count.Value == 0 {
			return ""
		}
		return count.String() + " " + name
	}
	others := func(lists ...string) (details []string) {
		for _, list := range lists {
			for m := range u.Raw.Value().Get(list).Children() {
				if name := strings.TrimSuffix(m.Name(), "_tokens"); !strings.HasPrefix(name, "cache") && name != "reasoning" && name != "thinking" && name != "text" {
					details = append(details, detail(wire.Count(m), strings.ReplaceAll(name, "_", " ")))
				}
			}
		}
		return details
	}
	return joinFilled(", ",
		side(u.Input, "in", u.CacheOutsideInput, append([]string{detail(u.Cached, "cached"), detail(u.CacheWrite, "written to cache")}, others("prompt_tokens_details", "input_tokens_details")...)...),
		side(u.Output, "out", u.ReasoningOutsideOutput, append([]string{detail(u.Reasoning, "reasoning")}, others("completion_tokens_details", "output_tokens_details")...)...),
		detail(u.Total, "total"))
}

func joinFilled(separator string, parts ...string) string {
	var filled []string
	for _, part := range parts {
		if part != "" {
			filled = append(filled, part)
		}
	}
	return strings.Join(filled, separator)
}

// Finish writes a finish reason, and its meaning where the word does not give it.
func Finish(c *stream.Choice) string {
	switch c.Outcome {
	case "":
		return "none"
	case stream.HitLimit, stream.Filtered, stream.Aborted:
		return c.Finish + " (" + string(c.Outcome) + ")"
	}
	return c.Finish
}

// A Measure is one figure of a stream's timing.
type Measure struct{ Name, Value string }

// Measures returns a stream's timing, with "unknown" for what could not be measured.
func Measures(s *stream.Stream) []Measure {
	t := s.Timing
	if t == nil {
		t = &stream.Timing{Headers: stream.Unknown, Total: stream.Unknown}
	}
	median, high := t.GapPercentiles()
	gap := t.LongestGap()
	longest, speed, firstText := Duration(gap.Wait), "unknown", Duration(t.FirstText())
	if gap.Line > 0 {
		longest += fmt.Sprintf(" before line %d", gap.Line)
	}
	if rate := t.TokensPerSecond; rate > 0 {
		speed = fmt.Sprintf("%.1f tokens/s", rate)
	}
	if t.FromRequest && t.FirstText() < 0 {
		firstText = "none"
	}
	return []Measure{{"headers", Duration(t.Headers)}, {"first token", Duration(t.FirstToken())}, {"first text", firstText}, {"total", Duration(t.Total)},
		{"gap p50", Duration(median)}, {"p95", Duration(high)}, {"longest", longest}, {"speed", speed}}
}

// Kind says what a stream is: "13 events of openai-chat".
func Kind(s *stream.Stream) string {
	switch {
	case s.Refused():
		return "no stream"
	case s.Whole:
		return "a whole " + string(s.Dialect) + " reply"
	case s.Dialect == stream.SSE:
		return term.Count(s.Events, "event") + " of no known dialect"
	}
	return term.Count(s.Events, "event") + " of " + string(s.Dialect)
}

// Status says whether a stream is complete, why not, and what was repaired.
func Status(s *stream.Stream) string {
	var causes, repairs []string
	for _, f := range s.Findings {
		if f.Repair != "" {
			repairs = append(repairs, fmt.Sprintf("%s (%s, line %d)", f.Repair, f.Rule.ID, f.Line))
		}
		if !s.Complete && len(causes) == 0 && explainsEnd(f.Rule.ID) {
			causes = append(causes, fmt.Sprintf("%s (line %d)", f.Message, f.Line))
		}
	}
	repaired := "nothing repaired"
	if len(repairs) > 0 {
		repaired = "repaired: " + strings.Join(repairs, "; ")
	}
	outcome := stats.Outcome(s)
	if s.Complete {
		outcome = "complete"
	}
	return outcome + ": " + joinFilled("; ", strings.Join(causes, ""), Kind(s), repaired)
}

func explainsEnd(rule string) bool {
	for _, family := range [...]string{"stream-", "capture-", "response-", "json-", "limit-", "payload-", "terminator-missing"} {
		if strings.HasPrefix(rule, family) {
			return rule != "capture-lossy"
		}
	}
	return false
}

// Title names a stream by where it is.
func Title(s *stream.Stream) string {
	if s.Number > 1 {
		return fmt.Sprintf("%s:%d (stream %d)", s.Source, s.Line, s.Number)
	}
	return s.Source
}

// Added describes one thing that an event added. Its text is quoted and escaped.
func Added(kind stream.DeltaKind, call int, text string) string {
	switch kind {
	case stream.CallOpen:
		return fmt.Sprintf("call %d %s", call+1, term.Line(text))
	case stream.CallFragment:
		return fmt.Sprintf("args %d %s", call+1, term.Quoted(text))
	case stream.Content:
		return "text " + term.Quoted(text)
	case stream.Reasoning, stream.Refusal:
		return kind.String() + " " + term.Quoted(text)
	}
	return strings.TrimSpace(kind.String() + " " + term.Line(text))
}

func styleOf(kind stream.DeltaKind) term.Style {
	switch kind {
	case stream.Content:
		return term.Plain
	case stream.CallOpen, stream.CallFragment, stream.Other:
		return term.Cyan
	case stream.Failure, stream.Refusal:
		return term.Red
	case stream.Reasoning:
		return term.Dim
	}
	return term.Magenta
}
