package schema

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// Invalid says where a schema is not JSON Schema, or refers to something that it does not hold. It is "" if nowhere.
func Invalid(root payload.Value) string {
	t := &translator{root: root, definitions: object{}, validates: true}
	t.schema(root)
	if t.subschemas > maxSubschemas {
		return ""
	}
	slices.Sort(t.skipped)
	return firstOf(slices.Compact(t.skipped)) // a definition is visited both in its place and by its $ref
}

func firstOf(problems []string) string {
	if len(problems) < 2 {
		return strings.Join(problems, "")
	}
	return fmt.Sprintf("%s (and %d more)", problems[0], len(problems)-1)
}

// A Report says how a schema stands to a provider's limits.
type Report struct {
	// Refused says where the schema is outside the limits. It is "" if nowhere.
	Refused string
	// Optional and Unions count the properties that are not required, and those with several types.
	Optional, Unions int
}

// CheckLimits holds a schema against a provider's limits, but for those that count over a whole request.
func CheckLimits(root payload.Value, limits *provider.SchemaLimits) Report {
	c := limitCheck{limits: limits}
	c.checkRoot(root)
	c.check(root, "", 0)
	c.checkTotal(c.depth, limits.MaxDepth, "levels of nesting")
	c.checkTotal(c.properties, limits.MaxProperties, "properties")
	c.checkTotal(c.enumValues, limits.MaxEnumValues, "enum values")
	if limits.NoRecursion && isRecursive(root) {
		c.refuse("", "refers to itself")
	}
	c.Refused = firstOf(c.problems)
	return c.Report
}

type limitCheck struct {
	Report
	limits                        *provider.SchemaLimits
	problems                      []string
	depth, properties, enumValues int
}

func (c *limitCheck) refuse(path, complaint string) {
	if path == "" {
		path = "the root"
	}
	c.problems = append(c.problems, excerpt.Shorten(strings.TrimPrefix(path, "."), 200)+" "+complaint)
}

func (c *limitCheck) checkTotal(count, limit int, what string) {
	if limit > 0 && count > limit {
		c.refuse("it", fmt.Sprintf("has %d %s, and may have %d", count, what, limit))
	}
}

func (c *limitCheck) checkRoot(root payload.Value) {
	rootType := root.Get("type")
	if !rootType.Is("object") && (rootType.Exists() || c.limits.RootNeedsType) {
		c.refuse("", `needs "type": "object"`)
	}
	for _, keyword := range c.limits.NotAtRoot {
		if root.Get(keyword).Exists() {
			c.refuse("", "has "+keyword+", which may only stand further down")
		}
	}
}

// check visits a subschema, and those below it. The depth counts the objects around it.
func (c *limitCheck) check(schema payload.Value, path string, depth int) {
	if schema.Kind() == payload.Bool && c.limits.NoBooleans {
		c.refuse(path, "is "+string(schema.Raw())+", and must be an object")
	}
	if schema.Kind() != payload.Object {
		return
	}
	for keyword := range schema.Children() {
		complaint := c.keywordComplaint(keyword, schema)
		if complaint != "" {
			c.refuse(path, complaint)
		}
	}
	saysType := slices.ContainsFunc([]string{"type", "anyOf", "$ref", "enum", "const"}, func(keyword string) bool {
		return schema.Get(keyword).Exists()
	})
	if c.limits.NeedsType && !saysType {
		c.refuse(path, "has no type")
	}
	if c.limits.NeedsItems && hasType(schema, "array") && !schema.Get("items").Exists() {
		c.refuse(path, "is an array with no items")
	}
	if hasType(schema, "object") {
		depth++
		c.depth = max(c.depth, depth)
		c.checkObject(schema, path)
	}
	for step, subschema := range subschemas(schema) {
		c.check(subschema, path+step, depth)
	}
}

