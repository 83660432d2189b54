package diff

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A tally is what a stream has shown of its wire habits. No code here knows a provider.
type tally struct {
	seen     [habitCount][]string // the values of each named habit
	members  map[member]bool
	phases   [stream.End + 1]bool
	shapes   map[uint64]bool // of the events whose members are counted already
	comments bool
	roles    int
	finishes int
}

// A member is a path that came in some phase, as null or with a value.
type member struct {
	phase stream.DeltaKind
	path  string
	null  bool
}

const (
	deepestMember = 5
	mostMembers   = 2000
)

func (t *tally) note(habit int, value string) {
	if !slices.Contains(t.seen[habit], value) && len(t.seen[habit]) < 8 {
		t.seen[habit] = append(t.seen[habit], value)
	}
}

func (t *tally) add(e *stream.Event, phase stream.DeltaKind) {
	if t.members == nil {
		t.members, t.shapes = map[member]bool{}, map[uint64]bool{}
	}
	t.phases[phase] = true
	delta := e.JSON.Get("choices").First().Get("delta")
	if delta.Get("role").NonEmpty() {
		t.roles++
	}
	if e.Adds(stream.Finish) {
		t.finishes++
	}
	shape := shapeOf(e.JSON, uint64(phase), 0)
	if t.shapes[shape] || len(t.shapes) > mostMembers {
		return
	}
	t.shapes[shape] = true
	t.addMembers(e.JSON, phase, "", 0)

	if phase == stream.CallOpen && delta.Exists() {
		t.note(contentBesideCalls, stateOf(delta.Get("content"), "text"))
	}
	var previous stream.Delta
	for _, d := range e.Deltas {
		t.addDelta(d, previous, e, phase)
		previous = d
	}
}

func (t *tally) addDelta(d, previous stream.Delta, e *stream.Event, phase stream.DeltaKind) {
	if d.Kind.IsCall() && previous.Kind.IsCall() && d.Call != previous.Call {
		t.note(callsPerChunk, "several")
	}
	chatStyle := d.Kind.IsCall() && e.JSON.Get("choices").Or(e.JSON.Dig("output.choices")).Exists()
	switch d.Kind {
	case stream.CallOpen:
		if t.note(callsPerChunk, "one"); chatStyle {
			t.note(firstType, stateOf(d.Source.Get("type"), "sent"))
			t.note(callIndex, stateOf(d.Source.Get("index"), "sent"))
		}
	case stream.CallFragment:
		if previous.Kind == stream.CallOpen || !chatStyle {
			return
		}
		t.note(laterID, stateOf(d.Source.Get("id"), "repeated"))
		t.note(laterName, stateOf(d.Source.Dig("function.name"), "repeated"))
		t.note(laterType, stateOf(d.Source.Get("type"), "repeated"))
		t.note(laterArguments, strings.Replace(stateOf(d.Source.Dig("function.arguments"), "text"), `""`, "text", 1))
	case stream.Reasoning:
		t.note(reasoningField, strings.TrimPrefix(d.Source.Path(), "choices[].delta."))
	case stream.Finish:
		t.note(finishPlace, either(phase.IsOutput(), "with output", "own chunk"))
	case stream.UsageReport:
		t.note(usagePlace, placeOfUsage(d.Source, e, phase))
	}
}

func placeOfUsage(usage payload.Value, e *stream.Event, phase stream.DeltaKind) string {
	switch path := usage.Path(); {
	case strings.HasPrefix(path, "choices[]"):
		return "in the choice"
	case strings.HasPrefix(path, "x_groq"):
		return "in x_groq"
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

func stateOf(v payload.Value, filled string) string {
	switch {
	case v.NonEmpty():
		return filled
	case v.Exists():
		return string(v.Raw())
	}
	return "absent"
}

// shapeOf hashes the names, kinds and emptiness of a payload's members, so that each shape is walked once.
func shapeOf(v payload.Value, hash uint64, depth int) uint64 {
	const prime = 1099511628211
	for child := range v.Children() {
		for _, c := range child.Key() {
			hash = (hash ^ uint64(c)) * prime
		}
		if hash = (hash ^ uint64(child.Kind())) * prime; child.NonEmpty() {
			hash++
		}
		if child.Kind() >= payload.Array && depth < deepestMember+2 {
			hash = shapeOf(child, hash, depth+1)
		}
	}
	return hash
}

func (t *tally) addMembers(v payload.Value, phase stream.DeltaKind, path string, depth int) {
	for child := range v.Children() {
		step := path + "[]"
		if v.Kind() == payload.Object {
			step = strings.TrimPrefix(path+"."+child.Name(), ".")
			if len(t.members) < mostMembers {
				t.members[member{phase, step, child.Kind() == payload.Null}] = true
			}
		}
		// What is inside arguments is the model's, not the server's.
		if name := string(child.Key()); depth < deepestMember && name != "args" && name != "arguments" && name != "input" && name != "response" {
			t.addMembers(child, phase, step, depth+1)
		}
	}
}
