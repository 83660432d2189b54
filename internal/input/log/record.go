package log

import (
	"bytes"
	"cmp"
	"iter"
	"strings"

	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
)

// Records is the form of a structured log, whose JSON records hold a stream in a field at any depth.
type Records struct {
	Contexts *Contexts
	slot     string // the field that held the latest piece
	template template
	scratch  []byte // for the text of a piece
}

// Learn takes a piece that has turned out to hold a stream.
func (r *Records) Learn(piece *Piece) { r.slot = piece.Slot }

// IsUsual reports whether a piece stands where the latest did, or is the first.
func (r *Records) IsUsual(piece *Piece) bool { return r.slot == "" || r.slot == piece.Slot }

// Match yields the fields of a record that may hold a stream. A piece's text is valid until the next.
func (r *Records) Match(record payload.Value, context Context) iter.Seq[*Piece] {
	return func(yield func(*Piece) bool) { r.yieldPieces(record, context, chunk.MaxDepth, yield) }
}

// yieldPieces reports whether the search should go on.
func (r *Records) yieldPieces(object payload.Value, context Context, depth int, yield func(*Piece) bool) bool {
	for field := range object.Children() {
		isSlot := r.slot != "" && r.slot == string(field.Key())
		isRaw := isRawOutput(object, field)
		isText := field.Kind() == payload.String && (isSlot || isRaw || mayHoldStream(field.Raw()))
		if (!isText && field.Kind() < payload.Array) || partial.IsSummary(field) {
			continue
		}

		piece := Piece{Context: context, IsRaw: isRaw, IsRead: isRaw}
		piece.Slot = field.Name()
		goesOn := true
		switch {
		case chunk.Is(field), chunk.IsError(field), chunk.IsRequest(field):
			piece.Object = field
			piece.URL = object.Get("url").Str()
			goesOn = yield(&piece)
		case chunk.IsPrompt(object, field):
		case isText:
			if piece.Label() != piece.get().logger && isLabelKey(field.Key()) {
				piece.Context = piece.withoutMessage()
			}
			r.scratch = field.AppendText(r.scratch[:0])
			piece.Text = r.scratch
			goesOn = yield(&piece)
		case depth > 0:
			goesOn = r.yieldPieces(field, context, depth-1, yield)
		}
		if !goesOn {
			return false
		}
	}
	return true
}

// isRawOutput reports whether a field holds all that a program wrote, as in the records of Docker's json-file driver.
func isRawOutput(record, field payload.Value) bool {
	return string(field.Key()) == "log" && record.Get("stream").Exists()
}

// mayHoldStream is a quick test of a JSON string, which a record's time, level and ids do not pass.
func mayHoldStream(raw []byte) bool {
	return bytes.ContainsAny(raw, `{([\= `) || frame.HasPrefix(raw, `"event:`)
}

// OfRecord reads a record's time, and the fields that are no payload.
func (c *Contexts) OfRecord(record payload.Value, outer Context) Context {
	c.text = append(c.text[:0], '{')
	var written stamp
	eachField(record, "", func(path string, field payload.Value) {
		if path == "" && isTimeKey(field.Key()) {
			written.find(field.Raw())
			return
		}
		c.text = append(c.text, path...)
		c.text = append(c.text, field.Key()...)
		c.text = append(c.text, ':')
		c.text = append(c.text, field.Raw()...)
		c.text = append(c.text, ' ')
	})
	found := c.find(outer.words)
	if found == nil {
		key, label, fields := readRecordFields(record)
		logger := labelOf(record.Get("logger").Or(record.Get("logger_name")).Bytes())
		found = c.add(key, logger+label, fields, outer)
		found.logger = logger
	}
	c.stamp(&outer, found, &written)
	return outer
}

// readRecordFields returns a record's fields, and the key and the label among them.
func readRecordFields(record payload.Value) (key, label string, fields frame.Fields) {
	nestedKey := ""
	eachField(record, "", func(path string, field payload.Value) {
		name := field.Key()
		value := field.Raw()
		if field.Kind() == payload.String {
			value = field.Bytes()
		}
		if key == "" && isRequestKey(name) {
			key = joinKey(nil, string(value))
		}
		if nestedKey == "" && isNestedRequestKey(path, name) {
			nestedKey = joinKey(nil, string(value))
		}
		if isLabelKey(name) && !frame.HasPrefix(value, "event:") {
			label += labelOf(value)
		}
		// Any header may be a credential, whatever its name.
		isHeader := strings.Contains(strings.ToLower(path), "headers")
		if isFieldWorthKeeping(name, value) && (!isHeader || isRequestKey(name)) {
			fields = append(fields, frame.Field{Name: path + field.Name(), Value: string(value)})
		}
	})
	return cmp.Or(key, nestedKey), label, fields
}

// isNestedRequestKey reports whether a field is the id of its object, as in ECS's trace.id and pino-http's req.id.
func isNestedRequestKey(path string, name []byte) bool {
	if string(name) != "id" {
		return false
	}
	object := strings.TrimSuffix(path, ".")
	object = object[strings.LastIndexByte(object, '.')+1:]
	return isRequestKey([]byte(object + "id"))
}

func isLabelKey(name []byte) bool {
	return string(name) == "msg" || string(name) == "message" || string(name) == "event"
}

// eachField visits the short, plain fields of a record and of the objects in it, with the path of their object.
func eachField(object payload.Value, path string, visit func(path string, field payload.Value)) {
	const maxDepth = 2
	for field := range object.Children() {
		raw := field.Raw()
		switch {
		case field.Kind() == payload.Object:
			if strings.Count(path, ".") < maxDepth && !chunk.Is(field) && !chunk.IsError(field) {
				eachField(field, path+string(field.Key())+".", visit)
			}
		case field.Kind() == payload.Array || !field.NonEmpty() || len(raw) > maxFieldBytes:
		case bytes.IndexByte(raw, '{') < 0 && !bytes.Contains(raw, []byte("[DONE]")):
			visit(path, field)
		}
	}
}
