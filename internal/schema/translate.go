package schema

import (
	"encoding/json"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// referenceHook is the name of a format that marks each target of a $ref. The validator has no
// other hook that can stop it before it goes deeper.
const referenceHook = "reference-hook"

// An object is a JSON object as the validator takes it.
type object = map[string]any

// A translator rewrites a schema as draft 2020-12, with only the keywords that can be used.
type translator struct {
	root        payload.Value
	anchors     map[string]payload.Value // by the $ref that names each; made when first needed
	definitions object                   // the targets of references, by their offset in root
	skipped     []string
	subschemas  int
	// validates says that the schema itself is being checked, so that the parts which constrain no value count too.
	validates bool

	// losses counts the places where the result may take a value that the schema does not.
	losses int
	// referencesLose says that a $ref is such a place, as its target may hold a skipped keyword.
	referencesLose bool
}

func translate(root payload.Value) (document object, skipped []string, subschemas int) {
	t := &translator{root: root, definitions: object{}}
	schema := t.schema(root)
	if len(t.skipped) > 0 && len(t.definitions) > 0 {
		t = &translator{root: root, definitions: object{}, referencesLose: true}
		schema = t.schema(root)
	}
	return object{"allOf": []any{schema}, "$defs": t.definitions}, t.skipped, t.subschemas
}

func (t *translator) skip(keyword payload.Value, reason string) {
	t.losses++
	t.skipped = append(t.skipped, keyword.Path()+" "+reason)
}

func (t *translator) schema(v payload.Value) any {
	t.subschemas++
	if v.Kind() == payload.Bool {
		return v.True()
	}
	if v.Kind() != payload.Object || t.subschemas > maxSubschemas {
		t.skip(v, "is not a schema")
		return true
	}
	out := object{}
	lossesBefore := t.losses
	for keyword := range v.Children() {
		if keyword.NonNull() || keyword.Name() == "const" { // some SDKs write null for each keyword that is not set
			t.keyword(out, keyword, v)
		}
	}
	if t.losses > lossesBefore { // what was skipped may have evaluated something
		delete(out, "unevaluatedProperties")
		delete(out, "unevaluatedItems")
	}
	if v.Get("patternProperties").NonEmpty() && out["patternProperties"] == nil {
		delete(out, "additionalProperties") // it would reject the fields that the patterns allow
	}
	applyExclusiveFlag(out, v, "exclusiveMinimum", "minimum")
	applyExclusiveFlag(out, v, "exclusiveMaximum", "maximum")
	if v.Get("nullable").True() { // OpenAPI's way to allow null
		return object{"anyOf": []any{out, object{"type": "null"}}}
	}
	return out
}

// applyExclusiveFlag reads draft 4, where a boolean makes the plain bound exclusive.
func applyExclusiveFlag(out object, schema payload.Value, flag, bound string) {
	if schema.Get(flag).True() && out[bound] != nil {
		out[flag] = out[bound]
		delete(out, bound)
	}
}

// keyword translates one keyword of a schema into out. Those that constrain nothing are left out.
func (t *translator) keyword(out object, v, schema payload.Value) {
	switch name := v.Name(); name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		t.reference(out, v)
	case "type":
		t.types(out, v)
	case "const":
		out[name] = decode(v)
	case "enum":
		t.keepIf(out, v, v.Kind() == payload.Array, "a list")
	case "required":
		if names, ok := t.names(v); ok {
			out[name] = names
		}
	case "uniqueItems":
		t.keepIf(out, v, v.Kind() == payload.Bool, "true or false")
	case "minimum", "maximum":
		t.keepIf(out, v, v.Kind() == payload.Number, "a number")
	case "exclusiveMinimum", "exclusiveMaximum":
		if v.Kind() != payload.Bool {
			t.keepIf(out, v, v.Kind() == payload.Number, "a number")
		}
	case "multipleOf":
		factor, _ := v.Float()
		t.keepIf(out, v, factor > 0, "a number above 0")
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
		"minContains", "maxContains":
		count, isWhole := v.Int()
		t.keepIf(out, v, isWhole && count >= 0, "a whole number")
	case "pattern":
		t.keepIf(out, v, v.Kind() == payload.String && t.isPattern(v.Str()), "a regular expression")
	case "description":
		if t.validates && v.Kind() != payload.String {
			t.skip(v, "is not a string")
		}
	case "$defs", "definitions":
		if t.validates { // otherwise a $ref leads to those that are used
			t.schemasByName(object{}, v)
		}
	case "properties", "dependentSchemas", "patternProperties":
		t.schemasByName(out, v)
	case "dependencies", "dependentRequired":
		t.dependencies(out, v)
	case "additionalProperties", "propertyNames", "unevaluatedProperties", "unevaluatedItems", "then", "else":
		out[name] = t.schema(v)
	case "items":
		if v.Kind() == payload.Array { // a tuple, before draft 2020-12
			t.list(out, "prefixItems", v)
		} else {
			out[name] = t.schema(v)
		}
	case "additionalItems":
		if schema.Get("items").Kind() == payload.Array {
			out["items"] = t.schema(v)
		}
	case "allOf", "anyOf", "oneOf", "prefixItems":
		t.list(out, name, v)
	case "not", "if", "contains":
		// These would reject good values if their schema took more than it should.
		lossesBefore := t.losses
		translated := t.schema(v)
		if t.losses == lossesBefore {
			out[name] = translated
		}
	}
}

