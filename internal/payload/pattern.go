package payload

import (
	"bytes"
	"slices"
)

// A Pattern recognises, without parsing them, the documents that differ from one only in a few strings and numbers.
// One of those is its text, and some may be counters.
type Pattern struct {
	data   []byte
	holes  []hole // in the order of the document
	ending []byte // what follows the last hole, up to the closing brace

	// These are of the document that last matched.
	match    document
	text     [1]node
	counters [MaxCounters]int
}

const (
	// MaxCounters is how many counters a pattern may have.
	MaxCounters = 3
	// NoCounter stands for a counter that was absent, or was not a number.
	NoCounter = -1
)

// A hole is a value of the pattern's document that may differ.
type hole struct {
	start, end int
	before     []byte // what stands between it and the hole before
	kind       Kind
	isText     bool
	counter    *int // where its number goes, if it is a counter
	shift      int  // how much later it ends in the document that last matched
}

// Set makes the pattern from the document of text, which must be an object. Each of the counters may be absent,
// and so may each of the values that are free to differ.
func (p *Pattern) Set(text Value, counters [MaxCounters]Value, free []Value) {
	p.data = append(p.data[:0], unpadded(text.doc.data)...)
	p.text[0] = node{next: 1, kind: String}
	p.match = document{nodes: p.text[:], validUTF8: true}
	textHole := holeAt(text)
	textHole.isText = true
	p.holes = append(p.holes[:0], textHole)
	for i, v := range counters {
		p.counters[i] = NoCounter
		if v.Kind() == Number {
			counterHole := holeAt(v)
			counterHole.counter = &p.counters[i]
			p.holes = append(p.holes, counterHole)
		}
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
		h.shift = at - h.end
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
	case h.counter != nil:
		number, isWhole := smallWholeNumber(data[at : at+length])
		*h.counter = number
		return isWhole && length > 0
	}
	return length > 0
}

// Counters returns the counters of the document that last matched, in the order in which they were set.
func (p *Pattern) Counters() [MaxCounters]int { return p.counters }

// Moved returns where an offset of the pattern's own document is in the one that last matched.
func (p *Pattern) Moved(offset int) int {
	shift := 0
	for i := range p.holes {
		if h := &p.holes[i]; h.end <= offset {
			shift = h.shift
		}
	}
	return offset + shift
}
