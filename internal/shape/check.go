package shape

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Problem is a way in which a value differs from its declaration.
type Problem uint8

// The problems. The last two are no fault by themselves, since protocols grow and vendors add to them.
const (
	WrongType      Problem = iota // of another JSON type
	Null                          // null, where that is not allowed
	NotInteger                    // written with a fraction or an exponent
	WrongValue                    // none of the only strings that it may be
	Missing                       // required, and absent
	UnknownVariant                // a tag whose value selects no variant
	Undeclared                    // a field that its object does not list
)

// A Misfit is a place where a document differs from its declaration.
type Misfit struct {
	Problem Problem
	// Value is what was sent. For a missing field it is the field that was misnamed, if there is one.
	Value payload.Value
	// Parent is the object or the array that holds the value, or should.
	Parent payload.Value

	field *field
}

// Name returns the field's name as it is declared, or as it was sent if it is not.
func (m Misfit) Name() string {
	if m.field == nil {
		return m.Value.Name()
	}
	return m.field.name
}

// Required reports whether the field is declared as required.
func (m Misfit) Required() bool { return m.field != nil && m.field.required }

// Place returns the value at which to report the misfit.
func (m Misfit) Place() payload.Value {
	if m.Value.Exists() {
		return m.Value
	}
	return m.Parent
}

// Message describes the misfit in a sentence. The subject names its Place, as a path does.
func (m Misfit) Message(subject string) string {
	switch m.Problem {
	case WrongType:
		return subject + " is " + m.Value.Kind().String() + ", not " + m.field.wanted()
	case Null:
		if !m.field.required {
			return subject + " is null; it must be left out instead"
		}
		return subject + " is null, not " + m.field.wanted()
	case NotInteger:
		return subject + " is " + excerpt.Shorten(m.Value.Raw(), 40) + ", not an integer"
	case WrongValue, UnknownVariant:
		return subject + " is " + excerpt.Quote(m.Value.Bytes()) + ", which is not one of " +
			excerpt.Shorten([]byte(strings.Join(m.field.values, ", ")), 200)
	case Missing:
		if m.Value.Exists() {
			return subject + " stands where the protocol has " + m.field.name
		}
		return subject + " has no " + m.field.name
	}
	return subject + " is not a field of the protocol"
}

// wanted names the field's types as a sentence would.
func (f *field) wanted() string {
	var names []string
	for kind := payload.Bool; kind <= payload.Object; kind++ {
		if f.kinds.has(kind) {
			names = append(names, kind.String())
		}
	}
	return strings.Join(names, " or ")
}

// Check reports each misfit of a document, in order. It does not look inside a value that is of the wrong type or
// is not declared, nor at the other fields of an unknown variant.
func (d *Declaration) Check(v payload.Value, report func(Misfit)) {
	if d != nil {
		d.table().root.check(payload.Value{}, v, report)
	}
}

func (f *field) check(parent, v payload.Value, report func(Misfit)) {
	var problem Problem
	switch kind := v.Kind(); {
	case !f.kinds.has(kind) && kind == payload.Null:
		problem = Null
	case !f.kinds.has(kind):
		problem = WrongType
	case kind == payload.Number && f.integer && !isInteger(v.Raw()):
		problem = NotInteger
	case kind == payload.String && f.onlyValues && !slices.ContainsFunc(f.values, v.Is):
		problem = WrongValue
	case kind == payload.Object && f.object != nil:
		f.object.variantOf(v).check(v, report)
		return
	case kind == payload.Array && f.element != nil:
		for element := range v.Children() {
			f.element.check(v, element, report)
		}
		return
	default:
		return
	}
	report(Misfit{Problem: problem, Value: v, Parent: parent, field: f})
}

func isInteger(number []byte) bool { return !bytes.ContainsAny(number, ".eE") }

func (o *object) check(v payload.Value, report func(Misfit)) {
	isUnknownVariant := o.tag != "" && v.Get(o.tag).Kind() == payload.String
	if isUnknownVariant {
		report(Misfit{Problem: UnknownVariant, Value: v.Get(o.tag), Parent: v, field: o.field([]byte(o.tag))})
		return
	}
	required := 0
	for child := range v.Children() {
		f := o.field(child.Key())
		if f == nil {
			f = o.rest
		}
		switch {
		case f == nil:
			report(Misfit{Problem: Undeclared, Value: child, Parent: v})
		case f.required:
			required++
			f.check(v, child, report)
		case child.NonNull() || o.noNulls:
			f.check(v, child, report)
		}
	}
	if required != o.required {
		o.reportMissing(v, report)
	}
}

func (o *object) reportMissing(v payload.Value, report func(Misfit)) {
	for _, f := range o.fields {
		if !f.required || v.Get(f.name).Exists() || (f.snake != "" && v.Get(f.snake).Exists()) {
			continue
		}
		misnamed := Get(v, f.name)
		for _, alias := range f.aliases {
			misnamed = misnamed.Or(v.Get(alias))
		}
		report(Misfit{Problem: Missing, Value: misnamed, Parent: v, field: f})
	}
}

// Get returns the field with a name in camel case or, as Python's models write it by default, in snake case.
func Get(object payload.Value, name string) payload.Value {
	v := object.Get(name)
	if v.Exists() {
		return v
	}
	return object.Get(snakeCase(name))
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}
