package payload

import (
	"bytes"
	"slices"
)

// A Pattern recognises, without parsing them, the documents that differ from one only in a few strings and numbers.
// One of those is its text, and another may be a counter.
type Pattern struct {
	data  []byte
	holes []hole // in the order of the document

	match   document // holds the text that Match returns
	text    [1]node
	counter int
}

// A hole is a value of the pattern's document that may differ.
type hole struct {
	start, end        int32
	kind              Kind
	isText, isCounter bool
}

// Set makes the pattern from the document of text, which must be an object. The counter may be absent, and so may
// each of the values that are free to differ.
func (p *Pattern) Set(text, counter Value, free []Value) {
	p.data = append(p.data[:0], unpadded(text.doc.data)...)
	p.text[0] = node{next: 1, kind: String}
	p.match = document{nodes: p.text[:], validUTF8: true}
	p.holes = append(p.holes[:0], hole{start: text.node.start, end: text.node.end, kind: String, isText: true})
	if counter.Kind() == Number {
		p.holes = append(p.holes, hole{start: counter.node.start, end: counter.node.end, kind: Number, isCounter: true})
	}
	for _, v := range free {
		if v.Kind() == String || v.Kind() == Number {
			p.holes = append(p.holes, hole{start: v.node.start, end: v.node.end, kind: v.Kind()})
		}
	}
	slices.SortFunc(p.holes, func(a, b hole) int { return int(a.start - b.start) })
}

// Match returns the text of data, which is absent unless data fits and has some. It is valid until the next call.
func (p *Pattern) Match(data []byte) Value {
	at := 0
	from := int32(0) // in the pattern's own data
	for i := range p.holes {
		h := &p.holes[i]
		if !bytes.HasPrefix(data[at:], p.data[from:h.start]) {
			return Value{}
		}
		at += int(h.start - from)
		length, escaped := scanLeaf(h.kind, data[at:])
		if !p.take(h, data, at, length, escaped) {
			return Value{}
		}
		at += length
		from = h.end
	}
	rest, fits := bytes.CutPrefix(data[at:], p.data[from:])
	isClosingBrace := len(rest) > 0 && rest[len(rest)-1] == '}' && len(unpadded(rest)) == 0
	if !fits || !isClosingBrace || len(p.holes) == 0 {
		return Value{}
	}
	p.match.data = data
	p.match.names = data
	return Value{&p.match, &p.text[0]}
}

// take notes what data has in a hole, and reports whether that fits.
func (p *Pattern) take(h *hole, data []byte, at, length int, escaped bool) bool {
	switch {
	case h.isText:
		p.text[0].start = int32(at)
		p.text[0].end = int32(at + length)
		p.text[0].escaped = escaped
		return length > len(`""`)
	case h.isCounter:
		counter, isWhole := smallWholeNumber(data[at : at+length])
		p.counter = counter
		return isWhole && length > 0
	}
	return length > 0
}

// Counter returns the counter of the document that last matched.
func (p *Pattern) Counter() int { return p.counter }
