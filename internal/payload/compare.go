package payload

import (
	"bytes"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Change is a place where two documents differ. A side that lacks it is absent.
type Change struct {
	Path string // such as "choices[0].delta.content"
	A, B Value
}

// Changes lists where a and b differ as JSON: order of fields, spacing and
// the spelling of strings and numbers do not count.
func Changes(a, b Value) []Change { return changes(nil, "", a, b) }

// Equal reports whether two texts are the same bytes or the same JSON value.
func Equal(a, b JSON) bool {
	if bytes.Equal(a, b) {
		return true
	}
	va, vb := a.Value(), b.Value()
	return va.Exists() && vb.Exists() && len(Changes(va, vb)) == 0
}

// Canonical returns the text in one spelling, if it is JSON, so that equal values make one map key.
func (j JSON) Canonical() JSON {
	v := jsontext.Value(bytes.Clone(j))
	if err := v.Canonicalize(); err != nil {
		return j
	}
	return JSON(v)
}

func changes(found []Change, path string, a, b Value) []Change {
	switch {
	case bytes.Equal(a.Raw(), b.Raw()):
	case a.Kind() == b.Kind() && a.Kind() >= Array:
		others := map[string]Value{}
		eachStep(b, path, func(step string, child Value) { others[step] = child })
		eachStep(a, path, func(step string, child Value) {
			found = changes(found, step, child, others[step])
			delete(others, step)
		})
		eachStep(b, path, func(step string, child Value) {
			if others[step].Exists() {
				found = append(found, Change{Path: step, B: child})
			}
		})
	case !sameScalar(a, b):
		found = append(found, Change{path, a, b})
	}
	return found
}

// eachStep visits the children of an object or array, each with its path.
func eachStep(container Value, path string, visit func(step string, child Value)) {
	i := 0
	for child := range container.Children() {
		switch {
		case container.Kind() == Array:
			visit(path+"["+strconv.Itoa(i)+"]", child)
		case path == "":
			visit(child.Name(), child)
		default:
			visit(path+"."+child.Name(), child)
		}
		i++
	}
}

func sameScalar(a, b Value) bool {
	if a.Kind() == Number && b.Kind() == Number {
		// A float64 would call two long ids equal.
		x, okX := new(big.Float).SetPrec(256).SetString(string(a.Raw()))
		y, okY := new(big.Float).SetPrec(256).SetString(string(b.Raw()))
		return okX && okY && x.Cmp(y) == 0
	}
	return a.Kind() == String && b.Kind() == String && bytes.Equal(a.Bytes(), b.Bytes())
}
