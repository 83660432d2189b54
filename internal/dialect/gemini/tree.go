package gemini

import (
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A tree is arguments that Vertex sends a value at a time, each with its JSON path.
type tree struct {
	leaf     payload.JSON
	text     []byte // a string, which may come in pieces
	isText   bool
	names    []string
	members  map[string]*tree
	elements []*tree
}

// set stores the value of a partialArgs entry, and reports whether its path made sense.
func (t *tree) set(path string, entry payload.Value) bool {
	path, ok := strings.CutPrefix(path, "$")
	for depth := 0; ok && path != ""; depth++ {
		t, path = t.step(path)
		ok = t != nil && depth < payload.MaxDepth
	}
	switch text := entry.Get("stringValue"); {
	case !ok:
	case text.Exists():
		t.text, t.isText = append(t.text, text.Bytes()...), true
	case entry.Get("nullValue").Exists():
		t.leaf = payload.JSON("null")
	default:
		t.leaf = entry.Get("numberValue").Or(entry.Get("boolValue")).Copy()
	}
	return ok
}

// step follows .name, ['name'] or [index], and returns the rest of the path.
func (t *tree) step(path string) (*tree, string) {
	if path[0] == '.' {
		end := strings.IndexAny(path[1:]+".", ".[") + 1
		return t.member(path[1:end]), path[end:]
	}
	inside, rest, ok := strings.Cut(path[1:], "]")
	index, err := strconv.Atoi(inside)
	switch {
	case !ok || path[0] != '[':
		return nil, ""
	case err != nil:
		return t.member(strings.Trim(inside, `'"`)), rest
	case index < 0 || index > len(t.elements): // an index is never a size
		return nil, ""
	case index == len(t.elements):
		t.elements = append(t.elements, new(tree))
	}
	return t.elements[index], rest
}

func (t *tree) member(name string) *tree {
	if t.members[name] == nil {
		if t.members == nil {
			t.members = map[string]*tree{}
		}
		t.members[name], t.names = new(tree), append(t.names, name)
	}
	return t.members[name]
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
		m.Set(name, t.members[name].json())
	}
	return m.JSON()
}
