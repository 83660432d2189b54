package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/limit"
)

// A Cassette is a recording in YAML, which is read whole. A label such as "Response:" begins as YAML does,
// so its lines are held on trial, and handed back if they turn out to hold no exchange.
type Cassette struct {
	Reader *Reader

	held     frame.Held
	hasSide  bool // a key has named a request or a response
	hasField bool // a key has named a field of HTTP, or a parsed body
}

// maxTrialLines is how many lines may pass before any names a request or a response.
const maxTrialLines = 200

// BeginsCassette reports whether a line that is not indented opens a mapping or a list.
func BeginsCassette(line []byte) bool {
	if len(line) == 0 || line[0] <= ' ' {
		return false
	}
	key, value, isKey := yamlKey(line)
	isItem := line[0] == '-'
	return string(line) == "-" || (isKey && (isItem || len(value) == 0 || isHTTPField(key)))
}

// yamlKey splits a line such as "  - key: value".
func yamlKey(line []byte) (key string, value []byte, ok bool) {
	const maxKey = 64
	line = bytes.TrimLeft(line, " \t-")
	colon := bytes.IndexByte(line[:min(len(line), maxKey)], ':')
	if colon <= 0 {
		return "", nil, false
	}
	name, rest := line[:colon], line[colon+1:]
	isWord := !slices.ContainsFunc(name, func(c byte) bool { return !chunk.IsLetter(c) && !chunk.IsDigit(c) && c != '-' })
	if !isWord || (len(rest) > 0 && rest[0] != ' ') {
		return "", nil, false
	}
	return strings.ToLower(string(name)), bytes.TrimSpace(rest), true
}

func isHTTPField(key string) bool {
	return key == "method" || key == "body" || slices.Contains(urlNames, key) || slices.Contains(headerNames, key)
}

func isSide(key string) bool {
	key = strings.TrimSuffix(key, "s")
	return strings.HasSuffix(key, "interaction") ||
		slices.Contains(requestNames, key) ||
		slices.Contains(responseNames, key)
}

// Continues reports whether a line can be the next of a cassette.
func (c *Cassette) Continues(line []byte) bool {
	if frame.HasPrefix(line, "```") || frame.HasPrefix(line, "data:") {
		return false
	}
	if c.hasSide && c.hasField {
		return !beginsWithTime(line)
	}
	key, value, isKey := yamlKey(line)
	text := bytes.TrimSpace(line)
	switch {
	case c.held.Count >= maxTrialLines:
		return false
	case c.hasField || isHTTPField(key):
		return true
	case isKey:
		return key != "data" && !chunk.BeginsIn(value)
	}
	return len(text) == 0 || text[0] == '#' || text[0] == '-'
}

// beginsWithTime reports whether a line is the next of a log, in which a message has ended that looked like YAML.
func beginsWithTime(line []byte) bool {
	if len(line) == 0 || (line[0] != '[' && !chunk.IsDigit(line[0])) {
		return false
	}
	_, _, isKey := yamlKey(line)
	return !isKey
}

// Add takes the first line, or one that continues the cassette.
func (c *Cassette) Add(l *frame.Line) {
	if len(c.held.Text)+len(l.Text) > limit.CassetteBytes || l.TooLong {
		c.Reader.Sink.Fail(fmt.Errorf("the cassette is past the limit of %d MiB", limit.CassetteBytes>>20))
		return
	}
	c.held.Add(l)
	if c.hasSide && c.hasField {
		return
	}
	key, value, isKey := yamlKey(l.Text)
	c.hasSide = c.hasSide || isSide(key) || key == "status"
	opensField := c.hasSide && isKey && len(value) == 0 && !isSide(key)
	if isHTTPField(key) || (opensField && (slices.Contains(bodyWords, key) || chunk.HoldsOutput(key))) {
		c.hasField = true
	}
}

// Close reads the lines that are held, or hands them back.
func (c *Cassette) Close(handBack func(*frame.Line)) {
	if !c.hasSide {
		c.held.Replay(0, handBack)
		return
	}
	source := c.held.Text
	documents, err := parseYAML(source)
	if err != nil && len(documents) == 0 {
		// If it is truncated, all but the last exchange are whole. The first error is the one to report.
		documents, _ = parseYAML(withoutLastItem(source))
	}
	found := c.readDocuments(documents)
	switch {
	case found == 0 && (err == nil || !hasKeysOfCassette(source)):
		c.held.Replay(0, handBack)
	case err != nil:
		const format = "it looks like a cassette, but is not YAML, counting from line %d: %w"
		c.Reader.Sink.Fail(fmt.Errorf(format, c.held.FirstLine, err))
	}
}

// hasKeysOfCassette tells a damaged cassette from a paste with labels, which a person would write with capitals.
func hasKeysOfCassette(source []byte) bool {
	hasKey := func(name string) bool { return bytes.Contains(source, []byte(name+":")) }
	namesSide := func(names []string) bool { return slices.ContainsFunc(names, hasKey) }
	hasBothSides := namesSide(requestNames) && namesSide(responseNames)
	return hasKey("interactions") || (hasBothSides && hasKey("status") && hasKey("body"))
}

// readDocuments returns how many exchanges it found.
func (c *Cassette) readDocuments(documents []*yaml.Node) int {
	converted := newYAMLSource(c.held.Text, c.held.FirstLine)
	found := 0
	for _, document := range documents {
		root, err := converted.convert(document)
		switch {
		case errors.Is(err, errRepeatedKey):
		case err != nil:
			c.Reader.Sink.Fail(err)
		default:
			found += c.Reader.readAll(root, converted)
		}
	}
	return found
}

// parseYAML returns the documents that come before the first error.
func parseYAML(source []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if err == io.EOF {
			return documents, nil
		}
		if err != nil {
			return documents, err
		}
		documents = append(documents, document)
	}
}

// withoutLastItem cuts a text before the last item of its first list.
func withoutLastItem(source []byte) []byte {
	for line := range bytes.Lines(source) {
		item := bytes.TrimLeft(line, " ")
		if bytes.HasPrefix(item, []byte("- ")) {
			marker := "\n" + strings.Repeat(" ", len(line)-len(item)) + "- "
			return source[:bytes.LastIndex(source, []byte(marker))+1]
		}
	}
	return nil
}