func (t *translator) keepIf(out object, v payload.Value, usable bool, wanted string) {
	if !usable {
		t.skip(v, "is not "+wanted)
		return
	}
	out[v.Name()] = decode(v)
}

func (t *translator) isPattern(source string) bool {
	if t.validates { // a server's engine may take a pattern that ours do not
		return true
	}
	_, err := compilePattern(source, nil)
	return err == nil
}

func (t *translator) types(out object, v payload.Value) {
	known := [...]string{"string", "number", "integer", "boolean", "array", "object", "null"}
	given := []payload.Value{v}
	if v.Kind() == payload.Array {
		given = slices.Collect(v.Children())
	}
	var types []any
	for _, each := range given {
		name := strings.ToLower(each.Str())
		if !slices.Contains(known[:], name) {
			t.skip(v, "is "+excerpt.Shorten(v.Raw(), 40)+", which is not a type of JSON Schema")
			return
		}
		if !slices.Contains(types, any(name)) {
			types = append(types, name)
		}
	}
	if len(types) > 0 {
		out["type"] = types
	}
}

// names reads a list of field names, and leaves out repeats.
func (t *translator) names(list payload.Value) (names []any, ok bool) {
	ok = list.Kind() == payload.Array
	seen := map[string]bool{}
	for name := range list.Children() {
		ok = ok && name.Kind() == payload.String
		if !seen[name.Str()] {
			names = append(names, name.Str())
		}
		seen[name.Str()] = true
	}
	if !ok {
		t.skip(list, "is not a list of names")
	}
	return names, ok
}

func (t *translator) list(out object, name string, v payload.Value) {
	if v.Kind() != payload.Array || (t.validates && name != "prefixItems" && !v.NonEmpty()) {
		t.skip(v, "is not a list of schemas")
		return
	}
	lossesBefore := t.losses
	var schemas []any
	for each := range v.Children() {
		schemas = append(schemas, t.schema(each))
	}
	if name == "oneOf" && t.losses > lossesBefore {
		name = "anyOf" // a value may now fit two alternatives that the skipped keyword told apart
	}
	if len(schemas) > 0 {
		out[name] = schemas
	}
}

