package gemini

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

// readSchema returns the JSON Schema of a function's "parameters" or of the "response". A request
// gives it either as JSON Schema or as a Schema message, which is Google's subset of OpenAPI.
func readSchema(holder payload.Value, subject string) payload.JSON {
	if schema := request.Object(shape.Get(holder, subject+"JsonSchema")); schema != nil {
		return schema
	}
	message := holder.Get(subject).Or(shape.Get(holder, subject+"Schema"))
	if message.Kind() != payload.Object {
		return nil
	}
	return toJSONSchema(message, 0)
}

// maxSchemaDepth bounds the work of converting a schema, which copies each level into the one above.
const maxSchemaDepth = 64

// toJSONSchema converts a Schema message. It keeps nullable, which the validator knows.
func toJSONSchema(message payload.Value, depth int) payload.JSON {
	if message.Kind() != payload.Object || depth > maxSchemaDepth {
		return message.Raw()
	}
	schema := new(payload.Members)
	typeName := strings.ToLower(enumName(message.Get("type").Or(message.Get("type_")),
		"TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"))
	if typeName != "type_unspecified" {
		request.SetIfAny(schema, "type", typeName)
	}

	for _, keyword := range [...]string{"description", "nullable", "required", "pattern"} {
		schema.Set(keyword, shape.Get(message, keyword).Raw())
	}
	for _, keyword := range [...]string{
		"minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties",
	} {
		schema.Set(keyword, unquoteScalar(shape.Get(message, keyword))) // protobuf writes an int64 in quotes
	}
	for value := range message.Get("enum").Children() {
		if typeName == "integer" || typeName == "number" || typeName == "boolean" {
			schema.Add("enum", unquoteScalar(value)) // an enum holds only strings, whatever its type
		} else {
			schema.Add("enum", value.Raw())
		}
	}

	for _, keyword := range [...]string{"items", "additionalProperties"} {
		schema.Set(keyword, toJSONSchema(shape.Get(message, keyword), depth+1))
	}
	for alternative := range shape.Get(message, "anyOf").Children() {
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

// jsonSchemaOnly lists keywords of JSON Schema that the Schema message lacks, by its type in @google/genai 2.32.0.
// Protobuf's JSON refuses a name that it does not know.
var jsonSchemaOnly = []string{
	"$schema", "$id", "$comment", "const", "examples", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"patternProperties", "propertyNames", "uniqueItems", "additionalProperties", "$ref", "$defs", "definitions",
}

// checkSchema finds what the API refuses in a Schema message.
// Sources: zed-industries/zed#44875, argonne-lcf/ChemGraph#84 and iBUHub/AIStudioToAPI#154.
func checkSchema(flaws *request.Flaws, message payload.Value, path string, depth int) {
	if message.Kind() != payload.Object || depth > maxSchemaDepth {
		return
	}
	for keyword := range message.Children() {
		isTypeList := keyword.Name() == "type" && keyword.Kind() == payload.Array
		if isTypeList || slices.Contains(jsonSchemaOnly, keyword.Name()) {
			flaws.Add(request.SchemaRefused, request.Tolerated, path+"."+keyword.Name(), "is not in Google's subset "+
				"of OpenAPI; send the schema as parametersJsonSchema or responseJsonSchema")
		}
	}
	if strings.EqualFold(message.Get("type").Str(), "array") && !message.Get("items").NonNull() {
		flaws.Add(request.SchemaRefused, request.Tolerated, path, "is an array with no items")
	}
	for _, name := range request.UnknownRequired(message) {
		flaws.Add(request.SchemaRefused, request.Tolerated, path,
			"requires %s, which is not among its properties", excerpt.Quote(name))
	}
	for property := range message.Get("properties").Children() {
		checkSchema(flaws, property, path+".properties."+property.Name(), depth+1)
	}
	for alternativePath, alternative := range request.Elements(shape.Get(message, "anyOf"), path+".anyOf") {
		checkSchema(flaws, alternative, alternativePath, depth+1)
	}
	checkSchema(flaws, message.Get("items"), path+".items", depth+1)
}
