package assemble

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file is the fast path. Nearly every event is a copy of the one before with other text. Once it is known what
// such an event does, the rest of the run is appended without being parsed or decoded. The findings are the same,
// as each rule would have seen the same bytes again.
//
// One event is enough to know that, if it holds nothing but its text and raises no finding. Otherwise it takes two:
// the second must raise no new finding, and shows what each further event adds to the counts of the old ones.

const maxTemplateBytes = 4 << 10

// A Template describes an event that does nothing but append one string to a part.
type Template struct {
	Text payload.Value
	// Varying holds the strings and numbers that may differ and change nothing, such as random padding.
	Varying [3]payload.Value
	// Sequence is the event's number, in a dialect that numbers its events. NextSequence then points to the number
	// that the decoder expects next, which the fast path checks and increments.
	Sequence     payload.Value
	NextSequence *int
	// Usage is a report that the event holds too. Only an event with the same report, byte for byte, is a repeat.
	// Reports is then where the decoder counts them, and is nil if it does not.
	Usage   payload.Value
	Reports *UsageTally
	// Plain says that the event holds nothing, such as a role or an id, that would be a fault if it came again.
	Plain bool
}

// SetTemplate says that the current event does nothing but append a string, however often it comes.
func (r *Reply) SetTemplate(t Template) {
	if r.fastPath == nil {
		r.fastPath = new(fastPath)
	}
	r.fastPath.offered = t
}

// A fastPath holds the template of the latest event that was decoded.
type fastPath struct {
	offered Template // by the decoder, for the current event

	pattern      payload.Pattern
	name         string
	form         stream.Form
	part         *Part
	kind         stream.DeltaKind
	nextSequence *int
	usageOffset  int // in the template, or 0 if that reports no usage
	reports      *UsageTally

	begun  bool  // the last event could begin a run
	proven bool  // it is also known what the next of that run would do
	counts []int // how much it added to each finding's count
}

func (r *fastPath) stop() {
	if r != nil {
		r.begun = false
		r.proven = false
	}
}

// match returns the text of an event that goes on with the run, and is absent for any other.
func (r *fastPath) match(e *stream.Event) payload.Value {
	if e.Name != r.name {
		return payload.Value{}
	}
	text := r.pattern.Match(e.Data)
	if text.Exists() && r.nextSequence != nil && r.pattern.Counter() != *r.nextSequence {
		return payload.Value{}
	}
	return text
}

// decode decodes an event in full, and watches for a run.
func (b *Builder) decode(e *stream.Event) {
	follows := b.fastPath != nil && b.fastPath.begun && b.fastPath.match(e).Exists()
	b.fastPath.stop()
	countsBefore := make([]int, 0, 8)
	for i := range b.Findings {
		countsBefore = append(countsBefore, b.Findings[i].Count)
	}

	b.decoder.Decode(e.JSON)
	b.checkFields(e)
	b.watchDuplicates(e, outputIn(b.deltas) != 0)

	r := b.fastPath
	if r == nil {
		return
	}
	template := r.offered
	r.offered = Template{}
	if template.Text.Kind() != payload.String || !b.canBeginRun(e, template.Usage) {
		return
	}
	r.begun = true
	if b.raisedNothingNew(countsBefore) {
		raisedNothing := !slices.ContainsFunc(r.counts, func(added int) bool { return added > 0 })
		r.proven = (template.Plain && raisedNothing) || (follows && r.part == b.lastPart)
	}
	r.kind = b.deltas[0].Kind
	r.name = e.Name
	r.form = e.Form
	r.part = b.lastPart
	r.nextSequence = template.NextSequence
	r.usageOffset = 0
	if len(b.deltas) > 1 {
		r.usageOffset = template.Usage.Offset()
	}
	r.reports = template.Reports
	r.pattern.Set(template.Text, template.Sequence, template.Varying[:])
}

func (b *Builder) canBeginRun(e *stream.Event, usage payload.Value) bool {
	hasSoundUsage := len(b.deltas) == 2 && usage.Exists() && b.deltas[1].Source == usage && b.countMisfit == nil
	if len(b.deltas) != 1 && !hasSoundUsage {
		return false
	}
	kind := b.deltas[0].Kind
	appendedText := kind.IsOutput() && kind != stream.CallOpen
	isPlain := !e.Broken && e.JSON.ValidUTF8() && len(e.Data) <= maxTemplateBytes && e.Data[len(e.Data)-1] == '}'
	return appendedText && isPlain && b.lastPart.choice.Finish == "" && !b.ModelStopped()
}

// raisedNothingNew records what the event added to the count of each finding.
// It reports whether those were all findings that any event of the same shape would raise again.
func (b *Builder) raisedNothingNew(countsBefore []int) bool {
	if len(countsBefore) != len(b.Findings) {
		return false
	}
	r := b.fastPath
	r.counts = append(r.counts[:0], countsBefore...)
	for i := range r.counts {
		f := &b.Findings[i]
		r.counts[i] = f.Count - r.counts[i]
		dependsOnText := f.Rule == surrogateSplit || f.Rule == SurrogateLone
		if r.counts[i] > 0 && (f.Severity == stream.SeverityError || dependsOnText) {
			return false
		}
	}
	return true
}

// Repeat adds an event that has not been parsed, if it goes on with the stream's run, and reports whether it did.
func (b *Builder) Repeat(f *frame.Frame) bool {
	e := &f.Event
	r := b.fastPath
	if r == nil || !r.proven || e.Form != r.form {
		return false
	}
	text := r.match(e)
	if !text.Exists() {
		return false
	}
	if r.nextSequence != nil {
		*r.nextSequence++
	}
	b.beginEvent(f)
	b.last = e.Position
	b.checkFraming(e)
	if b.duplicates != nil {
		b.watchDuplicates(e, true)
	}
	for i, added := range r.counts {
		b.Findings[i].Count += added
	}
	kind := r.kind
	added := r.part.addString(text)
	if len(added) == 0 && r.part.Call == nil { // It was only half of a character.
		kind = 0
	}
	if r.usageOffset > 0 {
		b.Usage.Position = b.locate(r.pattern.OffsetInMatch(r.usageOffset))
	}
	if r.reports != nil {
		r.reports.addAgain()
	}
	b.times.add(e, kind)
	b.Events++
	return true
}
