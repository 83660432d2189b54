package diff

import (
	"hash/maphash"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A layout is the fields of a payload, without their values. Most events of a stream, and most streams of a log,
// share a few layouts, so each is worked out once.
type layout struct {
	phase  stream.DeltaKind
	fields []jsonField
}

// A jsonField is the path of a JSON field, such as choices[].delta.role.
type jsonField struct {
	path   string
	isNull bool
}

// These limits keep a stream whose fields have ever new names from taking memory without end.
const (
	maxFieldDepth = 5
	maxFields     = 2000
	maxLayouts    = 2000
)

// A layoutCache holds layouts by their hash.
type layoutCache map[uint64]*layout

func (cache layoutCache) layoutOf(d *assemble.Dialect, v payload.Value, phase stream.DeltaKind, hash uint64) *layout {
	if cache[hash] == nil {
		if len(cache) == maxLayouts {
			clear(cache)
		}
		cache[hash] = &layout{phase: phase}
		var root shape.Cursor
		if d != nil {
			root = d.Fields.Root().Of(v)
		}
		cache[hash].addFields(v, root, "", 0)
	}
	return cache[hash]
}

func (l *layout) addFields(v payload.Value, at shape.Cursor, path string, depth int) {
	for child := range v.Children() {
		if len(l.fields) == maxFields {
			return
		}
		childPath := path + "[]"
		if v.Kind() == payload.Object {
			childPath = strings.TrimPrefix(path+"."+child.Name(), ".")
			l.fields = append(l.fields, jsonField{path: childPath, isNull: child.Kind() == payload.Null})
		}
		place := at.Child(v, child)
		if depth < maxFieldDepth && !holdsCallersData(child, place) {
			l.addFields(child, place, childPath, depth+1)
		}
	}
}

// holdsCallersData reports whether the fields inside a value depend on a tool or a request, and not on the server.
// A whole response inside an event repeats much of its request.
func holdsCallersData(v payload.Value, at shape.Cursor) bool {
	if d := dialect.Of(v); d != nil && d.Place(v) == assemble.Alone {
		return true
	}
	return at.Role(v.Kind()) == shape.Content
}

var layoutSeed = maphash.MakeSeed()

// hashLayout hashes the names, kinds and emptiness of a payload's fields.
// It looks a little deeper than a layout does, as far as the fields of a tool call.
func hashLayout(v payload.Value, hash uint64, depth int) uint64 {
	const prime = 1099511628211
	for child := range v.Children() {
		hash = (hash ^ maphash.Bytes(layoutSeed, child.Key()) ^ uint64(child.Kind())) * prime
		if child.NonEmpty() {
			hash = ^hash
		}
		if child.Kind() >= payload.Array && depth < maxFieldDepth+2 {
			hash = hashLayout(child, hash, depth+1)
		}
	}
	return hash * prime // marks the end of the container
}
