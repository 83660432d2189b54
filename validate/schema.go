package validate

import (
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ssescope/ssescope/internal/payload"
)

// mostSchemas bounds the cache on a log whose every request has other tools.
const mostSchemas = 256

type schemaCache struct {
	sync.Mutex
	compiled map[string]*jsonschema.Resolved
}

// Gemini writes types in capitals.
var capitalType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"type": ?"[A-Z]+"`) })

// compile has no loader, so a schema never makes us read a file or URL.
func (c *schemaCache) compile(v payload.Value) (*jsonschema.Resolved, error) {
	c.Lock()
	defer c.Unlock()
	if compiled := c.compiled[string(v.Raw())]; compiled != nil {
		return compiled, nil
	}
	if err := checkReferences(v, v, map[int]bool{}); err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(capitalType().ReplaceAllStringFunc(string(v.Raw()), strings.ToLower)), &schema); err != nil {
		return nil, err
	}
	if !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = "" // providers take the keywords at face value, whatever draft is named
	}
	compiled, err := schema.Resolve(nil)
	if err != nil {
		return nil, err
	}
	if c.compiled == nil || len(c.compiled) == mostSchemas {
		c.compiled = map[string]*jsonschema.Resolved{}
	}
	c.compiled[string(v.Raw())] = compiled
	return compiled, nil
}

// checkReferences refuses a schema that refers to itself for the same value, on which the validator would never return.
func checkReferences(root, v payload.Value, finished map[int]bool) error {
	if err := followInPlace(root, v, finished); err != nil {
		return err
	}
	for child := range v.Children() {
		if err := checkReferences(root, child, finished); err != nil {
			return err
		}
	}
	return nil
}

func followInPlace(root, v payload.Value, finished map[int]bool) error {
	if done, seen := finished[v.Offset()]; v.Kind() != payload.Object || done {
		return nil
	} else if seen {
		return errors.New("a $ref leads back to itself")
	}
	finished[v.Offset()] = false
	var next []payload.Value
	for m := range v.Children() {
		switch m.Name() {
		case "$ref", "$dynamicRef":
			if target := pointer(root, m.Str()); target.Exists() {
				next = append(next, target)
			} else if m.Kind() == payload.String {
				return errors.New("the $ref " + strconv.Quote(m.Str()) + " is not a pointer into the schema itself")
			}
		case "not", "if", "then", "else":
			next = append(next, m)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			for child := range m.Children() {
				next = append(next, child)
			}
		}
	}
	for _, schema := range next {
		if err := followInPlace(root, schema, finished); err != nil {
			return err
		}
	}
	finished[v.Offset()] = true
	return nil
}

func pointer(v payload.Value, reference string) payload.Value {
	reference, _ = url.PathUnescape(reference)
	steps := strings.Split(reference, "/")
	if steps[0] != "#" {
		return payload.Value{}
	}
	for _, step := range steps[1:] {
		step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		var found payload.Value
		i := 0
		for child := range v.Children() {
			if child.Name() == step && v.Kind() == payload.Object || strconv.Itoa(i) == step && v.Kind() == payload.Array {
				found = child
			}
			i++
		}
		v = found
	}
	return v
}

// misfitOf says where and why an instance does not fit, or returns "".
func misfitOf(schema *jsonschema.Resolved, instance payload.JSON) string {
	var value any // as the validator takes it
	err := json.Unmarshal(instance, &value)
	if err == nil {
		err = schema.Validate(value)
	}
	if err == nil {
		return ""
	}
	// The error names every schema on the way down; the last is the one that matters.
	text := err.Error()
	text = strings.TrimPrefix(text[max(0, strings.LastIndex(text, "validating ")):], "validating ")
	return strings.NewReplacer("root: ", "", "/properties/", ".", "\n", " ").Replace(strings.TrimPrefix(text, "/properties/"))
}
