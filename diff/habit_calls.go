package diff

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// Some dialects send a call as entries of a list, each of which may repeat the fields of the first.
// Servers differ most in how they do that.

// A callEntry holds the fields of such an entry, found by their declared roles. Any may be absent.
type callEntry struct {
	id, name, kind, index, arguments payload.Value
	// besideList is the message's text, in the object that holds the list.
	besideList payload.Value
}

// readEntry finds the fields of an entry in its event.
func readEntry(event, entry payload.Value, fields *shape.Declaration) callEntry {
	var found callEntry
	isInside := func(outer, v payload.Value) bool {
		return outer.Offset() < v.Offset() && v.Offset() < outer.Offset()+len(outer.Raw())
	}
	for at, v := range fields.Walk(event) {
		if v.Kind() == payload.Object && isInside(v, entry) {
			found.besideList = v.Get(stream.Content.String())
		}
		if !at.Declared() || !isInside(entry, v) {
			continue
		}
		switch {
		case at.Role(payload.String) == shape.Identifier && at.Varies():
			found.id = found.id.Or(v)
		case at.Role(payload.String) == shape.Identifier:
			found.name = found.name.Or(v)
		case at.Role(payload.String) == shape.Content && !at.Varies():
			found.arguments = found.arguments.Or(v)
		case at.Role(payload.String) == shape.Structure:
			found.kind = found.kind.Or(v)
		case at.Role(payload.Number) == shape.Structure:
			found.index = found.index.Or(v)
		}
	}
	return found
}

func (l *habitLog) addCall(d *assemble.Dialect, e *stream.Event, delta, previous stream.Delta, chunk *Chunk) {
	note := func(habit *habitKind, field payload.Value, ifNonEmpty string) {
		l.noteAt(habit, stateOf(field, ifNonEmpty), chunk, field.Or(delta.Source))
	}
	if previous.Kind.IsCall() && delta.Call != previous.Call {
		l.noteAt(callsPerChunk, "several", chunk, delta.Source)
	}
	if delta.Kind == stream.CallOpen {
		l.note(callsPerChunk, "one", chunk)
	}
	path := delta.Source.Path()
	if d == nil || d.WholeCalls || !strings.HasSuffix(path, "[]") {
		return
	}
	entry := readEntry(e.JSON, delta.Source, d.Fields)
	switch {
	case delta.Kind == stream.CallOpen:
		l.callPath = path
		note(firstType, entry.kind, "sent")
		note(callIndex, entry.index, "sent")
		note(contentBesideCalls, entry.besideList, "text")
	case previous.Kind != stream.CallOpen && path == l.callPath:
		note(laterID, entry.id, "repeated")
		note(laterName, entry.name, "repeated")
		note(laterType, entry.kind, "repeated")
		if entry.arguments.Kind() == payload.String {
			l.noteAt(laterArguments, "text", chunk, entry.arguments)
		} else {
			note(laterArguments, entry.arguments, "JSON")
		}
	}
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
