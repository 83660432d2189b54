package payload

import "bytes"

// A Pattern matches the documents that differ from one only in a string of text,
// and perhaps a string of padding after it. The zero Pattern matches nothing.
type Pattern struct {
	data          []byte
	nodes         int
	text, padding node
	holder        int32
}

// Set makes the pattern from the document of text. Holder is any value of it to be found again.
func (p *Pattern) Set(text, holder, padding Value) {
	p.data, p.nodes = append(p.data[:0], unpadded(text.doc.data)...), len(text.doc.nodes)
	p.text, p.padding, p.holder = *text.node, *text.node, holder.node.at
	if padding.Kind() == String && padding.node.at > text.node.at {
		p.padding = *padding.node
	}
}

// Clear makes the pattern match nothing.
func (p *Pattern) Clear() { p.nodes = 0 }

// Match returns a document's text and holder, which are absent unless it fits the pattern and has some text.
func (p *Pattern) Match(root Value) (text, holder Value) {
	doc := root.doc
	if len(doc.nodes) != p.nodes {
		return
	}
	t, padding, data := &doc.nodes[p.text.at], &doc.nodes[p.padding.at], unpadded(doc.data)
	if t.kind != String || padding.kind != String || t.end-t.start == 2 ||
		!bytes.Equal(data[:t.start], p.data[:p.text.start]) || !bytes.Equal(data[padding.end:], p.data[p.padding.end:]) ||
		t != padding && !bytes.Equal(data[t.end:padding.start], p.data[p.text.end:p.padding.start]) {
		return
	}
	return Value{doc, t}, doc.value(p.holder)
}
