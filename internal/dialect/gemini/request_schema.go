package gemini

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// readSchema returns the JSON Schema of a function's "parameters" or of the "response". A request
// gives it either as JSON Schema or as a Schema message, which is Google's subset of OpenAPI.
func readSchema(holder payload.Value, subject string) payload.JSON {
	if schema := request.Object(requestField(holder, subject+"JsonSchema")); schema != nil {
		return schema
	}
	message := holder.Get(subject).Or(requestField(holder, subject+"Schema"))
	if message.Kind() != payload.Object {
		return nil
	}
	return toJSONSchema(message, 0)
}

// deepestSchema bounds the work of converting a schema, which copies each level into the one above.
const deepestSchema = 64

// toJSONSchema converts a Schema message. It keeps nullable, which the validator knows.
func toJSONSchema(message payload.Value, depth int) payload.JSON {
	if message.Kind() != payload.Object || depth > deepestSchema {
		return message.Raw()
	}
	schema := new(payload.Members)
	typeName := strings.ToLower(enumName(message.Get("type").Or(message.Get("type_")),
		"TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"))
	if typeName != "type_unspecified" {
		request.SetIfAny(schema, "type", typeName)
	}

	for _, keyword := range [...]string{"description", "nullable", "required", "pattern"} {
		schema.Set(keyword, requestField(message, keyword).Raw())
	}
	for _, keyword := range [...]string{
		"minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties",
	} {
		schema.Set(keyword, unquoteScalar(requestField(message, keyword))) // protobuf writes an int64 in quotes
	}
	for value := range message.Get("enum").Children() {
		if typeName == "integer" || typeName == "number" || typeName == "boolean" {
			schema.Add("enum", unquoteScalar(value)) // an enum holds only strings, whatever its type
		} else {
			schema.Add("enum", value.Raw())
		}
	}

	for _, keyword := range [...]string{"items", "additionalProperties"} {
		schema.Set(keyword, toJSONSchema(requestField(message, keyword), depth+1))
	}
	for alternative := range requestField(message, "anyOf").Children() {
		schema.Add("anyOf", toJSONSchema(alternative, depth+1))
	}
	request.SetObject(schema, "properties", toJSONSchemas(message.Get("properties"), depth+1))

	// Vertex writes ref and defs with no dollar sign.
	request.SetObject(schema, "$defs", toJSONSchemas(message.Get("defs").Or(message.Get("$defs")), depth+1))
	reference := message.Get("ref").Or(message.Get("$ref")).Str()
	request.SetIfAny(schema, "$ref", strings.Replace(reference, "#/defs/", "#/$defs/", 1))
	return schema.JSON()
}

func toJSONSchemas(byName payload.Value, depth int) *payload.Members {
	schemas := new(payload.Members)
	for message := range byName.Children() {
		schemas.Set(message.Name(), toJSONSchema(message, depth))
	}
	return schemas
}

// unquoteScalar returns a number or boolean without its quotes, and any other value as it is.
func unquoteScalar(v payload.Value) payload.JSON {
	inner := payload.JSON(v.Bytes()).Value()
	if inner.Kind() == payload.Number || inner.Kind() == payload.Bool {
		return inner.Raw()
	}
	return v.Raw()
}
