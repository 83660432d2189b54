package gemini

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A tree is arguments that Vertex sends a value at a time, each with its JSON path.
type tree struct {
	leaf   payload.JSON
	text   []byte // a string, which may come in pieces
	isText bool

	names    []string // of fields, in order
	fields   map[string]*tree
	elements []*tree
}

// set stores the value of a partialArgs entry, and reports whether its path made sense.
func (t *tree) set(path string, entry payload.Value) bool {
	steps, err := payload.ParsePath(path)
	if err != nil || !strings.HasPrefix(path, "$") {
		return false
	}
	for _, step := range steps {
		t = t.child(step)
		if t == nil {
			return false
		}
	}

	text := either(entry, "stringValue", "string_value")
	scalar := either(entry, "numberValue", "number_value").Or(either(entry, "boolValue", "bool_value"))
	switch {
	case text.NonNull():
		t.text = append(t.text, text.Bytes()...)
		t.isText = true
	case scalar.NonNull():
		t.leaf = scalar.Copy()
	case either(entry, "nullValue", "null_value").Exists():
		t.leaf = payload.JSON("null")
	}
	return true
}

// child follows a step, and makes the child if it is new. It is nil for an index that would leave a gap.
func (t *tree) child(step payload.Step) *tree {
	if !step.IsIndex {
		return t.field(step.Name)
	}
	if step.Index > len(t.elements) { // An index is never a size.
		return nil
	}
	if step.Index == len(t.elements) {
		t.elements = append(t.elements, new(tree))
	}
	return t.elements[step.Index]
}

func (t *tree) field(name string) *tree {
	if t.fields == nil {
		t.fields = map[string]*tree{}
	}
	if t.fields[name] == nil {
		t.fields[name] = new(tree)
		t.names = append(t.names, name)
	}
	return t.fields[name]
}

func (t *tree) json() payload.JSON {
	switch {
	case t.isText:
		return payload.Quote(t.text)
	case len(t.elements) > 0:
		items := make([]payload.JSON, len(t.elements))
		for i, element := range t.elements {
			items[i] = element.json()
		}
		return payload.List(items...)
	case len(t.leaf) > 0 && len(t.names) == 0:
		return t.leaf
	}
	m := payload.MembersOf(t.leaf.Value())
	for _, name := range t.names {
		m.Set(name, t.fields[name].json())
	}
	return m.JSON()
}
