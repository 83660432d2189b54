// Package payload holds the JSON of one event, parsed once and read in place.
//
// A [Value] tells absent, null and "" apart, keeps strings escaped until they
// are needed, and knows its byte offset, so a finding can point at it.
package payload

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind is the JSON type of a value.
type Kind uint8

// The kinds. Absent is the kind of the zero Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as a sentence would: "a number", "null".
func (k Kind) String() string {
	return [...]string{"absent", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// A node is one value. Nodes are stored in document order, so the children of
// a container follow it and end at next.
type node struct {
	start, end int32 // offsets in the data
	at, next   int32 // indexes of this node, and of the first after its children
	parent     int32
	key        name // zero unless it is a field
	kind       Kind
	escaped    bool // a string that cannot be used without unquoting
	fractional bool // a number that is written with a fraction or an exponent
}

// A name is where a field's name is in the document's names, without its quotes.
type name struct{ start, end uint32 }

type document struct {
	data []byte
	// names is what the nodes' names are read from. That is data itself, unless some name holds an escape.
	// Then it is a copy of data, followed by those names without their escapes.
	names     []byte
	nodes     []node
	validUTF8 bool
}

func (doc *document) hasEscapedNames() bool { return len(doc.names) > len(doc.data) }

// A Value is a place in a parsed document. The zero Value is absent, and every
// method accepts it, so lookups chain without checks.
type Value struct {
	doc  *document
	node *node
}

func (doc *document) value(at int32) Value { return Value{doc, &doc.nodes[at]} }

// Kind returns the value's JSON type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	return v.node.kind
}

// Exists reports whether the value was sent at all, even as null.
func (v Value) Exists() bool { return v.doc != nil }

// NonNull reports whether the value was sent and is not null.
func (v Value) NonNull() bool { return v.Kind() > Null }

// NonEmpty reports whether the value is present and is not "", [] or {}.
func (v Value) NonEmpty() bool {
	switch n := v.node; {
	case n == nil:
		return false
	case n.kind == String:
		return n.end-n.start > int32(len(`""`))
	case n.kind >= Array:
		return n.next > n.at+1
	default:
		return n.kind != Null
	}
}

// Raw returns the value's JSON text, which belongs to the document.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	n := v.node
	return v.doc.data[n.start:n.end]
}

// Offset returns the position of the value's first byte in its document.
func (v Value) Offset() int {
	if v.doc == nil {
		return 0
	}
	return int(v.node.start)
}

// ValidUTF8 reports whether the whole document is valid UTF-8.
func (v Value) ValidUTF8() bool { return v.doc == nil || v.doc.validUTF8 }

// Key returns the field name that holds the value, which may belong to the document.
func (v Value) Key() []byte {
	if v.doc == nil {
		return nil
	}
	return v.doc.key(v.node)
}

func (doc *document) key(n *node) []byte { return doc.names[n.key.start:n.key.end] }

// Name is like Key, as a string.
func (v Value) Name() string { return string(v.Key()) }

// Children yields the fields of an object or the elements of an array.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		nodes := v.doc.nodes[:v.node.next]
		for i := uint(v.node.at + 1); i < uint(len(nodes)); i = uint(nodes[i].next) {
			if !yield(Value{v.doc, &nodes[i]}) {
				return
			}
		}
	}
}

// Len counts the children.
func (v Value) Len() (n int) {
	for range v.Children() {
		n++
	}
	return n
}

// First returns the first child.
func (v Value) First() Value {
	if v.Kind() < Array || !v.NonEmpty() {
		return Value{}
	}
	return v.doc.value(v.node.at + 1)
}

// Get returns the first field with the given name.
func (v Value) Get(name string) Value {
	if v.Kind() != Object {
		return Value{}
	}
	nodes := v.doc.nodes[:v.node.next]
	for i := uint(v.node.at + 1); i < uint(len(nodes)); {
		n := &nodes[i]
		if int(n.key.end-n.key.start) == len(name) && string(v.doc.key(n)) == name {
			return Value{v.doc, n}
		}
		i = uint(n.next)
	}
	return Value{}
}

// Dig follows field names separated by dots.
func (v Value) Dig(path string) Value {
	for name := range strings.SplitSeq(path, ".") {
		v = v.Get(name)
	}
	return v
}

// Or returns v if it is present, and other if not.
func (v Value) Or(other Value) Value {
	if v.NonNull() {
		return v
	}
	return other
}

// Escaped reports whether a string needs unquoting, and so may hold half a character.
func (v Value) Escaped() bool { return v.doc != nil && v.node.escaped }

// Bytes returns a string's text, which may belong to the document. Other kinds give nil.
func (v Value) Bytes() []byte {
	if v.Kind() != String {
		return nil
	}
	n := v.node
	if !n.escaped {
		return v.doc.data[n.start+1 : n.end-1]
	}
	return v.AppendText(make([]byte, 0, n.end-n.start))
}

// Str returns a string's text. Other kinds give "".
func (v Value) Str() string { return string(v.Bytes()) }

// Is reports whether the value is the given string.
func (v Value) Is(text string) bool { return v.Kind() == String && string(v.Bytes()) == text }

// Equals reports whether the value is a string with the given text.
func (v Value) Equals(text []byte) bool { return v.Kind() == String && bytes.Equal(v.Bytes(), text) }

// True reports whether the value is the literal true.
func (v Value) True() bool { return v.Kind() == Bool && v.Raw()[0] == 't' }

// Fractional reports whether the value is a number that is written with a fraction or an exponent, as 1.0 is.
func (v Value) Fractional() bool { return v.doc != nil && v.node.fractional }

// Int returns a whole number, written as 12 or 12.0.
func (v Value) Int() (int, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	raw := v.Raw()
	if n, isWhole := smallWholeNumber(raw); isWhole {
		return n, true
	}
	n, err := strconv.Atoi(string(bytes.TrimSuffix(raw, []byte(".0"))))
	return n, err == nil
}

// smallWholeNumber reads the digits of an index or a count, which nearly every event has, in less time than strconv.
func smallWholeNumber(digits []byte) (int, bool) {
	const maxDigits = 9
	n := 0
	for _, c := range digits {
		if !isDigit(c) || len(digits) > maxDigits {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, true
}

// Float returns any number that fits a float64.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	if n, isWhole := smallWholeNumber(v.Raw()); isWhole {
		return float64(n), true
	}
	f, err := strconv.ParseFloat(string(v.Raw()), 64)
	return f, err == nil
}

// Path names the value's place, with [] for any element: "choices[].delta.content".
func (v Value) Path() string {
	var steps []string
	for ; v.doc != nil && v.node.at > 0; v = v.doc.value(v.node.parent) {
		if v.doc.nodes[v.node.parent].kind == Array {
			steps = append(steps, "[]")
		} else {
			steps = append(steps, "."+string(v.Key()))
		}
	}
	slices.Reverse(steps)
	return strings.TrimPrefix(strings.Join(steps, ""), ".")
}

// Clone returns the value in a copy of its document, which is safe to keep.
func (v Value) Clone() Value {
	if v.doc == nil {
		return v
	}
	clone := *v.doc
	clone.names = bytes.Clone(clone.names)
	clone.data = clone.names[:len(clone.data)]
	clone.nodes = slices.Clone(clone.nodes)
	return clone.value(v.node.at)
}
