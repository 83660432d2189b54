package describe

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// StatusTone judges how a stream ended. It is the one place that decides whether a stream has earned a tick.
func StatusTone(s *stream.Stream) view.Tone {
	switch {
	case s.Status != stream.StatusComplete && s.Status != stream.StatusUnknown:
		return view.Bad
	case neededRepair(s):
		return view.Warning
	case s.Status == stream.StatusUnknown:
		return view.Plain
	default:
		return view.Good
	}
}

// IsFaulty reports whether a stream is cut off, failed or refused, or was read only by repairing an error.
func IsFaulty(s *stream.Stream) bool {
	tone := StatusTone(s)
	return tone == view.Bad || tone == view.Warning
}

func neededRepair(s *stream.Stream) bool {
	for _, f := range s.Findings {
		if f.Repair != "" && f.Severity == stream.SeverityError {
			return true
		}
	}
	return false
}

// Status says how a stream ended, why, and what was repaired.
func Status(s *stream.Stream) view.Verdict {
	kind := words.Kind(s)
	if s.Status == stream.StatusRefused || assemble.IsMissing(s) {
		kind = "" // The cause says as much.
	}
	text := string(s.Status) + ": " + words.Join("; ", cause(s), kind, repairs(s))
	return view.Verdict{Tone: StatusTone(s), Text: view.Words(text)}
}

// cause says why a stream, or the answer in it, is not complete.
func cause(s *stream.Stream) string {
	switch {
	case assemble.IsMissing(s):
		return s.Findings.Of(assemble.StreamMissing).Message
	case s.Cause.Message != "":
		return s.Cause.Message + " (" + words.Place(s.Cause.Position) + ")"
	case s.Status == stream.StatusUnknown && s.Dialect != stream.SSE && s.Events > 0:
		return "this input cannot show whether the stream reached its end"
	case s.Status == stream.StatusComplete:
		return shortfall(s)
	default:
		return ""
	}
}

// shortfall says that a whole stream holds only part of an answer, which "complete" alone would hide.
func shortfall(s *stream.Stream) string {
	for _, choice := range s.Choices {
		switch choice.Outcome {
		case stream.HitLimit:
			return "the stream is whole, but a limit cut the answer short"
		case stream.Filtered:
			return "the stream is whole, but the server stopped the answer"
		case stream.Unclear:
			return "the stream is whole, but its finish reason does not say that the answer is"
		}
	}
	return ""
}

func repairs(s *stream.Stream) string {
	var made []string
	for _, f := range s.Findings {
		if f.Repair != "" {
			made = append(made, fmt.Sprintf("%s (%s, %s)", f.Repair, f.Rule.ID, words.Place(f.Position)))
		}
	}
	switch {
	case len(made) > 0:
		return "repaired: " + strings.Join(made, "; ")
	case len(s.Choices) > 0:
		return "nothing repaired"
	default:
		return ""
	}
}
