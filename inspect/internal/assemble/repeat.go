package assemble

import (
	"github.com/ssescope/ssescope/inspect/payload"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Nearly every event is the one before with other text. Once the decoder has
// taken two such events in a row, and the second drew only notes, the rest of
// the run is appended without it. No rule can tell: each would see the same bytes.

// A Run is what a decoder says of an event that does nothing but append one string.
type Run struct {
	Text, Padding payload.Value
	Copy          *[]byte // where the decoder keeps the text too, if it does
}

type repeater struct {
	offered Run
	pattern payload.Pattern
	name    string // of the event
	proven  bool
	delta   stream.Delta
	copy    *[]byte
	counts  []int // how much each finding's count grew in the latest decoding
}

// Offer says that the current event does nothing but append a string, however often it comes.
func (b *Builder) Offer(run Run) { b.repeat.offered = run }

func (b *Builder) decode(e *stream.Event) {
	r := &b.repeat
	var text, holder payload.Value
	if !e.Broken && e.Name == r.name {
		text, holder = r.pattern.Match(e.JSON)
	}
	if r.proven && text.Exists() {
		b.again(text, holder)
		return
	}

	r.offered, r.counts = Run{}, r.counts[:0]
	for i := range b.Findings {
		r.counts = append(r.counts, b.Findings[i].Count)
	}
	b.decoder.Decode(e.JSON)
	plain := r.offered.Text.Kind() == payload.String && len(b.deltas) == 1 && !e.Broken && len(e.Data) < longestRepeat &&
		b.deltas[0].Kind.IsOutput() && b.Choice(b.deltas[0].Choice).Finish == "" && !b.Ended()
	if r.proven = plain && text.Exists() && len(r.counts) == len(b.Findings); !plain {
		r.pattern.Clear()
		return
	}
	for i := range r.counts {
		f := &b.Findings[i]
		r.counts[i] = f.Count - r.counts[i]
		r.proven = r.proven && (r.counts[i] == 0 || f.Severity == stream.SeverityNote && f.Rule != surrogateSplit)
	}
	r.delta, r.copy, r.name = b.deltas[0], r.offered.Copy, e.Name
	r.pattern.Set(r.offered.Text, r.delta.Source, r.offered.Padding)
}

const longestRepeat = 4 << 10

func (b *Builder) again(text, holder payload.Value) {
	r := &b.repeat
	for i, n := range r.counts {
		b.Findings[i].Count += n
	}
	if c := b.Choice(r.delta.Choice); r.delta.Kind == stream.CallFragment {
		b.Arguments(c, r.delta.Call, text, holder)
	} else if added := b.Text(c, r.delta.Kind, text); r.copy != nil {
		*r.copy = append(*r.copy, added...)
	}
}
