package assemble

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A Vendor joins the fields that a dialect does not define, as chunk after chunk sends them. No schema says how,
// so the decoder says where a field stood, and the values say the rest.
type Vendor struct {
	reply  *Reply         // nil for the fields inside another field
	fields []vendorField  // in the order in which they first came
	byName map[string]int // of those after the first few, which are found by a linear search
}

// Joining says how the values of one field add up. Under each, an empty value never replaces a full one,
// objects are joined field by field, and of numbers and booleans the last is kept.
type Joining uint8

const (
	// AsState is for a field that describes the whole reply. A string replaces the one before,
	// and an array adds the elements that have not come yet.
	AsState Joining = iota
	// AsPieces is for a field of a delta. A string is appended unless it is a label, and so is an array of numbers.
	AsPieces
	// AsTokens is for a field with an entry for each token, such as logprobs. Every array is appended.
	AsTokens
	// AsLatest is for a field that is sent whole each time. It replaces the one before.
	AsLatest
)

type vendorField struct {
	name   string
	path   string       // where it first stood; "" for a list that the decoder has gathered
	latest payload.JSON // the last value that was not empty, or else the first

	// One of these is set once a second value has come.
	text   *vendorText
	list   *vendorList
	object *Vendor
}

const minIndexedFields = 16

// keepsOnlyNames reports whether the values are of no use to the reader. The names may still show the provider.
func (v *Vendor) keepsOnlyNames() bool { return v.reply != nil && v.reply.lean }

// Add joins the field m, unless it is absent, to those of its name.
func (v *Vendor) Add(m payload.Value, how Joining) {
	if m.Exists() {
		v.add(m, how, false)
	}
}

// AddItem appends an element to the array with the given name.
func (v *Vendor) AddItem(name string, item payload.Value) {
	if v.keepsOnlyNames() {
		return
	}
	kept := v.field([]byte(name))
	if !kept.latest.NonEmpty() || kept.latest[0] != '[' {
		*kept = vendorField{name: name, latest: payload.List(item.Raw())}
	} else {
		kept.asList().append(item.Raw())
	}
}

func (v *Vendor) add(m payload.Value, how Joining, nested bool) {
	kept := v.field(m.Key())
	switch {
	case v.keepsOnlyNames():
	case kept.latest == nil:
		kept.path = m.Path()
		kept.latest = m.Copy()
	case !m.NonEmpty():
	case !kept.latest.NonEmpty():
		kept.latest = m.Copy()
	default:
		kept.join(m, how, nested)
	}
}

// field returns the field of a name, which it adds if need be. The result is valid until the next call.
func (v *Vendor) field(name []byte) *vendorField {
	if i, isIndexed := v.byName[string(name)]; isIndexed {
		return &v.fields[i]
	}
	for i := range min(len(v.fields), minIndexedFields) {
		if v.fields[i].name == string(name) {
			return &v.fields[i]
		}
	}
	added := len(v.fields)
	v.fields = append(v.fields, vendorField{name: string(name)})
	if added == minIndexedFields {
		v.byName = map[string]int{}
	}
	if added >= minIndexedFields {
		v.byName[v.fields[added].name] = added
	}
	return &v.fields[added]
}

// join takes a value that is not empty, after another such.
func (k *vendorField) join(m payload.Value, how Joining, nested bool) {
	sameKind := m.Raw()[0] == k.latest[0]
	repeated := bytes.Equal(m.Raw(), k.latest)
	switch {
	case !sameKind || how == AsLatest:
		*k = vendorField{name: k.name, path: k.path, latest: k.latest}
	case m.Kind() == payload.String && how != AsState && mayBePieces(k.name, nested):
		k.asText().add(m.Bytes())
	case m.Kind() == payload.Array:
		isTokens := how == AsTokens || (how == AsPieces && !nested && m.First().Kind() == payload.Number)
		if isTokens || !repeated {
			k.asList().add(m, isTokens)
		}
	case m.Kind() == payload.Object && (how == AsTokens || !repeated):
		object := k.asObject()
		for inner := range m.Children() {
			object.add(inner, how, true)
		}
	}
	if !repeated {
		k.latest = append(k.latest[:0], m.Raw()...)
	}
}

