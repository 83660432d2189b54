package frame

import "bytes"

// nesting follows brackets and strings, which finds where a JSON value ends without parsing it.
type nesting struct {
	depth             int
	inString, escaped bool
	last              byte // the latest byte that is not a space or part of a string
}

// feed reads text up to the end of the value, and returns how much it read.
func (n *nesting) feed(text []byte) (read int, closed bool) {
	for i, c := range text {
		switch {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.escaped, n.inString = c == '\\', c != '"'
		case c > ' ':
			n.last = c
			switch c {
			case '"':
				n.inString = true
			case '{', '[':
				n.depth++
			case '}', ']':
				if n.depth--; n.depth <= 0 {
					return i + 1, true
				}
			}
		}
	}
	return len(text), false
}

// continuedBy reports whether a line can be the next of an indented value that began with start.
func (n *nesting) continuedBy(start, line []byte) bool {
	text := bytes.TrimSpace(line)
	wantsValue := n.last == '[' || n.last == ',' || n.last == ':'
	switch {
	case len(text) == 0:
		return true
	case text[0] == '{':
		return wantsValue && !BeginAlike(start, line)
	case bytes.IndexByte([]byte(`"}],`), text[0]) >= 0:
		return true
	}
	return wantsValue && len(bytes.Trim(text, "0123456789+-.eE[]{}, truefalsn")) == 0
}

// BeginAlike reports whether two texts begin as two chunks of one stream do.
func BeginAlike(a, b []byte) bool {
	const enough = 7
	return len(a) >= enough && bytes.HasPrefix(b, a[:enough])
}

// ValueEnd returns the length of the object or array that text begins with, or 0 if it does not close.
func ValueEnd(text []byte) int {
	if end, closed := new(nesting).feed(text); closed {
		return end
	}
	return 0
}
