package payload

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Consecutive chunks share nearly all their bytes,
// so a chunk is compared with recently parsed ones, and only the strings and
// numbers that changed are scanned. Anything else takes the full parse.

const (
	recentShapes  = 16
	maxShapeBytes = 8 << 10
	mostEdits     = 64
	// After this many misses in a row, the comparison is tried only now and then.
	missesBeforeBackOff = 32
	retryEvery          = 8
)

// A Parser gives the results of [Parse], faster on a run of similar documents.
// The zero Parser is ready to use.
type Parser struct {
	indexer indexer
	recent  []*document // most recently used first; each owns its bytes
	scratch document
	edits   []edit
	misses  int
}

// An edit is a string or number that differs from the one in a recent document.
type edit struct {
	node    int32
	growth  int32
	escaped bool
}

// Parse is like the function [Parse]. The result is valid until the next call.
func (p *Parser) Parse(data []byte) (Value, *SyntaxError) {
	reusable := len(data) <= maxShapeBytes && len(data) > 1 && data[0] == '{' && data[len(data)-1] == '}' &&
		(p.misses < missesBeforeBackOff || p.misses%retryEvery == 0)
	if reusable {
		for i, doc := range p.recent {
			if p.compare(doc, data) {
				p.apply(doc, data)
				p.promote(i)
				p.misses = 0
				return doc.value(0), nil
			}
		}
	}
	p.misses++
	value, err := p.indexer.index(&p.scratch, data)
	if reusable && err == nil && p.scratch.validUTF {
		p.remember(&p.scratch)
	}
	return value, err
}

func (p *Parser) remember(parsed *document) {
	if len(p.recent) < recentShapes {
		p.recent = append(p.recent, new(document))
	}
	doc := p.recent[len(p.recent)-1]
	*doc = document{data: append(doc.data[:0], parsed.data...), nodes: append(doc.nodes[:0], parsed.nodes...), validUTF: true}
	p.promote(len(p.recent) - 1)
}

func (p *Parser) promote(i int) {
	if i > 0 {
		doc := p.recent[i]
		copy(p.recent[1:], p.recent[:i])
		p.recent[0] = doc
	}
}

// compare reports whether data is doc with other strings and numbers, and lists them in p.edits.
func (p *Parser) compare(doc *document, data []byte) bool {
	old, data := unpadded(doc.data), unpadded(data)
	p.edits = p.edits[:0]
	nodes := doc.nodes
	for at, shift, i := 0, 0, 1; ; i++ {
		if at += commonPrefix(old[at:], data[at+shift:]); at == len(old) && at+shift == len(data) {
			return true
		}
		for i < len(nodes) && (int(nodes[i].end) < at || nodes[i].kind >= Array) {
			i++
		}
		if i == len(nodes) || int(nodes[i].start) > at || len(p.edits) == mostEdits {
			return false
		}
		n := &nodes[i]
		length, escaped := scanLeaf(n.kind, data[int(n.start)+shift:])
		if length == 0 {
			return false
		}
		growth := length - int(n.end-n.start)
		p.edits, at, shift = append(p.edits, edit{n.at, int32(growth), escaped}), int(n.end), shift+growth
	}
}

// apply turns doc into the document for data.
func (p *Parser) apply(doc *document, data []byte) {
	nodes := doc.nodes
	for _, e := range p.edits {
		if nodes[e.node].escaped = e.escaped; e.growth == 0 {
			continue
		}
		for at := e.node; at > 0; at = nodes[at].parent {
			nodes[at].end += e.growth
		}
		later := nodes[e.node+1:]
		for i := range later {
			later[i].start += e.growth
			later[i].end += e.growth
		}
	}
	nodes[0].end = int32(len(data))
	doc.data = append(doc.data[:0], data...)
}

// unpadded drops the closing brace, and the spaces that Anthropic puts before it.
func unpadded(object []byte) []byte {
	end := len(object) - 1
	for end > 0 && object[end-1] == ' ' {
		end--
	}
	return object[:end]
}

func word(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }

func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for ; n+32 <= limit; n += 32 {
		x, y := a[n:n+32], b[n:n+32]
		if word(x)^word(y)|(word(x[8:])^word(y[8:]))|(word(x[16:])^word(y[16:]))|(word(x[24:])^word(y[24:])) != 0 {
			break
		}
	}
	for ; n+8 <= limit; n += 8 {
		if x := word(a[n:]) ^ word(b[n:]); x != 0 {
			return n + bits.TrailingZeros64(x)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// scanLeaf measures the valid string or number that text begins with; 0 if there is none.
func scanLeaf(kind Kind, text []byte) (length int, escaped bool) {
	switch {
	case len(text) == 0:
	case kind == String && text[0] == '"':
		return scanString(text)
	case kind == Number:
		return scanNumber(text), false
	}
	return 0, false
}

func scanString(text []byte) (length int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var high uint64
	for i := 1; i < len(text); i++ {
		if i+8 <= len(text) { // skip to a quote, a backslash or a control, eight bytes at a time
			w := word(text[i:])
			stops := (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones)) &^ w & highs
			plain := bits.TrailingZeros64(stops) / 8
			if high, i = high|w&(stops&-stops-1), i+plain; plain == 8 {
				i--
				continue
			}
		}
		c := text[i]
		switch high |= uint64(c); {
		case c == '"':
			if high&highs != 0 && !utf8.Valid(text[:i]) {
				return 0, false
			}
			return i + 1, escaped
		case c == '\\':
			n := escapeLength(text[i+1:])
			if n == 0 {
				return 0, false
			}
			i, escaped = i+n, true
		case c < ' ':
			return 0, false
		}
	}
	return 0, false
}

func escapeLength(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	switch text[0] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 1
	case 'u':
		if len(text) > 4 && len(bytes.TrimLeft(text[1:5], "0123456789abcdefABCDEF")) == 0 {
			return 5
		}
	}
	return 0
}

func scanNumber(text []byte) int {
	n, whole := 0, true
	for ; n < len(text); n++ {
		if c := text[n]; c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E' {
			whole = false
		} else if c < '0' || c > '9' {
			break
		}
	}
	if whole && (n == 1 || text[0] != '0') || jsontext.Value(text[:n]).IsValid() {
		return n
	}
	return 0
}
