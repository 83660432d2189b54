package dialect

import (
	"slices"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
)

// Owners says which dialect of a model a field or a type belongs to. It implements assemble.FieldOwners.
type Owners struct{}

// fieldOwners is asked of every field that a vendor adds, so it is one map.
var fieldOwners = sync.OnceValue(func() map[string]stream.Dialect {
	owners := map[string]stream.Dialect{}
	for _, d := range slices.Backward(all[:]) {
		if d.Application {
			continue
		}
		for _, name := range d.Fields.DistinctiveNames() {
			owners[name] = d.Name
		}
	}
	return owners
})

// OfField returns the first dialect that declares a name as distinctive, or "".
func (Owners) OfField(name []byte) stream.Dialect { return fieldOwners()[string(name)] }

// OfType returns the first dialect that has a variant of the given type, or "".
func (Owners) OfType(value string) stream.Dialect {
	for _, d := range all {
		if !d.Application && d.Fields.HasVariant(value) {
			return d.Name
		}
	}
	return ""
}
