package shape

import (
	"iter"
	"slices"

	"github.com/ssescope/ssescope/internal/payload"
)

// A Cursor is a place in a document, and says what is declared of it. The zero Cursor is a place that is not declared.
//
// With parsed JSON, use [Declaration.Walk] or [Cursor.Child]. A scanner of text that may be broken uses
// [Cursor.Field], [Cursor.Element] and [Cursor.Select].
type Cursor struct {
	field  *field  // nil if the place is not declared
	object *object // the variant so far, if the place holds an object with declared fields
	// inContent says that the place is below a field that is all content.
	inContent bool
	named     bool
}

// Root returns the place of a whole document.
func (d *Declaration) Root() Cursor {
	if d == nil {
		return Cursor{}
	}
	return cursorAt(d.table().root)
}

func cursorAt(f *field) Cursor {
	if f == nil {
		return Cursor{}
	}
	return Cursor{field: f, object: f.object}
}

// Role returns the role of a value of the given kind at this place.
// A value of the wrong type is not the structure or the identifier that was declared.
func (c Cursor) Role(kind payload.Kind) Role {
	switch f := c.field; {
	case c.inContent:
		return Content
	case f == nil:
		return Other
	case kind == payload.Object && f.object != nil, kind == payload.Array && f.element != nil:
		return Structure
	case f.role == Content, kind == payload.Null, f.kinds.has(kind):
		return f.role
	}
	return Other
}

// Declared reports whether the place is a field whose name is the protocol's own.
func (c Cursor) Declared() bool { return c.named }

// Required reports whether the place is a field that its object must have.
func (c Cursor) Required() bool { return c.field != nil && c.field.required && !c.field.expected }

// Tag returns the field that selected the variant of the object v, which stands at c. It is absent if none did.
func (c Cursor) Tag(v payload.Value) payload.Value {
	if c.field == nil || c.field.object == nil || c.field.object.tag == "" {
		return payload.Value{}
	}
	return v.Get(c.field.object.tag)
}

// Distinctive reports whether the place is a field that shows which protocol the document is of.
func (c Cursor) Distinctive() bool { return c.field != nil && c.field.distinctive }

// Varies reports whether the value is new in each run of the same request, as an id, a time or a signature is.
func (c Cursor) Varies() bool { return c.field != nil && c.field.varies }

// Cites reports whether the place holds the sources that an answer cites.
func (c Cursor) Cites() bool { return c.field != nil && c.field.cites }

// HasValue reports whether a string is one of the values that are declared for this place.
func (c Cursor) HasValue(text string) bool {
	return c.field != nil && slices.Contains(c.field.values, text)
}

// Field returns the place of a field of the object at c. Until a variant is selected, it looks in them all.
func (c Cursor) Field(name string) Cursor {
	if c.object == nil {
		return c.below()
	}
	if c.object.field([]byte(name)) == nil {
		if f := c.object.fieldOfVariants([]byte(name)); f != nil {
			return Cursor{field: f, object: f.object, named: true}
		}
	}
	return c.fieldNamed([]byte(name))
}

func (c Cursor) fieldNamed(name []byte) Cursor {
	f := c.object.field(name)
	if f == nil {
		return cursorAt(c.object.rest)
	}
	return Cursor{field: f, object: f.object, named: true}
}

// Element returns the place of an element of the array at c.
func (c Cursor) Element() Cursor {
	if c.field == nil || c.field.element == nil {
		return c.below()
	}
	return cursorAt(c.field.element)
}

// below returns a place inside a value whose inside is not declared.
func (c Cursor) below() Cursor {
	return Cursor{inContent: c.inContent || (c.field != nil && c.field.role == Content)}
}

// Select returns c narrowed to the variant that one of the object's string fields selects.
// For any other field it returns c, so a scanner can pass it each one.
func (c Cursor) Select(name, value string) Cursor {
	if c.object == nil || c.object.tag != name {
		return c
	}
	if variant := c.object.variant([]byte(value)); variant != nil {
		c.object = variant
	}
	return c
}

// Of returns c narrowed to the variant of the value that stands there.
func (c Cursor) Of(v payload.Value) Cursor {
	if c.object != nil && v.Kind() == payload.Object {
		c.object = c.object.variantOf(v)
	}
	return c
}

// Child returns the place of a field or an element of parent, which stands at c. The result is narrowed to the
// child's variant, and c must have been narrowed to the parent's.
func (c Cursor) Child(parent, child payload.Value) Cursor {
	switch {
	case parent.Kind() == payload.Array:
		return c.Element().Of(child)
	case c.object == nil:
		return c.below()
	}
	return c.fieldNamed(child.Key()).Of(child)
}

// Walk yields every value of a document with its place, each container before what it holds.
func (d *Declaration) Walk(v payload.Value) iter.Seq2[Cursor, payload.Value] {
	return func(yield func(Cursor, payload.Value) bool) {
		if v.Exists() {
			d.Root().Of(v).walk(v, yield)
		}
	}
}

func (c Cursor) walk(v payload.Value, yield func(Cursor, payload.Value) bool) bool {
	if !yield(c, v) {
		return false
	}
	for child := range v.Children() {
		if !c.Child(v, child).walk(child, yield) {
			return false
		}
	}
	return true
}
