package request

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// Elements yields each element of an array with its path, given the path of the array.
func Elements(list payload.Value, path string) iter.Seq2[string, payload.Value] {
	return func(yield func(string, payload.Value) bool) {
		if list.Kind() != payload.Array {
			return
		}
		index := 0
		for element := range list.Children() {
			if !yield(path+"["+strconv.Itoa(index)+"]", element) {
				return
			}
			index++
		}
	}
}

// Settings returns the fields of an object, except those with the given names.
func Settings(object payload.Value, except ...string) payload.Members {
	var settings payload.Members
	for field := range object.Children() {
		if !slices.Contains(except, field.Name()) {
			settings.Keep(field)
		}
	}
	return settings
}

// HasAny reports whether an object has a field, other than null, with one of the names.
func HasAny(object payload.Value, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return object.Get(name).NonNull() })
}

// AnyElement reports whether an element of an array passes a test.
func AnyElement(list payload.Value, test func(payload.Value) bool) bool {
	for element := range list.Children() {
		if test(element) {
			return true
		}
	}
	return false
}

// PathEndsIn returns a function for [Format.ServesPath] that takes a path with one of the endings.
func PathEndsIn(endings ...string) func(path string) bool {
	return func(path string) bool {
		path = strings.TrimSuffix(path, "/")
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
	}
}

// Strings reads an array of strings, or one string.
func Strings(v payload.Value) []string {
	if v.Kind() == payload.String {
		return []string{v.Str()}
	}
	var texts []string
	for element := range v.Children() {
		if element.Kind() == payload.String {
			texts = append(texts, element.Str())
		}
	}
	return texts
}

// Count reads a number of tokens or choices. What is absent, negative or too large to be a limit gives 0.
func Count(v payload.Value) int {
	const largest = 1 << 30
	if v.Kind() == payload.String {
		v = payload.JSON(v.Bytes()).Value()
	}
	count, _ := v.Float()
	if count < 0 || count > largest {
		return 0
	}
	return int(count)
}

// Number reads an optional number.
func Number(v payload.Value) *float64 {
	number, ok := v.Float()
	if !ok {
		return nil
	}
	return &number
}

// IsFalse reports whether a value is the literal false.
func IsFalse(v payload.Value) bool { return v.Kind() == payload.Bool && !v.True() }

// Object returns the text of a value if it is an object, and nil if not.
func Object(v payload.Value) payload.JSON {
	if v.Kind() != payload.Object {
		return nil
	}
	return v.Raw()
}

// TextOrJSON returns the text of a string, and the JSON of any other value. Null gives "".
func TextOrJSON(v payload.Value) string {
	if v.Kind() == payload.String || !v.NonNull() {
		return v.Str()
	}
	return string(v.Raw())
}
