package schema

import (
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// Example returns a small value for a schema, with the given text in each unconstrained string. It follows only
// the common keywords, so the value may not fit.
func Example(schema payload.JSON, text string) payload.JSON {
	const maxValues = 200 // a schema may refer to itself
	e := exampleWriter{root: schema.Value(), text: text, valuesLeft: maxValues}
	return e.write(e.root)
}

type exampleWriter struct {
	root       payload.Value
	text       string
	valuesLeft int
}

func (e *exampleWriter) write(s payload.Value) payload.JSON {
	e.valuesLeft--
	fixed := s.Get("const").Or(s.Get("enum").First())
	alternative := s.Get("anyOf").Or(s.Get("oneOf")).Or(s.Get("allOf")).First()
	kind := s.Get("type").First().Or(s.Get("type"))
	switch {
	case e.valuesLeft < 0, kind.Is("null"):
		return payload.JSON("null")
	case fixed.Exists():
		return fixed.Copy().Canonical()
	case s.Get("$ref").Exists():
		return e.write(e.resolve(s.Get("$ref").Str()))
	case kind.Is("object"), s.Get("properties").Exists(), s.Offset() == e.root.Offset() && !kind.Exists():
		return e.writeObject(s)
	case alternative.Exists():
		return e.write(alternative)
	case kind.Is("array"):
		return e.writeArray(s)
	case kind.Is("boolean"):
		return request.Bool(false)
	case kind.Is("integer"), kind.Is("number"):
		return exampleNumber(s)
	default:
		return e.writeString(s)
	}
}

func (e *exampleWriter) resolve(reference string) payload.Value {
	found := e.root
	for _, name := range strings.Split(reference, "/")[1:] {
		found = found.Get(name)
	}
	return found
}

// writeObject gives the required properties. If a schema has no such list, its tool often needs them all.
func (e *exampleWriter) writeObject(s payload.Value) payload.JSON {
	required := s.Get("required")
	object := new(payload.Members)
	for property := range s.Get("properties").Children() {
		if !required.Exists() || slices.Contains(request.Strings(required), property.Name()) {
			object.Set(property.Name(), e.write(property))
		}
	}
	return object.JSON()
}

func (e *exampleWriter) writeArray(s payload.Value) payload.JSON {
	count, _ := s.Get("minItems").Int()
	var items []payload.JSON
	for len(items) < max(count, 1) && e.valuesLeft > 0 {
		items = append(items, e.write(s.Get("items")))
	}
	return payload.List(items...)
}

func exampleNumber(s payload.Value) payload.JSON {
	number := 1.0
	lowest, hasLowest := s.Get("minimum").Float()
	if hasLowest {
		number = max(number, lowest)
	}
	below, hasBelow := s.Get("exclusiveMinimum").Float()
	if hasBelow {
		number = max(number, math.Floor(below)+1)
	}
	highest, hasHighest := s.Get("maximum").Float()
	if hasHighest {
		number = min(number, highest)
	}
	return request.Float(&number)
}

func (e *exampleWriter) writeString(s payload.Value) payload.JSON {
	formatted := map[string]string{
		"date":      "2001-02-03",
		"date-time": "2001-02-03T04:05:06Z",
		"email":     "nobody@example.invalid",
		"uri":       "http://example.invalid/",
		"uuid":      "00000000-0000-4000-8000-000000000000",
	}[s.Get("format").Str()]
	suggested := s.Get("examples").First().Or(s.Get("default"))
	maxLength, hasMaxLength := s.Get("maxLength").Int()
	runes := []rune(e.text)
	switch {
	case formatted != "":
		return payload.Quote(formatted)
	case s.Get("pattern").Exists() && suggested.NonNull():
		return suggested.Copy().Canonical()
	case hasMaxLength && 0 <= maxLength && maxLength < len(runes):
		return payload.Quote(string(runes[:maxLength]))
	default:
		return payload.Quote(e.text)
	}
}

// Pinned returns a schema that only the given object fits. Each value is an enum of one value,
// so a server that enforces schemas gets exact arguments from even the weakest model.
func Pinned(object payload.JSON) payload.JSON {
	typeNames := map[payload.Kind]string{payload.String: "string", payload.Number: "integer", payload.Bool: "boolean"}
	properties := new(payload.Members)
	var required []payload.JSON
	for value := range object.Value().Children() {
		property := new(payload.Members).SetText("type", typeNames[value.Kind()])
		property.Set("enum", payload.List(value.Copy()))
		properties.Set(value.Name(), property.JSON())
		required = append(required, payload.Quote(value.Name()))
	}
	schema := new(payload.Members).SetText("type", "object")
	schema.Set("properties", properties.JSON())
	schema.Set("required", payload.List(required...))
	schema.Set("additionalProperties", payload.JSON("false"))
	return schema.JSON()
}
