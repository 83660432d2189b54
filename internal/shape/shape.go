// Package shape holds what a protocol declares of its JSON: each field's place, type, values and role.
// The checks of types, shrink, the removal of credentials and the input reader all ask the same declaration.
//
// A declaration is a table in a text file. A line at the margin names a type, and the indented lines are its fields:
//
//	event
//	  id         string          identifier
//	  reason     string|null     structure   required = stop length
//	  usage      object
//	    tokens   integer         structure
//	  when type = text thinking
//	    content  string|[]part   content
//
// A field has a name, a type, a role, any flags, and perhaps values.
//
//   - The name * stands for every field that is not listed.
//   - The type is string, integer, number, boolean, null, object, array, any or the name of a type, with [] before it
//     for an array of those, and | between alternatives. The fields of an object may be indented below it.
//   - The role is structure, identifier, content or other: see [Role]. An object with declared fields needs none.
//   - The flags are required, expected (required by the maker's SDK, but its absence is minor), minor (see [Misfit]),
//     distinctive (see [Declaration.Distinguishes]), varies (see [Cursor.Varies]), unique (see [Declaration.Unique];
//     only in the root), cites (see [Cursor.Cites]) and alias=NAME (producers misname it so).
//   - Values follow "=" if others are legal too, and "only" if they are not.
//
// "when FIELD = VALUES" gives the fields that an object has if its FIELD is one of the values. A value may end in *,
// and "(none)" stands for an object without that field. Several such lines may name one value, and they may nest.
// "use TYPE" takes in the fields of another type. A field that is listed again replaces the first.
// An optional field may be null, unless its type has the line "no-nulls". If the root begins with the line
// "snake-case", every name may be written in snake case too. A line that ends in a backslash goes on in the next,
// and # begins a comment.
package shape

import (
	"strings"
	"sync"

	"github.com/ssescope/ssescope/internal/payload"
)

// A Role says what a value is to the protocol.
type Role uint8

// The roles.
const (
	// Other is the role of all that is not declared, and of free text that is not part of the conversation,
	// such as an error's message. It may hold anything, a credential too.
	Other Role = iota
	// Structure is the protocol's own: a type, an index, a finish reason, a count of tokens.
	Structure
	// Identifier names something: an id, a tool, the model.
	Identifier
	// Content is said to the model or by it: text, arguments, a result, a schema. So is all that is below it.
	Content
)

// A Declaration describes one kind of document, such as a dialect's events or its requests.
// Its text is parsed on first use, so that a program pays only for the dialects that it meets.
// A nil Declaration declares nothing.
type Declaration struct {
	texts []string
	table func() *table
	index func() index
}

// Declare returns the declaration of the type named root. The texts may refer to each other's types.
// They are part of the program, so a mistake in them is a panic, on first use.
func Declare(root string, texts ...string) *Declaration {
	d := &Declaration{texts: texts, table: sync.OnceValue(func() *table { return parse(root, texts) })}
	d.index = sync.OnceValue(func() index { return indexFields(d.table().root) })
	return d
}

// A table is a parsed declaration.
type table struct {
	root        *field
	unique      string          // the name of the field that is flagged so
	distinctive []string        // the names of those
	variants    map[string]bool // the values that select a variant, at any depth
}

// A field is a field of an object, or the element of an array.
type field struct {
	role  Role
	kinds kindSet
	// alwaysFits holds the kinds of which any value but a fraction fits, so that most fields need no closer look.
	alwaysFits kindSet
	integer    bool // a number must be whole
	onlyValues bool // a string must be one of the values

	required, expected, distinctive, varies, minor, cites bool

	object  *object // nil unless the fields of an object here are declared
	element *field  // nil unless the elements of an array here are declared

	name    string
	snake   string // the name in snake case, if the protocol takes that too
	values  []string
	aliases []string
}

// An object is the fields of an object type, or of one of its variants.
type object struct {
	fields   []*field
	byName   nameTable[field]
	rest     *field // stands for the fields that are not listed, and may be nil
	required int    // how many of the fields are
	noNulls  bool

	optionalWithAliases []*field

	tag      string // the field that selects a variant, or ""
	variants nameTable[object]
	prefixes []string // of the variants whose values end in *
	// fallbackFor names the tag, if this is the variant for all its values that are not listed.
	fallbackFor string
}

// A kindSet has a bit for each [payload.Kind].
type kindSet uint8

const anyKind = ^kindSet(0)

func (s kindSet) has(kind payload.Kind) bool { return s&(1<<kind) != 0 }

// noTag is the value under which an object's variant is kept for when the tag is absent.
const noTag = "(none)"

// field returns a listed field, or nil.
func (o *object) field(name []byte) *field { return o.byName.get(name) }

// fieldOfVariants returns the field of that name in the object's variants, or nil unless they agree on its role.
func (o *object) fieldOfVariants(name []byte) *field {
	var found *field
	for _, variant := range o.variants.entries {
		f := variant.value.field(name)
		switch {
		case f == nil:
		case found == nil:
			found = f
		case f.role != found.role:
			return nil
		}
	}
	return found
}

// variant returns the variant for a value of the tag, or nil.
func (o *object) variant(value []byte) *object {
	if found := o.variants.get(value); found != nil {
		return found
	}
	for _, prefix := range o.prefixes {
		if strings.HasPrefix(string(value), prefix) {
			return o.variants.get([]byte(prefix + "*"))
		}
	}
	return nil
}

// variantOf returns the variant that v is of, or the nearest that is declared. The result has a tag only then.
func (o *object) variantOf(v payload.Value) *object {
	for o.tag != "" {
		var next *object
		if tag := v.Get(o.tag); tag.NonNull() {
			next = o.variant(tag.Bytes())
		} else {
			next = o.variants.get([]byte(noTag))
		}
		if next == nil {
			break
		}
		o = next
	}
	return o
}

// Unique returns the name of the field that no two events have the same value in, or "".
func (d *Declaration) Unique() string {
	if d == nil {
		return ""
	}
	return d.table().unique
}

// Resembles reports whether a payload has a distinctive field of the protocol, in its place and of its type.
// The field that selects a variant counts if its value is declared. The payload may be what was left of broken JSON.
func (d *Declaration) Resembles(v payload.Value) bool {
	for c, value := range d.Walk(v) {
		if c.Distinctive() && c.field.kinds.has(value.Kind()) {
			isUnknownValue := len(c.field.values) > 0 && !c.HasValue(value.Str())
			if !isUnknownValue {
				return true
			}
		}
	}
	return false
}