// The last word of a field's name often says whether its string is streamed text or a label.
var (
	textWords  = []string{"text", "content", "thinking", "reasoning", "transcript", "arguments"}
	labelWords = []string{"id", "type", "name", "status", "reason", "signature", "channel", "phase"}
)

// mayBePieces reports whether a string of this name can be streamed text. Deep in a vendor's object most strings
// are labels, such as a filter's severity, so there the name must say that it is text.
func mayBePieces(name string, nested bool) bool {
	endsIn := func(word string) bool { return strings.HasSuffix(strings.ToLower(name), word) }
	if nested {
		return slices.ContainsFunc(textWords, endsIn)
	}
	return !slices.ContainsFunc(labelWords, endsIn)
}

func (k *vendorField) asText() *vendorText {
	if k.text == nil {
		k.text = new(vendorText)
		k.text.add(k.latest.Value().Bytes())
	}
	return k.text
}

func (k *vendorField) asList() *vendorList {
	if k.list == nil {
		k.list = new(vendorList)
		k.list.add(k.latest.Value(), true)
	}
	return k.list
}

func (k *vendorField) asObject() *Vendor {
	if k.object == nil {
		k.object = new(Vendor)
		for inner := range payload.JSON(bytes.Clone(k.latest)).Value().Children() {
			k.object.Add(inner, AsLatest)
		}
	}
	return k.object
}

func (k *vendorField) json() payload.JSON {
	switch {
	case k.text != nil && k.text.isStreamed():
		return payload.Quote(k.text.joined)
	case k.list != nil:
		return k.list.json()
	case k.object != nil:
		var fields payload.Members
		k.object.CopyAll(&fields)
		return fields.JSON()
	}
	return k.latest
}

// CopyAll sets each field in another object. It is for the end of the stream, as the two then share bytes.
func (v *Vendor) CopyAll(to *payload.Members) {
	for _, kept := range v.fields {
		to.Set(kept.name, v.withoutCredentials(&kept))
	}
}

// CopyNonEmpty is like CopyAll, but leaves out what is null, "", [] or {}.
func (v *Vendor) CopyNonEmpty(to *payload.Members) {
	for _, kept := range v.fields {
		if kept.latest.NonEmpty() {
			to.Set(kept.name, v.withoutCredentials(&kept))
		}
	}
}

func (v *Vendor) withoutCredentials(kept *vendorField) payload.JSON {
	if v.reply == nil || kept.latest == nil {
		return kept.json()
	}
	return secretsOf(v.reply.Stream).VendorField(kept.name, kept.path, kept.json(), v.reply.fields())
}

// A vendorText is a string that has come more than once.
type vendorText struct {
	joined    []byte
	lastStart int
	pieces    int
	extending int // pieces that begin with the one before, or repeat it
}

func (t *vendorText) add(piece []byte) {
	if t.pieces > 0 && bytes.HasPrefix(piece, t.joined[t.lastStart:]) {
		t.extending++
	}
	t.pieces++
	t.lastStart = len(t.joined)
	t.joined = append(t.joined, piece...)
}

// isStreamed tells pieces of a text from a label that each chunk repeats, and from the whole text so far.
func (t *vendorText) isStreamed() bool { return 2*t.extending <= t.pieces-1 }

// A vendorList is an array that has come more than once.
type vendorList struct {
	elements []byte          // joined by commas, after the opening bracket
	seen     map[string]bool // made when an element must first be looked for
}

// add appends the elements of an array: all of them, or those that have not come yet.
func (l *vendorList) add(array payload.Value, all bool) {
	if !all && l.seen == nil {
		l.seen = map[string]bool{}
		for element := range l.json().Value().Children() {
			l.seen[string(element.Raw())] = true
		}
	}
	for element := range array.Children() {
		if all || !l.seen[string(element.Raw())] {
			l.append(element.Raw())
		}
	}
}

func (l *vendorList) append(element []byte) {
	separator := byte(',')
	if len(l.elements) == 0 {
		separator = '['
	}
	l.elements = append(l.elements, separator)
	l.elements = append(l.elements, element...)
	if l.seen != nil {
		l.seen[string(element)] = true
	}
}

func (l *vendorList) json() payload.JSON { return append(l.elements, ']') }
