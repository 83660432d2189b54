// Package turns gathers checked exchanges into conversations, and describes them.
package turns

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/validate"
)

// An Exchange is a final stream, with its place in a conversation and its findings.
type Exchange struct {
	stream.Turn
	Stream *stream.Stream

	inFirstSource bool                  // it is in the input where its conversation begins
	seenRules     map[*stream.Rule]bool // those that earlier turns of the conversation have shown
}

// A Conversation holds what a format keeps of each of its turns.
type Conversation[Kept any] struct {
	Number int
	Turns  []Kept
	Tally  Tally

	Source, Model, Provider string // of its first turn that shows each

	seenRules map[*stream.Rule]bool
}

// A Gatherer sorts exchanges into conversations. It holds a conversation only while a turn can still join it.
type Gatherer[Kept any] struct {
	History *validate.History
	// Only is the number of the one turn to keep of each conversation, or 0 for all.
	Only int
	// Keep returns what to hold of a turn.
	Keep func(Exchange) Kept
	// Write takes each conversation that has a turn to show, once it is over.
	Write func(*Conversation[Kept])

	Tally Tally // of all conversations
	open  map[int]*Conversation[Kept]
}

// Add takes the next stream, in the order of sending.
func (g *Gatherer[Kept]) Add(s *stream.Stream) {
	if len(s.Exchange.RequestBody) == 0 {
		g.Tally.WithoutRequest++
		return
	}
	exchange := Exchange{Turn: g.History.Check(s), Stream: s}
	c := g.conversation(exchange)
	exchange.inFirstSource = s.Source == c.Source
	exchange.seenRules = c.seenRules
	if g.Only == 0 || g.Only == exchange.Number {
		c.Turns = append(c.Turns, g.Keep(exchange))
		c.Tally.add(exchange)
		g.Tally.add(exchange)
		for _, f := range exchange.Findings {
			c.seenRules[f.Rule] = true
		}
	}
	for _, number := range exchange.Forgotten {
		g.close(number)
	}
}

func (g *Gatherer[Kept]) conversation(exchange Exchange) *Conversation[Kept] {
	c := g.open[exchange.Conversation]
	if c == nil {
		if g.open == nil {
			g.open = map[int]*Conversation[Kept]{}
		}
		c = &Conversation[Kept]{Number: exchange.Conversation, Source: exchange.Stream.Source}
		c.seenRules = map[*stream.Rule]bool{}
		g.open[c.Number] = c
	}
	if exchange.Request != nil {
		c.Model = cmp.Or(c.Model, exchange.Request.Model)
	}
	c.Model = cmp.Or(c.Model, exchange.Stream.Model)
	c.Provider = cmp.Or(c.Provider, conversation.Provider(exchange.Stream, exchange.Request))
	return c
}

// Close writes the conversations that are still open.
func (g *Gatherer[Kept]) Close() {
	for _, number := range slices.Sorted(maps.Keys(g.open)) {
		g.close(number)
	}
}

func (g *Gatherer[Kept]) close(number int) {
	c := g.open[number]
	delete(g.open, number)
	if len(c.Turns) > 0 {
		g.Tally.Conversations++
		g.Write(c)
	}
}

// A Tally counts turns, and what was found in them.
type Tally struct {
	Conversations, Turns    int
	Errors, Warnings, Notes int

	Guessed        int // turns whose link is a guess
	Faulty         int // turns whose reply is cut off, failed or refused
	Unknown        int // turns whose request or reply is missing, or is not understood
	WithoutRequest int // streams that are in no conversation
}

func (t *Tally) add(exchange Exchange) {
	t.Turns++
	if exchange.Guessed {
		t.Guessed++
	}
	switch tone := describe.StatusTone(exchange.Stream); {
	case tone == view.Bad:
		t.Faulty++
	case tone == view.Plain, exchange.Request == nil:
		t.Unknown++
	}
	for _, f := range exchange.Findings {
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

// Tone judges the turns. Only those that were all understood, and right, earn a tick.
func (t Tally) Tone() view.Tone {
	switch {
	case t.Errors > 0:
		return view.Bad
	case t.Warnings > 0 || t.Faulty > 0:
		return view.Warning
	case t.Unknown > 0 || t.Guessed > 0 || t.WithoutRequest > 0:
		return view.Plain
	default:
		return view.Good
	}
}

// outcome says in a few words what is gravest.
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
		countIfAny(t.Guessed, "link", " guessed"),
		countIfAny(t.Faulty, "turn", " without a whole reply"),
		countIfAny(t.Unknown, "turn", " checked on one side only"),
		countIfAny(t.WithoutRequest, "stream", " with no request left out"))
	return view.Verdict{Tone: t.Tone(), Text: view.Words(text)}
}

func countIfAny(count int, noun, after string) string {
	if count == 0 {
		return ""
	}
	return term.Count(count, noun) + after
}
