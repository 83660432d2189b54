package payload

import (
	"bytes"
	"slices"
)

// A Pattern recognises, without parsing them, the documents that differ from one only in a few strings and numbers.
// One of those is its text, and one may be a counter.
type Pattern struct {
	data   []byte
	holes  []hole // in the order of the document
	ending []byte // what follows the last hole, up to the closing brace

	// These are of the document that last matched.
	match   document
	text    [1]node
	counter int
}

// noCounter stands for a counter that was absent, or was not a number.
const noCounter = -1

// A hole is a value of the pattern's document that may differ.
type hole struct {
	start, end int
	endInMatch int    // where it ends in the document that last matched
	before     []byte // what stands between it and the hole before
	kind       Kind
	isText     bool
	isCounter  bool
}

// Set makes the pattern from the document of text, which must be an object. The counter may be absent,
// and so may each of the values that are free to differ.
func (p *Pattern) Set(text, counter Value, free []Value) {
	p.data = append(p.data[:0], unpadded(text.doc.data)...)
	p.text[0] = node{next: 1, kind: String}
	p.match = document{nodes: p.text[:], validUTF8: true}
	textHole := holeAt(text)
	textHole.isText = true
	p.holes = append(p.holes[:0], textHole)
	p.counter = noCounter
	if counter.Kind() == Number {
		counterHole := holeAt(counter)
		counterHole.isCounter = true
		p.holes = append(p.holes, counterHole)
	}
	for _, v := range free {
		if v.Kind() == String || v.Kind() == Number {
			p.holes = append(p.holes, holeAt(v))
		}
	}
	slices.SortFunc(p.holes, func(a, b hole) int { return a.start - b.start })

	from := 0
	for i := range p.holes {
		h := &p.holes[i]
		h.before = p.data[from:h.start]
		from = h.end
	}
	p.ending = p.data[from:]
}

func holeAt(v Value) hole {
	return hole{start: int(v.node.start), end: int(v.node.end), kind: v.Kind()}
}

// Match returns the text of data, which is absent unless data fits and has some. It is valid until the next call.
func (p *Pattern) Match(data []byte) Value {
	at := 0
	for i := range p.holes {
		h := &p.holes[i]
		if !bytes.HasPrefix(data[at:], h.before) {
			return Value{}
		}
		at += len(h.before)
		length, escaped := scanLeaf(h.kind, data[at:])
		if !p.take(h, data, at, length, escaped) {
			return Value{}
		}
		at += length
		h.endInMatch = at
	}
	rest, fits := bytes.CutPrefix(data[at:], p.ending)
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
		number, isWhole := smallWholeNumber(data[at : at+length])
		p.counter = number
		return isWhole && length > 0
	}
	return length > 0
}

// Counter returns the counter of the document that last matched, or -1 if it has none.
func (p *Pattern) Counter() int { return p.counter }

// OffsetInMatch returns where a byte of the pattern's document, outside its holes, is in the one that last matched.
func (p *Pattern) OffsetInMatch(offset int) int {
	for _, h := range slices.Backward(p.holes) {
		if h.end <= offset {
			return offset - h.end + h.endInMatch
		}
	}
	return offset
}

// unpadded drops the closing brace, and the spaces that Anthropic puts before it.
func unpadded(object []byte) []byte {
	end := len(object) - 1
	for end > 0 && object[end-1] == ' ' {
		end--
	}
	return object[:end]
}

// scanLeaf measures the string or number that text begins with. The length is 0 unless there is a valid one
// of the given kind, in valid UTF-8.
func scanLeaf(kind Kind, text []byte) (length int, escaped bool) {
	if kind == Number {
		length, _ = scanNumber(text)
		return length, false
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
