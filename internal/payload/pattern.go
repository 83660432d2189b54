package payload

import "bytes"

// A Pattern recognises, without parsing them, the documents that differ from
// one only in a string of text, and perhaps a string of padding after it.
type Pattern struct {
	data []byte
	// These are the stretches of data around the two strings. Without padding, between is nil.
	before, between, after []byte

	match document // holds the text that Match returns
	text  [1]node
}

// Set makes the pattern from the document of text, which must be an object.
func (p *Pattern) Set(text, padding Value) {
	p.data = append(p.data[:0], unpadded(text.doc.data)...)
	p.before = p.data[:text.node.start]
	p.between = nil
	p.after = p.data[text.node.end:]
	if padding.Kind() == String && padding.node.at > text.node.at {
		p.between = p.data[text.node.end:padding.node.start]
		p.after = p.data[padding.node.end:]
	}
}

// Match returns the text of data, which is absent unless data fits and has some. It is valid until the next call.
func (p *Pattern) Match(data []byte) Value {
	rest, fits := bytes.CutPrefix(data, p.before)
	if !fits {
		return Value{}
	}
	length, escaped := scanLeaf(String, rest)
	if length <= len(`""`) || !p.matchesTail(rest[length:]) {
		return Value{}
	}
	start := len(p.before)
	p.text[0] = node{start: int32(start), end: int32(start + length), next: 1, kind: String, escaped: escaped}
	p.match.data = data
	p.match.nodes = p.text[:]
	return Value{&p.match, &p.text[0]}
}

// matchesTail reports whether what follows the text fits the pattern.
func (p *Pattern) matchesTail(rest []byte) bool {
	if p.between != nil {
		afterBetween, fits := bytes.CutPrefix(rest, p.between)
		paddingLength, _ := scanLeaf(String, afterBetween)
		if !fits || paddingLength == 0 {
			return false
		}
		rest = afterBetween[paddingLength:]
	}
	rest, fits := bytes.CutPrefix(rest, p.after)
	return fits && len(rest) > 0 && rest[len(rest)-1] == '}' && len(unpadded(rest)) == 0
}
