package dialect

import (
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// Owners says which dialect of a model a field or a type belongs to. It implements assemble.FieldOwners.
type Owners struct{}

// mayOwn is asked of every field that a vendor adds, so it is one map, made without parsing any declaration.
var mayOwn = sync.OnceValue(func() map[string][]*assemble.Dialect {
	byName := map[string][]*assemble.Dialect{}
	for _, d := range all {
		for _, name := range d.Fields.FlaggedDistinctive() {
			byName[name] = append(byName[name], d)
		}
	}
	return byName
})

// OfField returns the first dialect that declares a name as distinctive, or "".
func (Owners) OfField(name []byte) stream.Dialect {
	for _, d := range mayOwn()[string(name)] {
		if !d.Application && d.Fields.Distinguishes(string(name)) {
			return d.Name
		}
	}
	return ""
}

// OfType returns the first dialect that has a variant of the given type, or "".
func (Owners) OfType(value string) stream.Dialect {
	for _, d := range all {
		if !d.Application && d.Fields.HasVariant(value) {
			return d.Name
		}
	}
	return ""
}
