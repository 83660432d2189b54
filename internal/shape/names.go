package shape

import (
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// This file answers questions about a name alone, for a caller that does not know where it stands.

// An index lists each field of a declaration under its name, the shallowest first.
type index map[string][]indexEntry

type indexEntry struct {
	*field
	depth int // how many objects lie between it and the root
}

func indexFields(root *field) index {
	byName := index{}
	seen := map[*field]bool{}
	level := root.children()
	for depth := 0; len(level) > 0; depth++ {
		var next []*field
		for _, f := range level {
			if seen[f] {
				continue
			}
			seen[f] = true
			for _, name := range [...]string{f.name, f.snake} {
				if name != "" && name != "*" {
					byName[name] = append(byName[name], indexEntry{f, depth})
				}
			}
			next = append(next, f.children()...)
		}
		level = next
	}
	return byName
}

// children returns the fields of the objects that f may hold, directly or in an array, with those of their variants.
func (f *field) children() []*field {
	var fields []*field
	for ; f != nil; f = f.element {
		if f.object != nil {
			fields = f.object.appendFields(fields)
		}
	}
	return fields
}

func (o *object) appendFields(fields []*field) []*field {
	fields = append(fields, o.fields...)
	if o.rest != nil {
		fields = append(fields, o.rest)
	}
	for _, variant := range o.variants.entries {
		fields = variant.value.appendFields(fields)
	}
	return fields
}

func (d *Declaration) named(name string) []indexEntry {
	if d == nil {
		return nil
	}
	return d.index()[name]
}

// Declares reports whether a field of this name is declared anywhere in the document.
func (d *Declaration) Declares(name string) bool { return len(d.named(name)) > 0 }

// Names returns the names of all fields, sorted.
func (d *Declaration) Names() []string {
	if d == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(d.index()))
}

// FlaggedDistinctive returns the names of all rows that have that flag. It is much cheaper than parsing the text,
// and [Declaration.Distinguishes] is false for any other name.
func (d *Declaration) FlaggedDistinctive() []string {
	var names []string
	for _, text := range d.texts {
		for line := range strings.Lines(text) {
			if strings.Contains(line, " distinctive") {
				names = append(names, strings.Fields(line)[0])
			}
		}
	}
	return names
}

// Distinguishes reports whether a field of this name shows that the JSON around it is of this protocol.
// In a protocol that does not declare its name, such a field has strayed in.
func (d *Declaration) Distinguishes(name string) bool {
	return d != nil && slices.Contains(d.table().distinctive, name)
}

// HasVariant reports whether a value, such as that of a field "type", selects a variant anywhere in the document.
func (d *Declaration) HasVariant(value string) bool { return d != nil && d.table().variants[value] }

// Find returns the place of a field at most maxDepth objects below the root, whose own fields have the depth 0.
// Of several it returns the shallowest that is content, or else the shallowest.
func (d *Declaration) Find(name string, maxDepth int) Cursor {
	var found *field
	for _, e := range d.named(name) {
		isBetter := found == nil || (e.role == Content && found.role != Content)
		if e.depth <= maxDepth && isBetter {
			found = e.field
		}
	}
	place := cursorAt(found)
	place.named = found != nil
	return place
}

// HoldsContent reports whether some field of this name is content, or has content below it.
func (d *Declaration) HoldsContent(name string) bool {
	seen := map[*field]bool{}
	return slices.ContainsFunc(d.named(name), func(e indexEntry) bool { return e.holdsContent(seen) })
}

func (f *field) holdsContent(seen map[*field]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	return f.role == Content || slices.ContainsFunc(f.children(), func(c *field) bool { return c.holdsContent(seen) })
}

// IsToken reports whether the name is declared, and never for free text: its strings are structure, identifiers,
// times or padding.
func (d *Declaration) IsToken(name string) bool {
	isText := func(e indexEntry) bool {
		mayBeProse := e.role == Other && e.kinds.has(payload.String) && !e.varies
		return e.role == Content || mayBeProse
	}
	return d.Declares(name) && !slices.ContainsFunc(d.named(name), isText)
}
