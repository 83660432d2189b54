package payload

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is the text of one JSON value.
type JSON []byte

// Quote returns text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote[Text ~string | ~[]byte](text Text) JSON {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// QuoteOrNull is like Quote, but gives null for "".
func QuoteOrNull[Text ~string | ~[]byte](text Text) JSON {
	if len(text) == 0 {
		return JSON("null")
	}
	return Quote(text)
}

// Integer returns n as a JSON number.
func Integer(n int) JSON { return strconv.AppendInt(nil, int64(n), 10) }

// List returns items as a JSON array.
func List(items ...JSON) JSON {
	list := JSON{'['}
	for i, item := range items {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, item...)
	}
	return append(list, ']')
}

// Copy returns the value's text, safe to keep.
func (v Value) Copy() JSON { return bytes.Clone(v.Raw()) }

// Value parses the text. What is not JSON is absent.
func (j JSON) Value() Value {
	if len(j) == 0 {
		return Value{}
	}
	if v, err := Parse(j); err == nil {
		return v
	}
	return Value{}
}

// Members builds a JSON object whose members keep the order in which they
// were first set. The zero value is an empty object.
type Members struct {
	list  []member
	index map[string]int // made once a linear search would be slow
}

type member struct {
	name  string
	value JSON
}

const indexFrom = 16

// MembersOf copies the members of an object.
func MembersOf(object Value) *Members {
	m := new(Members)
	if object.Kind() == Object {
		for v := range object.Children() {
			m.Keep(v)
		}
	}
	return m
}

func find[Name string | []byte](m *Members, name Name) *member {
	if m.index != nil {
		if i, ok := m.index[string(name)]; ok {
			return &m.list[i]
		}
		return nil
	}
	for i := range m.list {
		if m.list[i].name == string(name) {
			return &m.list[i]
		}
	}
	return nil
}

func (m *Members) slot(name string) *member {
	if found := find(m, name); found != nil {
		return found
	}
	m.list = append(m.list, member{name: name})
	if len(m.list) >= indexFrom {
		if m.index == nil {
			m.index = map[string]int{}
		}
		for i := len(m.index); i < len(m.list); i++ {
			m.index[m.list[i].name] = i
		}
	}
	return &m.list[len(m.list)-1]
}

// Set adds or replaces a member, and returns m. An empty value sets nothing.
func (m *Members) Set(name string, value JSON) *Members {
	if len(value) > 0 {
		m.slot(name).value = value[:len(value):len(value)]
	}
	return m
}

// SetText is Set for a string.
func (m *Members) SetText(name, text string) *Members { return m.Set(name, Quote(text)) }

// SetAll sets every member of other, and returns m.
func (m *Members) SetAll(other *Members) *Members {
	for name, value := range other.All() {
		m.Set(name, value)
	}
	return m
}

// Keep copies v under the name that it has in its own object.
func (m *Members) Keep(v Value) {
	if kept := find(m, v.Key()); kept == nil || !bytes.Equal(kept.value, v.Raw()) {
		m.slot(v.Name()).value = v.Copy()
	}
}

// Merge keeps v as [Members.Keep] does, but lets no empty value replace a full one.
func (m *Members) Merge(v Value) {
	if v.NonEmpty() || find(m, v.Key()) == nil {
		m.Keep(v)
	}
}

// DropEmpty removes the members that are null, "", [] or {}.
func (m *Members) DropEmpty() {
	kept := m.list
	*m = Members{}
	for _, each := range kept {
		if text := string(each.value[:min(5, len(each.value))]); text != "null" && text != `""` && text != "[]" && text != "{}" {
			m.Set(each.name, each.value)
		}
	}
}

// Add appends item to the array with the given name.
func (m *Members) Add(name string, item []byte) {
	kept := m.slot(name)
	if len(kept.value) < 3 || kept.value[0] != '[' {
		kept.value = List(item)
		return
	}
	kept.value = append(append(append(kept.value[:len(kept.value)-1], ','), item...), ']')
}

// Extend appends the elements of the array v to the array with v's name.
func (m *Members) Extend(v Value) {
	for element := range v.Children() {
		m.Add(v.Name(), element.Raw())
	}
}

// Get returns a member, or nil.
func (m *Members) Get(name string) JSON {
	if found := find(m, name); found != nil {
		return found.value
	}
	return nil
}

// Len counts the members.
func (m *Members) Len() int { return len(m.list) }

// All yields the members in order.
func (m *Members) All() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		for _, each := range m.list {
			if !yield(each.name, each.value) {
				return
			}
		}
	}
}

// JSON returns the object's text.
func (m *Members) JSON() JSON {
	size := 2
	for _, each := range m.list {
		size += len(each.name) + len(each.value) + 4
	}
	text := append(make(JSON, 0, size), '{')
	for i, each := range m.list {
		if i > 0 {
			text = append(text, ',')
		}
		text, _ = jsontext.AppendQuote(text, each.name)
		text = append(append(text, ':'), each.value...)
	}
	return append(text, '}')
}
