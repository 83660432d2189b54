package diff

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A habitLog is what one stream shows of its habits. They are worked out from where each delta sits in its payload,
// with no code for any provider.
type habitLog struct {
	observations []observation
	// layoutHasRole says, by the hash of each layout so far, whether it names the role.
	layoutHasRole map[uint64]bool
	firstOfLayout []*Chunk
	phases        phaseSet
	hasComments   bool

	rolePath string // where the first role sat, so that repeats can be counted: they make no delta
	callPath string // where the first call was opened
	roles    occurrences
	finishes occurrences
}

// A phaseSet has one bit for each kind of delta.
type phaseSet uint64

func (s *phaseSet) add(phase stream.DeltaKind) { *s |= 1 << phase }

func (s *phaseSet) has(phase stream.DeltaKind) bool { return *s&(1<<phase) != 0 }

// An observation is a value of a habit, and the first chunk that shows it, if one chunk can.
type observation struct {
	habit *habitKind
	value string
	evidence
}

// evidence is a chunk and the bytes of its payload that show something. Either may be missing.
type evidence struct {
	chunk      *Chunk
	start, end int
}

func evidenceAt(chunk *Chunk, field payload.Value) evidence {
	return evidence{chunk, field.Offset(), field.Offset() + len(field.Raw())}
}

type occurrences struct {
	count int
	last  *Chunk
}

func (o *occurrences) add(chunk *Chunk) {
	o.count++
	o.last = chunk
}

// perChoice says how often something came in each of so many choices.
func (o *occurrences) perChoice(choices int) string {
	switch {
	case o.count == 0:
		return "never"
	case o.count <= choices:
		return "once"
	}
	return "repeated"
}

// maxObservations bounds the values of all of one stream's habits together.
const maxObservations = 64

func (l *habitLog) note(habit *habitKind, value string, chunk *Chunk) {
	l.noteAt(habit, value, chunk, payload.Value{})
}

func (l *habitLog) noteAt(habit *habitKind, value string, chunk *Chunk, field payload.Value) {
	if !l.has(habit, value) && len(l.observations) < maxObservations {
		l.observations = append(l.observations, observation{habit, value, evidenceAt(chunk, field)})
	}
}

func (l *habitLog) has(habit *habitKind, value string) bool {
	return slices.ContainsFunc(l.observations, func(s observation) bool { return s.habit == habit && s.value == value })
}

func (l *habitLog) add(s *stream.Stream, e *stream.Event, chunk *Chunk) {
	phase := chunk.Phase()
	l.phases.add(phase)
	if e.Adds(stream.Finish) {
		l.finishes.add(chunk)
	}

	hash := hashLayout(e.JSON, uint64(phase), 0)
	hasRole, isKnown := l.layoutHasRole[hash]
	if !isKnown {
		hasRole = l.hasRole(e)
	}
	if hasRole {
		l.roles.add(chunk)
	}
	if isKnown || len(l.firstOfLayout) == maxLayouts {
		return
	}
	l.layoutHasRole[hash] = hasRole
	l.firstOfLayout = append(l.firstOfLayout, chunk)

	d := dialect.Named(s.Dialect)
	var previous stream.Delta
	for _, delta := range e.Deltas {
		switch delta.Kind {
		case stream.CallOpen, stream.CallFragment:
			l.addCall(d, e, delta, previous, chunk)
		case stream.Reasoning:
			l.noteAt(reasoningField, placeOfReasoning(delta.Source), chunk, delta.Source)
		case stream.Finish:
			l.noteAt(finishPlace, placeOfFinish(phase), chunk, delta.Source)
		case stream.UsageReport:
			l.noteAt(usagePlace, placeOfUsage(d, e, delta.Source, phase), chunk, delta.Source)
		}
		previous = delta
	}
}

// hasRole reports whether an event names the role, where the first one to do so did.
func (l *habitLog) hasRole(e *stream.Event) bool {
	for _, delta := range e.Deltas {
		if delta.Kind == stream.Role && l.rolePath == "" {
			l.rolePath = delta.Source.Path()
		}
	}
	return l.rolePath != "" && follow(e.JSON, l.rolePath).NonEmpty()
}

// follow returns the value at a path such as choices[].delta.role. Of an array it takes the first element.
func follow(v payload.Value, path string) payload.Value {
	for step := range strings.SplitSeq(path, ".") {
		name, isArray := strings.CutSuffix(step, "[]")
		v = v.Get(name)
		if isArray {
			v = v.First()
		}
	}
	return v
}

// placeOfReasoning returns the path of a field from the delta that holds it, where deltas stand in a list of choices.
func placeOfReasoning(field payload.Value) string {
	steps := strings.SplitN(field.Path(), ".", 3)
	if len(steps) == 3 && strings.HasSuffix(steps[0], "[]") {
		return steps[2]
	}
	return field.Path()
}

func placeOfFinish(phase stream.DeltaKind) string {
	if phase.IsOutput() {
		return "with output"
	}
	return "own chunk"
}

func placeOfUsage(d *assemble.Dialect, e *stream.Event, usage payload.Value, phase stream.DeltaKind) string {
	parent, _, isNested := strings.Cut(usage.Path(), ".")
	switch {
	case isNested && strings.HasSuffix(parent, "[]"):
		return "in the choice"
	case isNested:
		return "in " + parent
	case e.Adds(stream.Finish):
		return "finish chunk"
	case phase == stream.Role:
		return "first chunk"
	case phase.IsOutput():
		return "every chunk"
	case hasChoice(d, e.JSON):
		return "a chunk with a choice"
	}
	return "own chunk"
}

// hasChoice reports whether an event has a declared list with something in it.
func hasChoice(d *assemble.Dialect, event payload.Value) bool {
	root := d.Fields.Root().Of(event)
	for field := range event.Children() {
		isList := field.Kind() == payload.Array && root.Child(event, field).Role(payload.Array) == shape.Structure
		if isList && field.NonEmpty() {
			return true
		}
	}
	return false
}

// finish notes the habits that only the whole of a stream shows.
func (l *habitLog) finish(s *stream.Stream) {
	if s.NonStreaming || s.Refused() {
		*l = habitLog{}
		return
	}
	l.layoutHasRole = nil
	l.note(dialectUsed, string(s.Dialect), nil)
	if l.has(callsPerChunk, "several") {
		l.observations = slices.DeleteFunc(l.observations, func(s observation) bool {
			return s.habit == callsPerChunk && s.value == "one"
		})
	}
	if s.Evidence.Has(stream.HasFraming) {
		l.note(commentLines, sentOrNone(l.hasComments), nil)
	}
	if s.Findings.Of(assemble.IDChanged) != nil {
		l.note(chunkID, "changes", nil)
	} else if s.ID != "" {
		l.note(chunkID, "constant", nil)
	}
	d := dialect.Named(s.Dialect)
	if d == nil || len(s.Choices) == 0 {
		return
	}
	l.note(roleCount, l.roles.perChoice(len(s.Choices)), l.roles.last)
	if d.Terminator != "" && s.Framed && s.Choices[0].Finish != "" {
		l.note(terminator, sentOrNone(l.phases.has(stream.End)), nil)
	}
	if s.Complete {
		l.note(finishCount, l.finishes.perChoice(len(s.Choices)), l.finishes.last)
	}
	if s.Complete && s.Usage == nil {
		l.note(usagePlace, "none", nil)
	}
}

func sentOrNone(isSent bool) string {
	if isSent {
		return "sent"
	}
	return "none"
}
