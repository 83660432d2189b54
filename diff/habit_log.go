package diff

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
)

// A habitLog is what one stream shows of its habits. They are worked out from where each delta sits in its payload,
// with no code for any provider.
type habitLog struct {
	observations []observation
	layouts      map[uint64]layoutUse // by hash
	phases       phaseSet
	hasComments  bool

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
	chunk *Chunk
}

type layoutUse struct {
	*layout
	chunk *Chunk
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
	if !l.has(habit, value) && len(l.observations) < maxObservations {
		l.observations = append(l.observations, observation{habit: habit, value: value, chunk: chunk})
	}
}

func (l *habitLog) has(habit *habitKind, value string) bool {
	return slices.ContainsFunc(l.observations, func(s observation) bool { return s.habit == habit && s.value == value })
}

func (l *habitLog) add(e *stream.Event, chunk *Chunk, cache layoutCache) {
	phase := chunk.Phase()
	l.phases.add(phase)
	l.countRoleAndFinish(e, chunk)

	hash := hashLayout(e.JSON, uint64(phase), 0)
	_, isKnown := l.layouts[hash]
	if isKnown || len(l.layouts) == maxLayouts {
		return
	}
	if l.layouts == nil {
		l.layouts = map[uint64]layoutUse{}
	}
	l.layouts[hash] = layoutUse{layout: cache.layoutOf(e.JSON, phase, hash), chunk: chunk}

	var previous stream.Delta
	for _, delta := range e.Deltas {
		switch delta.Kind {
		case stream.CallOpen, stream.CallFragment:
			l.addCall(e, delta, previous, chunk)
		case stream.Reasoning:
			l.note(reasoningField, strings.TrimPrefix(delta.Source.Path(), "choices[].delta."), chunk)
		case stream.Finish:
			l.note(finishPlace, placeOfFinish(phase), chunk)
		case stream.UsageReport:
			l.note(usagePlace, placeOfUsage(e, delta.Source, phase), chunk)
		}
		previous = delta
	}
}

func (l *habitLog) countRoleAndFinish(e *stream.Event, chunk *Chunk) {
	for _, delta := range e.Deltas {
		if delta.Kind == stream.Role && l.rolePath == "" {
			l.rolePath = delta.Source.Path()
		}
	}
	if l.rolePath != "" && follow(e.JSON, l.rolePath).NonEmpty() {
		l.roles.add(chunk)
	}
	if e.Adds(stream.Finish) {
		l.finishes.add(chunk)
	}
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

func (l *habitLog) addCall(e *stream.Event, delta, previous stream.Delta, chunk *Chunk) {
	entry := delta.Source
	if previous.Kind.IsCall() && delta.Call != previous.Call {
		l.note(callsPerChunk, "several", chunk)
	}
	if delta.Kind == stream.CallOpen {
		l.note(callsPerChunk, "one", chunk)
		l.addOpeningEntry(e, entry, chunk)
		return
	}
	// Only where a later fragment has the form of the first can it repeat the first's fields.
	isLaterEntry := previous.Kind != stream.CallOpen && l.callPath != "" && entry.Path() == l.callPath
	if !isLaterEntry {
		return
	}
	l.note(laterID, stateOf(entry.Get("id"), "repeated"), chunk)
	l.note(laterName, stateOf(entry.Dig("function.name"), "repeated"), chunk)
	l.note(laterType, stateOf(entry.Get("type"), "repeated"), chunk)
	if arguments := entry.Dig("function.arguments"); arguments.Kind() == payload.String {
		l.note(laterArguments, "text", chunk)
	} else {
		l.note(laterArguments, stateOf(arguments, "JSON"), chunk)
	}
}

// addOpeningEntry notes how a call begins, where calls are entries of a list beside the content.
func (l *habitLog) addOpeningEntry(e *stream.Event, entry payload.Value, chunk *Chunk) {
	message, isListed := strings.CutSuffix(entry.Path(), ".tool_calls[]")
	if !isListed {
		return
	}
	l.callPath = entry.Path()
	l.note(firstType, stateOf(entry.Get("type"), "sent"), chunk)
	l.note(callIndex, stateOf(entry.Get("index"), "sent"), chunk)
	l.note(contentBesideCalls, stateOf(follow(e.JSON, message).Get("content"), "text"), chunk)
}

// stateOf says whether a field is absent, or null or empty and how. Otherwise it returns the given word.
func stateOf(v payload.Value, ifNonEmpty string) string {
	switch {
	case v.NonEmpty():
		return ifNonEmpty
	case v.Exists():
		return string(v.Raw())
	}
	return "absent"
}

func placeOfFinish(phase stream.DeltaKind) string {
	if phase.IsOutput() {
		return "with output"
	}
	return "own chunk"
}

func placeOfUsage(e *stream.Event, usage payload.Value, phase stream.DeltaKind) string {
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
	case e.JSON.Get("choices").NonEmpty():
		return "a chunk with a choice"
	}
	return "own chunk"
}

// finish notes the habits that only the whole of a stream shows.
func (l *habitLog) finish(s *stream.Stream) {
	if s.NonStreaming || s.Refused() {
		l.observations = nil
		return
	}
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
	spoken := dialect.Named(s.Dialect)
	if spoken == nil || len(s.Choices) == 0 {
		return
	}
	l.note(roleCount, l.roles.perChoice(len(s.Choices)), l.roles.last)
	if spoken.Terminator != "" && s.Framed && s.Choices[0].Finish != "" {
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
