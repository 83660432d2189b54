package recording

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// A yamlSource is YAML that is converted to JSON, so that one reader serves recordings in both.
type yamlSource struct {
	lines     [][]byte // of the YAML
	firstLine int      // the number of lines[0] in the file
	budget    int      // for the JSON of this document and those after it

	json    []byte
	offsets []int        // at which each value of the JSON begins
	nodes   []*yaml.Node // that each of those was made of
}

// errRepeatedKey shows that a text only looks like YAML, as a run of indented "data:" lines does.
var errRepeatedKey = errors.New("a mapping has a key twice")

// Aliases may make the JSON this many times larger than the YAML, and always this large.
const aliasFactor, minConvertedBytes = 64, 1 << 20

func newYAMLSource(text []byte, firstLine int) *yamlSource {
	return &yamlSource{
		lines:     bytes.Split(text, []byte{'\n'}),
		firstLine: firstLine,
		budget:    min(max(minConvertedBytes, aliasFactor*len(text)), limit.BodyBytes),
		json:      make([]byte, 0, len(text)+len(text)/4), // quotes are escaped
	}
}

// convert returns the value of the next document, which is valid until the next call.
func (s *yamlSource) convert(document *yaml.Node) (payload.Value, error) {
	s.budget -= len(s.json)
	s.json = s.json[:0]
	s.offsets = s.offsets[:0]
	s.nodes = s.nodes[:0]
	for _, root := range document.Content {
		if err := s.add(root, 0); err != nil {
			return payload.Value{}, err
		}
	}
	root, syntax := payload.Parse(s.json)
	if syntax != nil && syntax.Limit {
		return payload.Value{}, fmt.Errorf("the cassette is past a limit: %w", syntax)
	}
	return root, nil
}

func (s *yamlSource) add(node *yaml.Node, depth int) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if len(s.json) > s.budget || len(s.nodes) > payload.MaxValues || depth > payload.MaxDepth {
		return errors.New("the cassette is past the limit of what its aliases and nesting may expand to")
	}
	s.offsets = append(s.offsets, len(s.json))
	s.nodes = append(s.nodes, node)
	switch node.Kind {
	case yaml.MappingNode:
		return s.addMapping(node, depth)
	case yaml.SequenceNode:
		return s.addSequence(node, depth)
	}
	s.json = appendScalar(s.json, node)
	return nil
}

func (s *yamlSource) addMapping(node *yaml.Node, depth int) error {
	s.json = append(s.json, '{')
	hasData := false
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i].Value
		if key == "data" && hasData {
			return errRepeatedKey
		}
		hasData = hasData || key == "data"
		if i > 0 {
			s.json = append(s.json, ',')
		}
		s.json = appendQuoted(s.json, key)
		s.json = append(s.json, ':')
		if err := s.add(node.Content[i+1], depth+1); err != nil {
			return err
		}
	}
	s.json = append(s.json, '}')
	return nil
}

func (s *yamlSource) addSequence(node *yaml.Node, depth int) error {
	s.json = append(s.json, '[')
	for i, item := range node.Content {
		if i > 0 {
			s.json = append(s.json, ',')
		}
		if err := s.add(item, depth+1); err != nil {
			return err
		}
	}
	s.json = append(s.json, ']')
	return nil
}

// appendScalar leaves binary data in base64, as which it is then recognised.
func appendScalar(json []byte, node *yaml.Node) []byte {
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return append(json, "null"...)
	case tag == "!!bool":
		return strconv.AppendBool(json, strings.EqualFold(node.Value, "true"))
	case (tag == "!!int" || tag == "!!float") && jsontext.Value(node.Value).IsValid():
		return append(json, node.Value...)
	case strings.HasSuffix(tag, "binary"): // Ruby writes !binary
		return appendQuoted(json, strings.Join(strings.Fields(node.Value), ""))
	}
	return appendQuoted(json, node.Value)
}

func appendQuoted(json []byte, text string) []byte {
	json, _ = jsontext.AppendQuote(json, text) // The only error is invalid UTF-8, which is replaced.
	return json
}

// indexOf returns the place of a value among the nodes.
func (s *yamlSource) indexOf(v payload.Value) int {
	i, _ := slices.BinarySearch(s.offsets, v.Offset())
	return min(i, len(s.nodes)-1)
}

func (s *yamlSource) line(v payload.Value) int { return s.firstLine + s.nodes[s.indexOf(v)].Line - 1 }

// text takes a string from its node, which is cheaper than undoing the escapes of its JSON.
func (s *yamlSource) text(v payload.Value) []byte {
	node := s.nodes[s.indexOf(v)]
	if node.ShortTag() != "!!str" {
		return v.Bytes()
	}
	return []byte(node.Value)
}

func (s *yamlSource) tracker(v payload.Value) *lineTracker {
	i := s.indexOf(v)
	first, last := s.nodes[i].Line, len(s.lines)
	if i+1 < len(s.nodes) {
		last = min(last, s.nodes[i+1].Line)
	}
	if v.Kind() != payload.String || last <= first {
		return nil
	}
	return newLineTracker(s.lines[first-1:last], s.line(v))
}
