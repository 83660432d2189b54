package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

// A cassette is a container in YAML, which is read whole. A label such as "Response:" begins as YAML does,
// so its lines are held on trial, and handed back to be read as text if they turn out to hold no exchange.
type cassette struct {
	text      *text
	firstLine int
	source    []byte
	lines     int
	hasSide   bool // a key has named a request or a response
	hasField  bool // a key has named a field of HTTP
}

// longestTrial is how many lines may pass before any names a request or a response.
const longestTrial = 200

// beginYAML reports whether a line may begin a cassette, and if so takes it and the lines after it.
func (t *text) beginYAML(l *frame.Line) bool {
	if t.depth > 0 || t.in.taken > 0 || t.in.containers.handedBack || !beginsYAML(l.Text) {
		return false
	}
	t.special = &cassette{text: t, firstLine: l.Line}
	t.special.line(l)
	return true
}

// beginsYAML reports whether a line that is not indented opens a mapping or a list.
func beginsYAML(line []byte) bool {
	if len(line) == 0 || line[0] <= ' ' {
		return false
	}
	key, value, isKey := yamlKey(line)
	isItem := line[0] == '-'
	return string(line) == "-" || (isKey && (isItem || len(value) == 0 || isHTTPField(key)))
}

// yamlKey splits a line such as "  - key: value".
func yamlKey(line []byte) (key string, value []byte, ok bool) {
	const longestKey = 64
	line = bytes.TrimLeft(line, " \t-")
	colon := bytes.IndexByte(line[:min(len(line), longestKey)], ':')
	if colon <= 0 {
		return "", nil, false
	}
	name, rest := line[:colon], line[colon+1:]
	isWord := !slices.ContainsFunc(name, func(c byte) bool { return !isLetter(c) && !isDigit(c) && c != '-' })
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

func (c *cassette) line(l *frame.Line) {
	if !c.accepts(l.Text) {
		c.close()
		c.text.cleanLine(l)
		return
	}
	if len(c.source)+len(l.Text) > limit.CassetteBytes || l.TooLong {
		c.text.in.fail(fmt.Errorf("the cassette is past the limit of %d MiB", limit.CassetteBytes>>20))
		return
	}
	c.source = append(c.source, l.Text...)
	c.source = append(c.source, '\n')
	c.lines++
}

// accepts reports whether a line can be the next of a cassette.
func (c *cassette) accepts(line []byte) bool {
	if c.lines > 0 && (bytes.HasPrefix(line, []byte("```")) || bytes.HasPrefix(line, []byte("data:"))) {
		return false
	}
	if c.hasSide && c.hasField {
		return true
	}
	key, value, isKey := yamlKey(line)
	c.hasSide = c.hasSide || isSide(key) || key == "status"
	opensParsedBody := c.hasSide && len(value) == 0 && (key == "chunks" || key == "choices" || key == "events")
	c.hasField = c.hasField || isHTTPField(key) || opensParsedBody
	text := bytes.TrimSpace(line)
	switch {
	case c.lines == 0, c.hasField:
		return c.hasSide || c.lines < longestTrial
	case c.lines >= longestTrial:
		return false
	case isKey:
		return key != "data" && !(bytes.ContainsAny(value, "{(=") && hasChunkMark(value))
	}
	return len(text) == 0 || text[0] == '#' || text[0] == '-'
}

// close reads the lines that are held, and lets the text go on.
func (c *cassette) close() {
	t := c.text
	t.special = nil
	if t.in.err != nil {
		return
	}
	if !c.hasSide {
		c.handBack()
		return
	}
	documents, err := parseYAML(c.source)
	if err != nil && len(documents) == 0 {
		// If it was cut off, all but the last exchange are whole. The first error is the one to report.
		documents, _ = parseYAML(withoutLastItem(c.source))
	}
	found := c.readDocuments(documents)
	switch {
	case found == 0 && (err == nil || !hasKeysOfCassette(c.source)):
		c.handBack()
	case err != nil:
		t.in.fail(fmt.Errorf("it looks like a cassette, but is not YAML, counting from line %d: %w", c.firstLine, err))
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
func (c *cassette) readDocuments(documents []*yaml.Node) int {
	converted := newYAMLSource(c.source, c.firstLine)
	found := 0
	for _, document := range documents {
		root, err := converted.convert(document)
		switch {
		case errors.Is(err, errRepeatedKey):
		case err != nil:
			c.text.in.fail(err)
		default:
			found += c.text.readContainer(root, converted)
		}
	}
	return found
}

func (c *cassette) handBack() {
	state := &c.text.in.containers
	state.handedBack = true
	number := c.firstLine
	for text := range bytes.Lines(c.source) {
		position := stream.Position{Line: number, Column: 1}
		c.text.cleanLine(&frame.Line{Position: position, Text: text[:len(text)-1], End: "\n"})
		number++
	}
	state.handedBack = false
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
