package envelope

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
)

// A cassette is the YAML of vcrpy, go-vcr or Ruby's VCR. It is read whole.
type cassette struct {
	in        *Input
	firstLine int
	source    []byte
	fenced    bool // the Markdown fence around it has closed
}

func beginsCassette(line []byte) bool {
	key := string(bytes.TrimRight(line[:min(len(line), 40)], " "))
	return key == "interactions:" || key == "http_interactions:"
}

func (c *cassette) line(l *frame.Line) {
	if c.fenced = c.fenced || string(l.Text) == "```"; c.fenced {
		return
	}
	if len(c.source)+len(l.Text) > limit.CassetteBytes || l.TooLong {
		c.in.fail(fmt.Errorf("the cassette is past the limit of %d MiB", limit.CassetteBytes>>20))
		return
	}
	c.source = append(append(c.source, l.Text...), '\n')
}

func (c *cassette) close() {
	if c.in.err != nil {
		return
	}
	err := c.in.readCassette(c.source, c.firstLine, 0)
	if first := bytes.Index(c.source, []byte("- ")); err != nil && first > 0 { // if it was cut off, all but the last exchange are whole
		start := c.source[max(0, bytes.LastIndexByte(c.source[:first], '\n')) : first+2]
		c.in.readCassette(c.source[:bytes.LastIndex(c.source, start)], c.firstLine, 0)
	}
	c.in.fail(err)
}

// A node is a place in the YAML. An alias is followed when it is looked at, and never expanded.
type node struct{ *yaml.Node }

func (n node) resolved() node {
	if n.Node != nil && n.Alias != nil {
		return node{n.Alias}
	}
	return n
}

// get returns the member with the first of the names that the mapping has.
func (n node) get(names ...string) node {
	for _, name := range names {
		for i := 0; n.Node != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
			if n.Content[i].Value == name {
				return node{n.Content[i+1]}.resolved()
			}
		}
	}
	return node{}
}

func (n node) children() []*yaml.Node {
	if n.Node == nil {
		return nil
	}
	return n.Content
}

func (n node) text() string {
	if n.Node == nil {
		return ""
	}
	return n.Value
}

// body returns the bytes of a body in any of the three layouts, and their node.
func (n node) body() (data []byte, from node, encoded bool) {
	from = cmp.Or(n.get("string", "base64_string"), n)
	if encoded = from.Node != nil && strings.HasSuffix(from.Tag, "binary") || n.get("base64_string").Node != nil; encoded {
		data, _ = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(from.text()), ""))
		return data, from, true
	}
	return []byte(from.text()), from, false
}

func (n node) eachHeader(visit func(name, value string)) {
	fields := n.get("headers").children()
	for i := 0; i+1 < len(fields); i += 2 {
		values := node{fields[i+1]}.resolved()
		if values.Kind == yaml.ScalarNode {
			visit(fields[i].Value, values.Value)
		}
		for _, value := range values.children() {
			visit(fields[i].Value, value.Value)
		}
	}
}

func (in *Input) readCassette(source []byte, firstLine, depth int) error {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil || len(document.Content) == 0 {
		return fmt.Errorf("it looks like a cassette, but is not YAML, counting from line %d: %w", firstLine, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	lines := bytes.SplitAfter(source, []byte{'\n'})
	for _, entry := range (node{document.Content[0]}).get("interactions", "http_interactions").children() {
		interaction := node{entry}.resolved()
		request, response := interaction.get("request"), interaction.get("response")
		sent, _, _ := request.get("body").body()
		data, from, encoded := response.get("body", "content").body()
		size := len(sent) + len(data)

		var secrets redact.Secrets
		request.eachHeader(func(name, value string) { size += len(name + secrets.Field(name, value)) })
		x := &stream.Exchange{Method: strings.ToUpper(request.get("method").text()), URL: secrets.URL(request.get("uri", "url").text()),
			RequestBody: secrets.Body(sent), HeadLine: firstLine + entry.Line - 1, Header: stream.Header{}}
		response.eachHeader(func(name, value string) { size += len(name + value); secrets.Add(x.Header, name, value) })
		x.Status, _ = strconv.Atoi(cmp.Or(response.get("status").get("code"), response.get("code", "status_code")).text())
		if x.Secrets = secrets; !in.spend(size + 1024) {
			break
		}
		if from.Node == nil || !mayHoldReply(x, data) {
			in.hints.exchanges++
			continue
		}

		b := in.openBody(x, ofFile, depth+1)
		finder := lineFinder{lines: lines, at: from.Line - 1}
		for piece := range bytes.SplitAfterSeq(data, []byte{'\n'}) {
			if !encoded {
				finder.advance(piece)
			}
			b.write(piece, frame.Origin{Position: stream.Position{Line: firstLine + finder.at, Column: 1}})
		}
		b.close()
	}
	return nil
}

// A lineFinder follows a YAML string through its source. YAML folds lines and
// escapes quotes, but never touches a bracket, so brackets are what it counts.
type lineFinder struct {
	lines      [][]byte
	at         int // index of the line that holds the latest piece's first bracket
	begun      bool
	left, owed int // brackets of that line not yet matched, and of the latest piece
}

func brackets(text []byte) int {
	return bytes.Count(text, []byte{'{'}) + bytes.Count(text, []byte{'['})
}

func (f *lineFinder) advance(piece []byte) {
	n := brackets(piece)
	if n == 0 || f.at >= len(f.lines) {
		return
	}
	if !f.begun {
		f.begun, f.left = true, brackets(f.lines[f.at])
	}
	for f.left -= f.owed; f.left <= 0 && f.at+1 < len(f.lines); {
		f.at++
		f.left += brackets(f.lines[f.at])
	}
	f.owed = n
}
