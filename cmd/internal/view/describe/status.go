package describe

import (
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

// IsFaulty reports whether a stream is truncated, failed or refused, or was read only by repairing an error.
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
func Status(s *stream.Stream) view.Verdict { return Options{}.status(s) }

func (o Options) status(s *stream.Stream) view.Verdict {
	kind := words.Kind(s)
	if s.Status == stream.StatusRefused || assemble.IsMissing(s) {
		kind = "" // The cause says as much.
	}
	why := view.Words(cause(s))
	if s.Cause.Message != "" && !assemble.IsMissing(s) {
		for _, f := range s.Findings {
			if f.Message == s.Cause.Message {
				why = linkedMessage(f, o.link)
			}
		}
		why = view.Concat(why, view.Words(" ("), o.place(s.Cause.Position), view.Words(")"))
	}
	text := view.Concat(view.Words(string(s.Status)+": "), view.Join("; ", why, view.Words(kind), o.repairs(s)))
	return view.Verdict{Tone: StatusTone(s), Text: text}
}

// place names a place in a stream. On a page it is a link.
func (o Options) place(at stream.Position) view.Text {
	return view.Words(words.Place(at)).AsPlaceOf(o.Recording.chunkAt(at))
}

// cause says why a stream, or the answer in it, is not complete.
func cause(s *stream.Stream) string {
	switch {
	case assemble.IsMissing(s):
		return s.Findings.Of(assemble.StreamMissing).Message
	case s.Cause.Message != "":
		return s.Cause.Message
	case s.Status == stream.StatusUnknown && s.Dialect != stream.SSE && s.Events > 0:
		return "this input cannot show whether the stream reached its end"
	case s.Status == stream.StatusComplete:
		return shortfall(s)
	default:
		return ""
	}
}

// shortfall says that a complete stream holds only part of an answer, which "complete" alone would hide.
func shortfall(s *stream.Stream) string {
	for _, choice := range s.Choices {
		switch choice.Outcome {
		case stream.HitLimit:
			return "the stream reached its end, but a limit cut the answer short"
		case stream.Filtered:
			return "the stream reached its end, but the server stopped the answer"
		case stream.Unclear:
			return "the stream reached its end, but its finish reason does not say that the answer did"
		}
	}
	return ""
}

func (o Options) repairs(s *stream.Stream) view.Text {
	var made []view.Text
	for _, f := range s.Findings {
		if f.Repair != "" {
			repair := view.Wordsf("%s (%s, ", f.Repair, f.Rule.ID)
			made = append(made, view.Concat(repair, o.place(f.Position), view.Words(")")))
		}
	}
	switch {
	case len(made) > 0:
		return view.Concat(view.Words("repaired: "), view.Join("; ", made...))
	case len(s.Choices) > 0:
		return view.Words("nothing repaired")
	default:
		return nil
	}
}
