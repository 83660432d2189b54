package assemble

import (
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// EmptyDeltas is the rule for a long run of events that add nothing.
var EmptyDeltas = &stream.Rule{
	ID:       "text-empty-deltas",
	Severity: stream.SeverityWarning,
	Blame:    stream.ServerOrModel,
	Summary:  "A long run of events adds nothing to the answer",
	Advice: "Look for tokens that the server drops: special tokens that it skips, or a tool call that its parser " +
		"holds back. If the run does not last to the token limit, it may be keep-alives, and this is a note.",
	Basis: "100 events in a row with no text, reasoning or arguments",
}

const minEmptyRun = 100

// An emptyRun is the events numbered from first up to end, none of which adds anything.
type emptyRun struct {
	at         stream.Position
	first, end int
}

func (r emptyRun) length() int { return r.end - r.first }

// trackEmptyRun is called for each event that has been decoded. One that took the fast path has text, so it ends a run.
func (b *Builder) trackEmptyRun(e *stream.Event) {
	addsSomething := func(d stream.Delta) bool {
		isEmptyFragment := d.Kind == stream.CallFragment && len(d.Text) == 0
		return d.Kind != stream.UsageReport && !isEmptyFragment
	}
	if e.Broken || slices.ContainsFunc(b.deltas, addsSomething) {
		return
	}
	if b.latestEmpty.end != b.Events || b.latestEmpty.length() == 0 {
		b.latestEmpty = emptyRun{at: e.Position, first: b.Events}
	}
	b.latestEmpty.end = b.Events + 1
	if b.latestEmpty.length() >= minEmptyRun {
		b.longEmpty = b.latestEmpty
	}
}

// checkEmptyRun reports the last long run. An application's own events, such as its state, rightly add no output.
func (b *Builder) checkEmptyRun() {
	run := b.longEmpty
	if run.length() == 0 || b.dialect.Application {
		return
	}
	f := EmptyDeltas.At(run.at, fmt.Sprintf("%d events in a row carry no output: their deltas are empty", run.length()))
	reasonedUnseen := b.Usage != nil && b.Usage.Reasoning.Value >= float64(run.length())
	runsToLimit := slices.ContainsFunc(b.choices, func(c *Choice) bool {
		return c.Outcome == stream.HitLimit && c.lastOutputEvent() < run.first
	})
	if runsToLimit && !reasonedUnseen {
		f.Message += ", up to the token limit"
	} else {
		f.Severity = stream.SeverityNote
	}
	b.Report(f)
}

// lastOutputEvent returns the number of the last event that added to one of the choice's texts, or -1.
func (c *Choice) lastOutputEvent() int {
	last := -1
	for t := range c.buffers() {
		if t.text.Len() > 0 {
			last = max(last, t.text.Holding(t.text.Len()).EventIndex)
		}
	}
	return last
}
