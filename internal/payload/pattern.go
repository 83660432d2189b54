package payload

import "bytes"

// A Pattern recognises, without parsing them, the documents that differ from
// one only in a string of text, and perhaps a string of padding after it.
type Pattern struct {
	data                   []byte
	before, between, after []byte // of data; between is nil without padding
	match                  document
	text                   [1]node
}

// Set makes the pattern from the document of text, which must be an object.
func (p *Pattern) Set(text, padding Value) {
	p.data = append(p.data[:0], unpadded(text.doc.data)...)
	p.before, p.between, p.after = p.data[:text.node.start], nil, p.data[text.node.end:]
	if padding.Kind() == String && padding.node.at > text.node.at {
		p.between, p.after = p.data[text.node.end:padding.node.start], p.data[padding.node.end:]
	}
}

const spaces = "                                "

// Match returns the text of data, which is absent unless data fits and has some. It is valid until the next call.
func (p *Pattern) Match(data []byte) Value {
	start := len(p.before)
	if len(data) <= start || !bytes.Equal(data[:start], p.before) {
		return Value{}
	}
	length, escaped := scanLeaf(String, data[start:])
	rest := data[start+length:]
	if p.between != nil && bytes.HasPrefix(rest, p.between) {
		rest = rest[len(p.between):]
		padding, _ := scanLeaf(String, rest)
		if rest = rest[padding:]; padding == 0 {
			return Value{}
		}
	} else if p.between != nil {
		return Value{}
	}
	gap := len(rest) - len(p.after) - 1
	if length <= len(`""`) || gap < 0 || gap > len(spaces) || !bytes.Equal(rest[:len(p.after)], p.after) ||
		rest[len(rest)-1] != '}' || gap > 0 && string(rest[len(p.after):len(rest)-1]) != spaces[:gap] {
		return Value{}
	}
	p.text[0] = node{start: int32(start), end: int32(start + length), next: 1, kind: String, escaped: escaped}
	p.match.data, p.match.nodes = data, p.text[:]
	return Value{&p.match, &p.text[0]}
}
