package assemble

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file is the fast path. Nearly every event is the one before with other
// text. Once the decoder has taken two such events in a row, and the second drew
// only notes, the rest of the run is appended without being parsed or decoded.
// No rule can tell, as each would have seen the same bytes again.

const longestRepeat = 4 << 10

// A Run is what a decoder says of an event that does nothing but append one string.
type Run struct {
	Text, Padding payload.Value
	End           *int // if set, it follows the length of the text that is appended to
}

type repeater struct {
	offered       Run
	pattern       payload.Pattern
	begun, proven bool
	name          string
	form          stream.Form
	choice        *stream.Choice
	delta         stream.Delta
	counts        []int // how much the event added to each finding's count
}

// Offer says that the current event does nothing but append a string, however often it comes.
func (b *Builder) Offer(run Run) { b.repeat.offered = run }

// decode decodes an event in full, and watches for a run.
func (b *Builder) decode(e *stream.Event, follows bool) {
	r := &b.repeat
	follows = follows && e.Name == r.name && r.pattern.Match(e.Data).Exists()
	r.offered, r.counts = Run{}, r.counts[:0]
	for i := 0; follows && i < len(b.Findings); i++ {
		r.counts = append(r.counts, b.Findings[i].Count)
	}
	b.decoder.Decode(e.JSON)

	if r.offered.Text.Kind() != payload.String || len(b.deltas) != 1 || !b.deltas[0].Kind.IsOutput() ||
		e.Broken || !e.JSON.ValidUTF8() || len(e.Data) > longestRepeat || e.Data[len(e.Data)-1] != '}' {
		return
	}
	r.name, r.form, r.delta, r.choice = e.Name, e.Form, b.deltas[0], b.Choice(b.deltas[0].Choice)
	r.pattern.Set(r.offered.Text, r.offered.Padding)
	r.begun = r.choice.Finish == "" && !b.Finished()
	r.proven = r.begun && follows && len(r.counts) == len(b.Findings)
	for i := range r.counts {
		f := &b.Findings[i]
		r.counts[i] = f.Count - r.counts[i]
		r.proven = r.proven && (r.counts[i] == 0 || f.Severity == stream.SeverityNote && f.Rule != surrogateSplit)
	}
}

// Repeat adds an event that has not been parsed, if it goes on with the stream's run, and reports whether it did.
func (b *Builder) Repeat(e *stream.Event) bool {
	r := &b.repeat
	if !r.proven || e.Name != r.name || e.Form != r.form {
		return false
	}
	text := r.pattern.Match(e.Data)
	if !text.Exists() {
		return false
	}
	b.event, b.deltas, b.last, b.LastLine = e, b.deltas[:0], e.Position, max(b.LastLine, e.Line)
	b.located = located{Position: e.Position}
	b.checkFraming(e)
	for i, n := range r.counts {
		b.Findings[i].Count += n
	}
	if r.delta.Kind == stream.CallFragment {
		b.Arguments(r.choice, r.delta.Call, text, text)
	} else if added := b.Text(r.choice, r.delta.Kind, text); r.offered.End != nil {
		*r.offered.End += len(added)
	}
	b.times.add(e, b.deltas)
	b.Events++
	return true
}
