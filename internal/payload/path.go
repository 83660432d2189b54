package payload

import (
	"errors"
	"strconv"
	"strings"
)

// A Step leads from a value to one of its children.
type Step struct {
	Name    string // of an object's field
	Index   int    // of an array's element
	IsIndex bool
}

var errPath = errors.New(`a path is names and indexes, such as $.data.parts[0]['the text']`)

// ParsePath reads a JSONPath that names one place, as in RFC 9535. It is more lenient in two ways:
// the leading "$" may be left out, and a name after a dot may hold any character but a dot or a bracket.
func ParsePath(path string) ([]Step, error) {
	rest, rooted := strings.CutPrefix(path, "$")
	if !rooted && !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	var steps []Step
	for rest != "" {
		step, length := nextStep(rest)
		if length == 0 || len(steps) == MaxDepth {
			return nil, errPath
		}
		steps = append(steps, step)
		rest = rest[length:]
	}
	return steps, nil
}

// nextStep reads the step that a path begins with, and gives its length, which is 0 if there is none.
func nextStep(path string) (Step, int) {
	switch {
	case path[0] == '.':
		name := path[1:]
		if end := strings.IndexAny(name, ".["); end >= 0 {
			name = name[:end]
		}
		if name == "" {
			return Step{}, 0
		}
		return Step{Name: name}, 1 + len(name)
	case strings.HasPrefix(path, "['"), strings.HasPrefix(path, `["`):
		return quotedStep(path)
	case path[0] == '[':
		digits, _, closed := strings.Cut(path[1:], "]")
		index, err := strconv.Atoi(digits)
		if closed && err == nil && index >= 0 {
			return Step{Index: index, IsIndex: true}, len(digits) + len("[]")
		}
	}
	return Step{}, 0
}

// quotedStep reads ['name'] or ["name"]. The escapes are those of JSON, and \' besides.
func quotedStep(path string) (Step, int) {
	quote := path[1]
	asJSON := JSON{'"'}
	for i := 2; i+1 < len(path); i++ {
		switch c := path[i]; {
		case c == quote:
			name := append(asJSON, '"').Value()
			if path[i+1] != ']' || !name.Exists() {
				return Step{}, 0
			}
			return Step{Name: name.Str()}, i + 2
		case c == '\\' && path[i+1] == '\'':
			asJSON = append(asJSON, '\'')
			i++
		case c == '\\':
			asJSON = append(asJSON, c, path[i+1])
			i++
		case c == '"':
			asJSON = append(asJSON, '\\', c)
		default:
			asJSON = append(asJSON, c)
		}
	}
	return Step{}, 0
}

// Follow returns the value at the end of the steps, which is absent if they lead nowhere.
func (v Value) Follow(steps []Step) Value {
	for _, step := range steps {
		if step.IsIndex {
			v = v.element(step.Index)
		} else {
			v = v.Get(step.Name)
		}
	}
	return v
}

func (v Value) element(index int) Value {
	if v.Kind() != Array {
		return Value{}
	}
	for child := range v.Children() {
		if index == 0 {
			return child
		}
		index--
	}
	return Value{}
}
