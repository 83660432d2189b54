package payload

import (
	"errors"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Members is a JSON object whose members keep the order in which they were first set.
// The zero value is an empty object. Its setters return the object, so that calls can be chained.
type Members struct {
	list  []member
	index map[string]int // made once a linear search would be slow
}

type member struct {
	name  string
	value JSON
}

// indexFrom is the number of members from which they are found by a map.
const indexFrom = 32

// MembersOf copies the members of an object. Any other value gives an empty object.
func MembersOf(object Value) *Members {
	m := new(Members)
	if object.Kind() == Object {
		for v := range object.Children() {
			m.Keep(v)
		}
	}
	return m
}

// Overlay returns the text of an object with the members of another laid over it. An empty value replaces none.
func Overlay(under, over Value) JSON {
	merged := Members{list: make([]member, 0, under.Len()+over.Len())}
	for v := range under.Children() {
		merged.Set(v.Name(), v.Raw())
	}
	for v := range over.Children() {
		if v.NonEmpty() || merged.Get(v.Name()) == nil {
			merged.Set(v.Name(), v.Raw())
		}
	}
	return merged.JSON()
}

func (m *Members) find(name string) *member {
	if m.index != nil {
		i, found := m.index[name]
		if !found || i >= len(m.list) || m.list[i].name != name { // A copy of the object may have added to the index.
			return nil
		}
		return &m.list[i]
	}
	for i := range m.list {
		if m.list[i].name == name {
			return &m.list[i]
		}
	}
	return nil
}

func (m *Members) findOrAdd(name string) *member {
	if found := m.find(name); found != nil {
		return found
	}
	m.list = append(m.list, member{name: name})
	if len(m.list) == indexFrom {
		m.index = map[string]int{}
		for i, each := range m.list {
			m.index[each.name] = i
		}
	} else if m.index != nil {
		m.index[name] = len(m.list) - 1
	}
	return &m.list[len(m.list)-1]
}

// Set adds or replaces a member. A value with no text at all sets nothing.
func (m *Members) Set(name string, value JSON) *Members {
	if len(value) > 0 {
		// The capacity is cut so that Add cannot write into the caller's bytes.
		m.findOrAdd(name).value = value[:len(value):len(value)]
	}
	return m
}

// SetText is Set for a string.
func (m *Members) SetText(name, text string) *Members { return m.Set(name, Quote(text)) }

// SetAll sets every member of other.
func (m *Members) SetAll(other *Members) *Members {
	for name, value := range other.All() {
		m.Set(name, value)
	}
	return m
}

// Keep copies v under the name that it has in its own object.
func (m *Members) Keep(v Value) { m.Set(v.Name(), v.Copy()) }

// Add appends an item to the array with the given name, which it makes if there is none.
func (m *Members) Add(name string, item []byte) {
	kept := m.findOrAdd(name)
	if !kept.value.NonEmpty() || kept.value[0] != '[' {
		kept.value = List(item)
		return
	}
	withoutBracket := kept.value[:len(kept.value)-1]
	if cap(kept.value) == len(kept.value) { // The bytes may be shared, so the next append must copy them.
		withoutBracket = withoutBracket[:len(withoutBracket):len(withoutBracket)]
	}
	kept.value = append(withoutBracket, ',')
	kept.value = append(kept.value, item...)
	kept.value = append(kept.value, ']')
}

// DropEmpty removes the members that are null, "", [] or {}.
func (m *Members) DropEmpty() {
	all := m.list
	*m = Members{}
	for _, each := range all {
		if each.value.NonEmpty() {
			m.Set(each.name, each.value)
		}
	}
}

// Get returns a member, or nil.
func (m Members) Get(name string) JSON {
	if found := m.find(name); found != nil {
		return found.value
	}
	return nil
}

// Len counts the members.
func (m Members) Len() int { return len(m.list) }

// All yields the members in order.
func (m Members) All() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		for _, each := range m.list {
			if !yield(each.name, each.value) {
				return
			}
		}
	}
}

// JSON returns the object's text.
func (m Members) JSON() JSON {
	size := len("{}")
	for _, each := range m.list {
		size += len(each.name) + len(each.value) + len(`"":,`)
	}
	text := append(make(JSON, 0, size), '{')
	for i, each := range m.list {
		if i > 0 {
			text = append(text, ',')
		}
		text, _ = jsontext.AppendQuote(text, each.name) // The only error is invalid UTF-8, which becomes U+FFFD.
		text = append(text, ':')
		text = append(text, each.value...)
	}
	return append(text, '}')
}

// String returns the object's text.
func (m Members) String() string { return string(m.JSON()) }

// MarshalJSON returns the object's text.
func (m Members) MarshalJSON() ([]byte, error) { return m.JSON(), nil }

// UnmarshalJSON keeps the members of an object. Null gives an empty one.
func (m *Members) UnmarshalJSON(text []byte) error {
	object := JSON(text).Value()
	if object.Kind() != Object && object.Kind() != Null {
		return errors.New("the value is not a JSON object")
	}
	*m = *MembersOf(object)
	return nil
}

// IsZero reports whether there are no members, for the omitzero option of a JSON encoder.
func (m Members) IsZero() bool { return len(m.list) == 0 }
