package input

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file reads the records of a structured log.

func isRecord(v payload.Value) bool {
	for member := range v.Children() {
		switch string(member.Key()) {
		case "level", "severity", "msg", "log", "time", "timestamp", "ts", "@timestamp", "logger":
			return true
		}
	}
	return false
}

// isCutRecord reports whether broken JSON is a record that stops in the member which holds the chunks, in one of them.
func (t *text) isCutRecord(f *frame.Frame) bool {
	slot := t.log.pieceSlot
	if slot == "" || f.JSON.Get(slot).Exists() {
		return false
	}
	_, piece, _ := bytes.Cut(f.Data, payload.Quote(slot))
	isDialectLine := t.beginsDialectLine(bytes.TrimLeft(piece, `: "`))
	return isDialectLine || bytes.Contains(piece, []byte("data: {")) || literal.Find(piece) >= 0
}

// record looks for payloads in the members of a record.
func (t *text) record(f *frame.Frame) {
	t.pasted()
	from := carrier{Origin: originOf(f), context: t.recordContext(f.JSON, t.log.current)}
	from.At = cmp.Or(from.context.at, f.At)
	carried := t.log.carried
	if !t.readMembers(f.JSON, from) {
		t.noteUnread(&frame.Line{Text: f.Data})
		return
	}
	member := f.JSON.Get(t.log.pieceSlot)
	if t.log.carried == carried+1 && isRecord(f.JSON) && bytes.Contains(member.Raw(), []byte(`data: {\"`)) {
		from.certain = isDockersLog(f.JSON, member)
		t.learnRecord(f, member, from)
	}
}

// recordContext reads a record's time, and the members that are no payload.
func (t *text) recordContext(record payload.Value, outer stampedContext) stampedContext {
	cache := &t.in.contexts
	cache.text = append(cache.text[:0], '{')
	var written stamp
	eachField(record, "", func(path string, member payload.Value) {
		if path == "" && isTimeKey(member.Key()) {
			written = findStamp(member.Raw())
			return
		}
		cache.text = append(cache.text, path...)
		cache.text = append(cache.text, member.Key()...)
		cache.text = append(cache.text, ':')
		cache.text = append(cache.text, member.Raw()...)
	})
	context := cache.find(outer.lineContext)
	if context == nil {
		context = &lineContext{outer: outer.lineContext}
		cache.add(context, readRecordFields(record, context))
	}
	return t.stamped(context, written, outer)
}

// readRecordFields returns a record's fields, and gives the context the key and the label among them.
func readRecordFields(record payload.Value, context *lineContext) frame.Fields {
	var fields frame.Fields
	eachField(record, "", func(path string, member payload.Value) {
		name := member.Key()
		value := member.Raw()
		if member.Kind() == payload.String {
			value = member.Bytes()
		}
		if context.key == "" && isRequestKey(name) {
			context.key = joinKey(nil, string(value))
		}
		if isLabelKey(name) && !startsWith(value, "event:") {
			context.label += labelOf(value)
		}
		// Any header may be a credential, whatever its name.
		isHeader := strings.Contains(strings.ToLower(path), "headers")
		if isFieldWorthKeeping(name, value) && (!isHeader || isRequestKey(name)) {
			fields = append(fields, frame.Field{Name: path + member.Name(), Value: string(value)})
		}
	})
	return fields
}

func isLabelKey(name []byte) bool {
	return string(name) == "msg" || string(name) == "message" || string(name) == "event"
}

// eachField visits the short, plain members of a record and of the objects in it, with the path of their object.
func eachField(object payload.Value, path string, visit func(path string, member payload.Value)) {
	const deepest = 2
	for member := range object.Children() {
		raw := member.Raw()
		switch {
		case member.Kind() == payload.Object:
			if strings.Count(path, ".") < deepest && dialect.Of(member) == nil {
				eachField(member, path+string(member.Key())+".", visit)
			}
		case member.Kind() == payload.Array || !member.NonEmpty() || len(raw) > longestFieldValue:
		case bytes.IndexByte(raw, '{') < 0 && !bytes.Contains(raw, []byte("[DONE]")):
			visit(path, member)
		}
	}
}

// isRequestMember reports whether a member holds a prompt, which may quote a stream and is none.
func isRequestMember(name []byte) bool {
	return string(name) == "messages" || string(name) == "contents" || string(name) == "input"
}

// readMembers reads the payloads among the members of a value, at any depth, and reports whether there were any.
func (t *text) readMembers(v payload.Value, from carrier) (took bool) {
	for member := range v.Children() {
		name := member.Key()
		switch {
		case isRequestMember(name), string(name) == "snapshot": // An SDK's helper makes that from the chunks.
		case member.Kind() == payload.String:
			from.certain = isDockersLog(v, member)
			took = t.carryString(member, from) || took
		case member.Kind() < payload.Array:
		case dialect.Of(member) != nil || (isErrorBody(member) && string(name) == t.log.slot):
			took = t.carryObject(member, from) || took
		default:
			took = t.readMembers(member, from) || took
		}
	}
	return took
}

// isDockersLog reports whether a member holds a container's output, as Docker's json-file driver writes it.
func isDockersLog(record, member payload.Value) bool {
	return string(member.Key()) == "log" && record.Get("stream").Exists()
}

func (t *text) carryString(member payload.Value, from carrier) bool {
	raw := member.Raw()
	isKnownSlot := t.log.pieceSlot == string(member.Key())
	if !isKnownSlot && !from.certain && !mayHoldStream(raw) {
		return false
	}
	from.slot = t.log.pieceSlot
	if !isKnownSlot {
		from.slot = string(member.Key())
	}
	if from.context.label != "" && isLabelKey(member.Key()) { // The label was read from this very piece.
		from.context.lineContext = from.context.withoutLabel()
	}
	t.log.scratch = member.AppendText(t.log.scratch[:0])
	took := t.carry(t.log.scratch, from)
	if took {
		t.log.pieceSlot = from.slot
		t.log.carried++
	} else if isKnownSlot || t.log.pieceSlot == "" {
		t.passOver(&frame.Line{Position: from.Position, Text: t.log.scratch}, from.context.key)
	}
	return took
}

// mayHoldStream is a quick test of a JSON string, which a record's time, level and ids do not pass.
func mayHoldStream(raw []byte) bool {
	for _, c := range raw {
		if c == '{' || c == '(' || c == '[' || c == '\\' || c == '=' || c == ' ' {
			return true
		}
	}
	return startsWith(raw, `"event:`)
}

func (t *text) carryObject(member payload.Value, from carrier) bool {
	inner := t.innerText("", from.context.key)
	if inner == nil {
		return false
	}
	t.log.slot = string(member.Key())
	t.log.carried++
	inner.lines.Flush()
	inner.enter(from.context)
	inner.lines.Write(member.Raw(), from.Origin)
	inner.lines.Flush()
	return true
}
