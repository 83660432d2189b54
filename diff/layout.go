package diff

import (
	"hash/maphash"
	"strings"

	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A layout is the fields of a payload, without their values. Most events of a stream share a few layouts, so only the
// first chunk with each is looked at.

// These limits keep a stream whose fields have ever new names from taking memory without end.
const (
	maxFieldDepth = 5
	maxFields     = 2000
	maxLayouts    = 2000
)

// visitFields visits the fields in a value that depend on the server, each with a path such as choices[].delta.role.
func visitFields(v payload.Value, at shape.Cursor, path string, depth int, visit func(string, payload.Value)) {
	for child := range v.Children() {
		childPath := path + "[]"
		if v.Kind() == payload.Object {
			childPath = strings.TrimPrefix(path+"."+child.Name(), ".")
			visit(childPath, child)
		}
		if child.Kind() < payload.Array || depth == maxFieldDepth {
			continue
		}
		if place := at.Child(v, child); !holdsCallersData(child, place) {
			visitFields(child, place, childPath, depth+1, visit)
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
// It looks a little deeper than [visitFields] does, as far as the fields of a tool call.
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
