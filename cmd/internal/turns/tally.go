package turns

import (
	"cmp"
	"net/http"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Tally counts turns, and what was found in them.
type Tally struct {
	Conversations, Turns    int
	Errors, Warnings, Notes int

	guessed int // turns whose link is a guess
	faulty  int // turns whose reply is truncated, failed or refused, but for the next two
	retried int
	stopped int
	unknown int // turns whose request or reply is missing, or is not understood

	HasRequests    bool   // some stream has one, though its turn may not be shown
	WithoutRequest int    // streams that are in no conversation
	Omitted        string // why the first of them has no request, if its recording says
}

func (t *Tally) addWithoutRequest(s *stream.Stream) {
	// Agents also check the connection and list models, which is no reply that lacks its request.
	x := s.Exchange
	asksNoModel := (x.Method == http.MethodGet || x.Method == http.MethodHead) && s.Events == 0 && x.Omitted == ""
	if asksNoModel {
		return
	}
	t.WithoutRequest++
	if t.Omitted == "" && s.Exchange.Omitted != "" {
		t.Omitted = s.Source + ": " + s.Exchange.Omitted
	}
}

// add counts the turns of one conversation.
func (t *Tally) add(turns []*turn) {
	t.Conversations++
	for _, turn := range turns {
		t.addTurn(turn)
	}
}

func (t *Tally) addTurn(turn *turn) {
	t.Turns++
	if turn.guessed != "" {
		t.guessed++
	}
	switch {
	case turn.wasRetried():
		t.retried++
	case turn.isStopped:
		t.stopped++
	case turn.tone == view.Bad:
		t.faulty++
	case turn.tone == view.Plain, !turn.isReadable:
		t.unknown++
	}
	for _, f := range turn.findings {
		switch f.Severity {
		case stream.SeverityError:
			t.Errors++
		case stream.SeverityWarning:
			t.Warnings++
		default:
			t.Notes++
		}
	}
}

// tone judges the turns. Only those that were all understood, and right, earn a tick.
func (t Tally) tone() view.Tone {
	switch {
	case t.Errors > 0:
		return view.Bad
	case t.Warnings > 0 || t.faulty > 0:
		return view.Warning
	case t.unknown > 0 || t.guessed > 0 || t.WithoutRequest > 0:
		return view.Plain
	default:
		return view.Good
	}
}

// outcome says in a few words what is worst.
func (t Tally) outcome() string {
	found := words.Join(", ", countIfAny(t.Errors, "error", ""), countIfAny(t.Warnings, "warning", ""))
	return cmp.Or(found, "no errors")
}

// Verdict sums the turns up. If notes are not shown, it says how to see them.
func (t Tally) Verdict(notesShown bool) view.Verdict {
	notes := countIfAny(t.Notes, "note", " (--notes shows them)")
	if notesShown {
		notes = countIfAny(t.Notes, "note", "")
	}
	text := words.Join("; ",
		term.Count(t.Turns, "turn")+" in "+term.Count(t.Conversations, "conversation")+": "+
			words.Join(", ", t.outcome(), notes),
		countIfAny(t.guessed, "link", " guessed"),
		countIfAny(t.faulty, "turn", " without a complete reply"),
		countIfAny(t.retried, "turn", " failed, and a retry succeeded"),
		countIfAny(t.stopped, "turn", " stopped by the client"),
		countIfAny(t.unknown, "turn", " checked on one side only"),
		countIfAny(t.WithoutRequest, "stream", " with no request left out"),
		t.Omitted)
	return view.Verdict{Tone: t.tone(), Text: view.Words(text)}
}

func countIfAny(count int, noun, after string) string {
	if count == 0 {
		return ""
	}
	return term.Count(count, noun) + after
}
