package payload

import "math/bits"

// Consecutive chunks share nearly all their bytes, so a chunk is compared with
// the one before, and only the strings and numbers that changed are scanned.
// If more than those has changed, the parse begins at the first member that differs.

const (
	longestCompared = 2 << 10
	mostEdits       = 16
)

// A Parser gives the results of [Parse], faster on a run of similar documents.
// The zero Parser is ready to use.
type Parser struct {
	last        document // owns its bytes
	lastIsValid bool
	scratch     document // for a document that is not remembered
	edits       []edit
}

// An edit is a string or number that differs from the one in the last document.
type edit struct {
	node    int32
	growth  int32
	escaped bool
}

// Parse is like the function [Parse]. The result is valid until the next call.
func (p *Parser) Parse(data []byte) (v Value, err *SyntaxError) {
	isObject := len(data) > 1 && data[0] == '{' && data[len(data)-1] == '}'
	if !isObject || len(data) > longestCompared {
		return p.scratch.parse(data)
	}
	doc := &p.last
	var firstChanged *node
	if p.lastIsValid {
		same := commonPrefix(unpadded(doc.data), unpadded(data))
		if p.compare(doc, data, same) {
			p.apply(doc, data)
			return doc.value(0), nil
		}
		firstChanged = doc.lastMemberBegunIn(same)
	}
	own := append(doc.data[:0], data...)
	if firstChanged != nil {
		v, err = doc.parseFrom(firstChanged, own)
	} else {
		v, err = doc.parse(own)
	}
	p.lastIsValid = err == nil && doc.validUTF8 && !doc.hasEscapedNames()
	return v, err
}

// lastMemberBegunIn returns the last outermost member whose opening quote is among the first bytes, or nil.
func (doc *document) lastMemberBegunIn(bytes int) *node {
	var last *node
	for i := 1; i < len(doc.nodes); i = int(doc.nodes[i].next) {
		member := &doc.nodes[i]
		if int(member.start-member.keyBack) > bytes {
			break
		}
		last = member
	}
	return last
}

// compare reports whether data is doc with other strings and numbers, and lists them in p.edits.
// The first bytes of the two are known to be the same.
func (p *Parser) compare(doc *document, data []byte, same int) bool {
	old := unpadded(doc.data)
	data = unpadded(data)
	nodes := doc.nodes
	p.edits = p.edits[:0]
	at := same // in old
	shift := 0 // from an offset in old to the same place in data
	for i := 1; ; i++ {
		at += commonPrefix(old[at:], data[at+shift:])
		if at == len(old) && at+shift == len(data) {
			return true
		}
		for i < len(nodes) && (int(nodes[i].end) < at || nodes[i].kind >= Array) {
			i++
		}
		differsOutsideValue := i == len(nodes) || int(nodes[i].start) > at
		if differsOutsideValue || len(p.edits) == mostEdits {
			return false
		}
		n := &nodes[i]
		length, escaped := scanLeaf(n.kind, data[int(n.start)+shift:])
		if length == 0 {
			return false
		}
		growth := length - int(n.end-n.start)
		p.edits = append(p.edits, edit{node: n.at, growth: int32(growth), escaped: escaped})
		at = int(n.end)
		shift += growth
	}
}

// apply turns doc into the document for data.
func (p *Parser) apply(doc *document, data []byte) {
	nodes := doc.nodes
	for _, e := range p.edits {
		nodes[e.node].escaped = e.escaped
		if e.growth == 0 {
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
	doc.names = doc.data
}

// unpadded drops the closing brace, and the spaces that Anthropic puts before it.
func unpadded(object []byte) []byte {
	end := len(object) - 1
	for end > 0 && object[end-1] == ' ' {
		end--
	}
	return object[:end]
}

// commonPrefix counts the bytes at the start of a and b that are the same, comparing eight at a time.
func commonPrefix(a, b []byte) int {
	limit := min(len(a), len(b))
	a, b = a[:limit], b[:limit]
	n := 0
	for ; n+8 <= limit; n += 8 {
		if differing := word(a[n:n+8]) ^ word(b[n:n+8]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// scanLeaf measures the string or number that text begins with. The length is 0 unless there is a valid one
// of the given kind, in valid UTF-8.
func scanLeaf(kind Kind, text []byte) (length int, escaped bool) {
	if kind == Number {
		return numberLength(text), false
	}
	if kind != String || len(text) == 0 || text[0] != '"' {
		return 0, false
	}
	length, escaped, validUTF8 := scanString(text)
	if !validUTF8 {
		return 0, false
	}
	return length, escaped
}