func (c *limitCheck) keywordComplaint(keyword, schema payload.Value) string {
	name := keyword.Name()
	switch {
	case slices.Contains(c.limits.Unsupported, name):
		return "has " + name + ", which is not supported"
	case slices.Contains(c.limits.NotBesideType, name) && schema.Get("type").Exists():
		return "has a type beside " + name + "; give the type in the schema that " + name + " leads to"
	}
	switch name {
	case "type", "properties", "required":
		if !keyword.NonNull() {
			return "has null as its " + name
		}
		if name == "type" && keyword.Str() != strings.ToLower(keyword.Str()) {
			return "has the type " + excerpt.Quote(keyword.Bytes()) + ", which must be in lower case"
		}
	case "$ref":
		if c.limits.RefAlone && schema.Len() > 1 {
			return "has other keywords beside $ref"
		}
		if !keyword.Is("#") && !strings.HasPrefix(keyword.Str(), c.limits.RefPrefix) {
			return "has the $ref " + excerpt.Quote(keyword.Bytes()) + ", which must begin with " + c.limits.RefPrefix
		}
	case "exclusiveMinimum", "exclusiveMaximum":
		if keyword.Kind() == payload.Bool {
			return "has a boolean as its " + name + ", as draft 4 writes it; give the bound there instead"
		}
	case "items":
		if c.limits.NoTuples && keyword.Kind() == payload.Array {
			return "has a list as its items; use prefixItems"
		}
	case "format":
		if c.limits.Formats != nil && !slices.ContainsFunc(c.limits.Formats, keyword.Is) {
			return "has the format " + excerpt.Quote(keyword.Bytes()) + ", which is not supported"
		}
	case "minItems":
		count, _ := keyword.Int()
		if c.limits.MaxMinItems > 0 && count > c.limits.MaxMinItems {
			return fmt.Sprintf("has minItems %d, which may be at most %d", count, c.limits.MaxMinItems)
		}
	case "enum":
		c.enumValues += keyword.Len()
		for value := range keyword.Children() {
			if c.limits.NoEnumNewline && strings.Contains(value.Str(), "\n") {
				return "has a line break in the enum value " + excerpt.Quote(value.Bytes())
			}
		}
	}
	return ""
}

func (c *limitCheck) checkObject(schema payload.Value, path string) {
	additional := schema.Get("additionalProperties")
	isClosed := additional.Kind() == payload.Bool && !additional.True()
	if c.limits.Closed && !isClosed {
		c.refuse(path, `needs "additionalProperties": false`)
	}
	required := map[string]bool{}
	for name := range schema.Get("required").Children() {
		required[name.Str()] = true
	}
	if c.limits.KnownRequired {
		for _, name := range request.UnknownRequired(schema) {
			c.refuse(path, "requires "+excerpt.Quote(name)+", which is not among its properties")
		}
	}
	for property := range schema.Get("properties").Children() {
		c.properties++
		if property.Get("anyOf").Exists() || property.Get("type").Kind() == payload.Array {
			c.Unions++
		}
		if required[property.Name()] {
			continue
		}
		c.Optional++
		if c.limits.AllRequired {
			c.refuse(path, "must list "+excerpt.Quote(property.Name())+" in required; to make it optional, allow null")
		}
	}
}

func hasType(schema payload.Value, name string) bool {
	return slices.Contains(request.Strings(schema.Get("type")), name)
}

// subschemas yields the schemas directly below one, each with the step of a path that leads to it.
func subschemas(schema payload.Value) iter.Seq2[string, payload.Value] {
	return func(yield func(string, payload.Value) bool) {
		for keyword := range schema.Children() {
			name := keyword.Name()
			holdsOne := keyword.Kind() == payload.Object && (name == "items" || name == "additionalProperties")
			if holdsOne && !yield("."+name, keyword) {
				return
			}
			holdsSeveral := slices.Contains(
				[]string{"properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems"}, name)
			if !holdsSeveral {
				continue
			}
			for i, each := range slices.Collect(keyword.Children()) {
				step := "." + each.Name()
				if keyword.Kind() == payload.Array {
					step = "[" + strconv.Itoa(i) + "]"
				}
				if !yield("."+name+step, each) {
					return
				}
			}
		}
	}
}

// isRecursive reports whether a chain of references leads back to a schema that it began in.
func isRecursive(root payload.Value) bool {
	references := translator{root: root}
	isOpen := map[int]bool{} // by offset; false once a schema is known to lead to no cycle
	var visit func(schema payload.Value) bool
	visit = func(schema payload.Value) bool {
		open, isSeen := isOpen[schema.Offset()]
		if isSeen || !schema.Exists() {
			return open && schema.Exists()
		}
		isOpen[schema.Offset()] = true
		reference := schema.Get("$ref")
		if reference.Kind() == payload.String && visit(references.resolve(reference.Str())) {
			return true
		}
		for _, subschema := range subschemas(schema) {
			if visit(subschema) {
				return true
			}
		}
		isOpen[schema.Offset()] = false
		return false
	}
	return visit(root)
}
