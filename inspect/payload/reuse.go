package payload

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// This file is the fast path. Consecutive chunks share nearly all their bytes,
// so a chunk is compared with recently parsed ones, and only the strings and
// numbers that changed are scanned. Anything else takes the full parse.

const (
	recentShapes  = 16
	maxShapeBytes = 8 << 10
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
				return Value{doc, 0}, nil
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
	*doc = document{append(doc.data[:0], parsed.data...), append(doc.nodes[:0], parsed.nodes...), true}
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
	at, shift, i := 0, 0, 1
	for {
		at += commonPrefix(old[at:], data[at+shift:])
		if at == len(old) && at+shift == len(data) {
			return true
		}
		for i < len(nodes) && (int(nodes[i].end) < at || nodes[i].kind >= Array) {
			i++
		}
		if i == len(nodes) || int(nodes[i].start) > at {
			return false
		}
		n := &nodes[i]
		length, escaped := scanLeaf(n.kind, data[int(n.start)+shift:])
		if length == 0 {
			return false
		}
		growth := length - int(n.end-n.start)
		p.edits = append(p.edits, edit{int32(i), int32(growth), escaped})
		at, shift, i = int(n.end), shift+growth, i+1
	}
}

// apply turns doc into the document for data.
func (p *Parser) apply(doc *document, data []byte) {
	nodes, shift, edits := doc.nodes, int32(0), p.edits
	for i := int32(1); int(i) < len(nodes); i++ {
		n := &nodes[i]
		n.start += shift
		if len(edits) > 0 && edits[0].node == i {
			shift += edits[0].growth
			n.escaped, edits = edits[0].escaped, edits[1:]
		}
		n.end += shift
		for _, inside := range edits {
			if inside.node >= n.next {
				break
			}
			n.end += inside.growth
		}
	}
	nodes[0].end = int32(len(data))
	doc.data = append(doc.data[:0], data...)
}

// unpadded drops the closing brace, and the spaces that Anthropic puts before it.
func unpadded(object []byte) []byte {
	end := len(object) - 1
	for object[end-1] == ' ' {
		end--
	}
	return object[:end]
}

func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if x := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); x != 0 {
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
	var high byte
	for i := 1; i < len(text); i++ {
		c := text[i]
		switch high |= c; {
		case c == '"':
			if high >= utf8.RuneSelf && !utf8.Valid(text[:i]) {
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