func (t *translator) schemasByName(out object, v payload.Value) {
	if v.Kind() != payload.Object {
		t.skip(v, "is not an object")
		return
	}
	schemas := object{}
	for each := range v.Children() {
		if v.Name() == "patternProperties" && !t.isPattern(each.Name()) {
			t.skip(each, "is not a regular expression")
			return
		}
		schemas[each.Name()] = t.schema(each)
	}
	out[v.Name()] = schemas
}

// dependencies writes the older keyword, which the validator still knows, and which takes names or a schema.
func (t *translator) dependencies(out object, v payload.Value) {
	byName := object{}
	for each := range v.Children() {
		if each.Kind() != payload.Array {
			byName[each.Name()] = t.schema(each)
		} else if names, ok := t.names(each); ok {
			byName[each.Name()] = names
		}
	}
	out["dependencies"] = byName
}

// reference moves the target of a $ref under $defs, since translating changes the paths within a schema.
func (t *translator) reference(out object, v payload.Value) {
	target := t.resolve(v.Str())
	if v.Kind() != payload.String || !target.Exists() {
		t.skip(v, "is "+excerpt.Shorten(v.Raw(), 80)+", which is not defined in this schema")
		return
	}
	name := strconv.Itoa(target.Offset())
	if t.definitions[name] == nil {
		t.definitions[name] = true // so that a target which refers to itself is translated once
		t.definitions[name] = object{"format": referenceHook, "allOf": []any{t.schema(target)}}
	}
	if t.referencesLose {
		t.losses++
	}
	out["$ref"] = "#/$defs/" + name
}

func (t *translator) resolve(reference string) payload.Value {
	base, fragment, _ := strings.Cut(reference, "#")
	if fragment != "" && fragment[0] != '/' {
		return t.anchor("#" + fragment)
	}
	target := t.root
	if base != "" {
		target = t.anchor(base)
	}
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, step := range strings.Split(fragment, "/")[1:] {
		target = child(target, unescape.Replace(step))
	}
	return target
}

func (t *translator) anchor(name string) payload.Value {
	if t.anchors == nil {
		t.anchors = map[string]payload.Value{}
		t.findAnchors(t.root)
	}
	return t.anchors[name]
}

func (t *translator) findAnchors(v payload.Value) {
	for field := range v.Children() {
		switch name := field.Name(); {
		case field.Kind() != payload.String:
			t.findAnchors(field)
		case name == "$id", name == "id":
			t.anchors[strings.TrimSuffix(field.Str(), "#")] = v
		case name == "$anchor", name == "$dynamicAnchor":
			t.anchors["#"+field.Str()] = v
		}
	}
}

// child returns a field by its name, or an element by its index in decimal.
func child(container payload.Value, step string) payload.Value {
	index := 0
	for each := range container.Children() {
		name := each.Name()
		if container.Kind() == payload.Array {
			name = strconv.Itoa(index)
		}
		if name == step {
			return each
		}
		index++
	}
	return payload.Value{}
}

// decode returns a value as the validator takes it.
func decode(v payload.Value) any {
	switch v.Kind() {
	case payload.Object:
		fields := object{}
		for field := range v.Children() {
			fields[field.Name()] = decode(field)
		}
		return fields
	case payload.Array:
		elements := []any{}
		for element := range v.Children() {
			elements = append(elements, decode(element))
		}
		return elements
	case payload.String:
		return v.Str()
	case payload.Number:
		return decodeNumber(string(v.Raw()))
	case payload.Bool:
		return v.True()
	default:
		return nil
	}
}

// decodeNumber keeps a number's digits, so that 19.99 is a multiple of 0.01. One with a vast
// exponent or length is rounded, as exact arithmetic on it would not end.
func decodeNumber(text string) json.Number {
	const maxNumberLength, maxExponentLength = 100, len("+308")
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) <= maxNumberLength && len(exponent) <= maxExponentLength {
		return json.Number(text)
	}
	rounded, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
	rounded = max(-math.MaxFloat64, min(rounded, math.MaxFloat64))
	return json.Number(strconv.FormatFloat(rounded, 'g', -1, 64))
}
