package streamtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// Said writes out what a stream says, and nothing of how it was captured.
func Said(s *stream.Stream) string {
	var parts []string
	for _, c := range s.Choices {
		parts = append(parts,
			labelled("reasoning", c.Reasoning),
			labelled("text", c.Content),
			labelled("refusal", c.Refusal),
		)
		for _, call := range c.Calls {
			parts = append(parts, fmt.Sprintf("%s=%s(%s)", call.ID, call.Name, call.Arguments.String()))
		}
		parts = append(parts, c.Finish)
	}
	if u := s.Usage; u != nil {
		parts = append(parts, fmt.Sprintf("%s+%s=%s", u.Input, u.Output, u.Total))
	}
	if !s.Complete && s.Status != stream.StatusUnknown {
		parts = append(parts, "incomplete")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// labelled quotes a text after its label, and gives "" for an empty one.
func labelled(label string, text stream.Text) string {
	if text.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("%s %q", label, text.String())
}

// Faults lists a stream's errors and warnings with their lines, as in "stream-cut@3".
func Faults(s *stream.Stream) string {
	var parts []string
	for _, f := range s.Findings {
		if f.Severity > stream.SeverityNote {
			parts = append(parts, fmt.Sprintf("%s@%d", f.Rule.ID, f.Line))
		}
	}
	return strings.Join(parts, ", ")
}
