package shape

import (
	"cmp"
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
	Missing                       // required and absent, or sent under a wrong name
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
	// Minor says that the field, or one around it, is declared as minor: the output can be rebuilt without it.
	Minor bool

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

// WantsNumber reports whether the field is declared as a number.
func (m Misfit) WantsNumber() bool { return m.field != nil && m.field.kinds.has(payload.Number) }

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
// is not declared, nor at the other fields of an unknown variant unless "when FIELD = *" declares them.
func (d *Declaration) Check(v payload.Value, report func(Misfit)) {
	if d != nil {
		checker{report: report}.value(d.table().root, payload.Value{}, v)
	}
}

type checker struct {
	report func(Misfit)
	minor  bool // the value is in a minor field
}

func (c checker) misfit(problem Problem, f *field, parent, v payload.Value) {
	isAbsent := problem == Missing || problem == Null
	minor := c.minor || (f != nil && (f.minor || (f.expected && isAbsent)))
	c.report(Misfit{Problem: problem, Value: v, Parent: parent, Minor: minor, field: f})
}

func (c checker) value(f *field, parent, v payload.Value) {
	c.minor = c.minor || f.minor
	switch kind := v.Kind(); {
	case kind == payload.Object && f.object != nil:
		c.object(f.object.variantOf(v), v)
	case kind == payload.Array && f.element != nil:
		for element := range v.Children() {
			c.value(f.element, v, element)
		}
	case !f.kinds.has(kind) && kind == payload.Null:
		c.misfit(Null, f, parent, v)
	case !f.kinds.has(kind):
		c.misfit(WrongType, f, parent, v)
	case kind == payload.Number && f.integer && v.Fractional():
		c.misfit(NotInteger, f, parent, v)
	case kind == payload.String && f.onlyValues && !slices.Contains(f.values, string(v.Bytes())):
		c.misfit(WrongValue, f, parent, v)
	}
}

func (c checker) object(o *object, v payload.Value) {
	if o.tag != "" || o.fallbackFor != "" {
		tag := v.Get(cmp.Or(o.tag, o.fallbackFor))
		if tag.Kind() == payload.String {
			c.misfit(UnknownVariant, o.field(tag.Key()), v, tag)
			if o.fallbackFor == "" {
				return
			}
		}
	}
	required := 0
	for child := range v.Children() {
		kind := child.Kind()
		isLeftOut := kind == payload.Null && !o.noNulls
		if isLeftOut && o.required == 0 {
			continue
		}
		f := o.field(child.Key())
		if f == nil {
			f = o.rest
		}
		if f == nil {
			c.undeclared(o, v, child)
			continue
		}
		if f.required {
			required++
		}
		mayBeMisfit := !f.alwaysFits.has(kind) || child.Fractional()
		if mayBeMisfit && (f.required || !isLeftOut) {
			c.value(f, v, child)
		}
	}
	if required != o.required {
		c.findMissing(o, v)
	}
}

// undeclared reports a field that its object does not list. It may be an optional one under a wrong name.
func (c checker) undeclared(o *object, v, child payload.Value) {
	for _, f := range o.optionalWithAliases {
		if slices.Contains(f.aliases, string(child.Key())) && child.NonEmpty() && !v.Get(f.name).NonEmpty() {
			c.misfit(Missing, f, v, child)
			return
		}
	}
	c.misfit(Undeclared, nil, v, child)
}

func (c checker) findMissing(o *object, v payload.Value) {
	for _, f := range o.fields {
		isThere := v.Get(f.name).Exists() || (f.snake != "" && v.Get(f.snake).Exists())
		if isThere || !f.required {
			continue
		}
		misnamed := Get(v, f.name)
		for _, alias := range f.aliases {
			misnamed = misnamed.Or(v.Get(alias))
		}
		c.misfit(Missing, f, v, misnamed)
	}
}

// Get returns the field with a name in camel case or, as Python's models write it by default, in snake case.
func Get(object payload.Value, name string) payload.Value {
	v := object.Get(name)
	if v.Exists() || !strings.ContainsFunc(name, unicode.IsUpper) {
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
