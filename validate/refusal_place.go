package validate

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// The ways in which an error names a place in the request.
var placePatterns = sync.OnceValue(func() (patterns struct{ path, step, index, tool, inSchema *regexp.Regexp }) {
	// A path has an index somewhere: messages.3.content.0, tools[1].function, or pydantic's ('body', 'messages', 2).
	patterns.path = regexp.MustCompile(`[A-Za-z_][\w.]*?(\.?\[\d+\]|\.\d+\b|["'], ?\d+)(\.?\[[\w$-]+\]|\.[\w$-]+|` +
		`, ?(\d+|["'][\w$-]+["']))*`)
	patterns.step = regexp.MustCompile(`[\w$-]+`)
	patterns.index = regexp.MustCompile(`(?i)message(?: at)? (?:index|position) (\d+)|at index (\d+)`)
	patterns.tool = regexp.MustCompile(`(?:function|tool) ['"]([\w.-]+)['"]`)
	patterns.inSchema = regexp.MustCompile(`(?:In context=\(|At path ')([\w$'., -]*)`)
	return patterns
})

// maxPlaceText bounds the search of an error for a place.
const maxPlaceText = 2 << 10

// namedPlace says what stands in the request at the place that the server's error names, or returns "".
func (r *review) namedPlace() string {
	if r.sent == nil {
		return ""
	}
	body := payload.JSON(r.Exchange.RequestBody).Value()
	value, rest := r.findPlace(body)
	path := pathOf(body, value)
	if path == "" {
		return ""
	}
	text := "the error names " + path
	if holder := holderOf(r.sent, path); holder != "" {
		text += ", " + holder
	}
	const maxShown = 200
	shown := jsontext.Value(value.Copy())
	_ = shown.Compact(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // it has been parsed
	text += ", which is " + excerpt.Shorten(shown, maxShown)
	if rest != "" {
		text += " and has no " + rest
	}
	if r.Error.Upstream != "" {
		text += "; the gateway may have numbered it otherwise for " + r.Error.Upstream
	}
	return text
}

// findPlace returns the deepest place that the error names, or else the body. The rest is a last step that it lacks.
func (r *review) findPlace(body payload.Value) (deepest payload.Value, rest string) {
	patterns := placePatterns()
	message := r.Error.Message[:min(len(r.Error.Message), maxPlaceText)]
	deepest = body
	try := func(from payload.Value, path string) {
		value, lacked := followPath(from, patterns.step.FindAllString(path, -1))
		isInside := value.Offset() > deepest.Offset() && value.Offset() < deepest.Offset()+len(deepest.Raw())
		if value.Exists() && isInside {
			deepest = value
			rest = lacked
		}
	}

	try(body, r.Error.Param)
	for _, path := range patterns.path.FindAllString(message, -1) {
		try(body, path)
	}
	if match := patterns.index.FindStringSubmatch(message); match != nil && len(r.sent.Messages) > 0 {
		list, _, _ := strings.Cut(r.sent.Messages[len(r.sent.Messages)-1].Path, "[")
		try(body, list+"."+match[1]+match[2])
	}

	// A place in a schema comes with the tool's name or, from some servers, with nothing to say which tool it is.
	named := patterns.tool.FindStringSubmatch(message)
	inSchema := patterns.inSchema.FindStringSubmatch(message)
	for _, tool := range r.sent.Tools {
		isNamed := named != nil && named[1] == tool.Name
		if isNamed {
			try(body, tool.Path)
		}
		if inSchema == nil || (named != nil && !isNamed) {
			continue
		}
		entry, _ := followPath(body, patterns.step.FindAllString(tool.Path, -1))
		root := findSchema(entry, tool.Schema)
		steps := patterns.step.FindAllString(inSchema[1], -1)
		if value, lacked := followPath(root, steps); lacked == "" && value.Offset() != root.Offset() {
			try(root, inSchema[1])
		}
	}
	return deepest, rest
}

// findSchema returns the value inside a tool's definition that has the text of its schema.
func findSchema(v payload.Value, schema payload.JSON) payload.Value {
	if bytes.Equal(v.Raw(), schema) {
		return v
	}
	for child := range v.Children() {
		if len(child.Raw()) >= len(schema) && bytes.Contains(child.Raw(), schema) {
			return findSchema(child, schema)
		}
	}
	return payload.Value{}
}

// followPath takes the steps from a value. It passes over a name that is not there, since servers put the names of
// their own types among the steps, and returns the last step if that is one. An index must be in its array.
func followPath(v payload.Value, steps []string) (found payload.Value, lacked string) {
	var parent payload.Value
	for _, step := range steps {
		index, err := strconv.Atoi(step)
		isIndex := err == nil
		next := childNamed(v, step)
		if isIndex && v.Kind() == payload.Array && index >= 0 && index < v.Len() {
			next = slices.Collect(v.Children())[index]
		}
		switch {
		case next.Exists():
			parent = v
			v = next
			lacked = ""
		case isIndex && v.Kind() == payload.Array:
			return payload.Value{}, ""
		case isIndex: // a gateway has made a list of it
			return parent, ""
		default:
			lacked = step
		}
	}
	return v, lacked
}

// childNamed finds a field in snake case or in camel case, as Google's errors use the one for the other.
func childNamed(object payload.Value, name string) payload.Value {
	if exact := object.Get(name); exact.Exists() {
		return exact
	}
	joined := strings.ReplaceAll(name, "_", "")
	for child := range object.Children() {
		if strings.EqualFold(child.Name(), joined) {
			return child
		}
	}
	return payload.Value{}
}
