package frame

import (
	"bytes"
	"strings"
)

// nesting follows brackets and strings, which finds where a JSON value ends without parsing it.
type nesting struct {
	depth    int
	inArray  uint64 // a bit for each open bracket, the innermost last
	inString bool
	isValue  bool // the latest string is a value, and not a member's name
	escaped  bool // the next byte follows a backslash
	last     byte // the latest byte that is not a space or inside a string
}

// feed reads text up to the end of the value, and returns how much it read.
func (n *nesting) feed(text []byte) (read int, closed bool) {
	for i, c := range text {
		switch {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.escaped = c == '\\'
			n.inString = c != '"'
		case c > ' ':
			switch c {
			case '"':
				n.inString = true
				n.isValue = n.last == ':' || n.inArray&1 == 1
			case '{':
				n.depth++
				n.inArray <<= 1
			case '[':
				n.depth++
				n.inArray = n.inArray<<1 | 1
			case '}', ']':
				n.inArray >>= 1
				n.depth--
				if n.depth <= 0 {
					n.last = c
					return i + 1, true
				}
			}
			n.last = c
		}
	}
	return len(text), false
}

func (n *nesting) wantsValue() bool {
	return !n.inString && (n.last == '[' || n.last == ',' || n.last == ':')
}

// accepts reports whether a line can come next, as far as its single bytes show. What follows the end of the
// value is not looked at, since a logger may add to the line.
func (n nesting) accepts(line []byte) bool {
	for i, c := range line {
		if !n.inString && c > ' ' && !n.acceptsByte(c) {
			return false
		}
		_, closed := n.feed(line[i : i+1])
		if closed {
			break
		}
	}
	return true
}

func (n *nesting) acceptsByte(c byte) bool {
	switch {
	case c == ':':
		return n.last == '"'
	case c == ',' || c == '}' || c == ']':
		return true
	case c == '{' || c == '[':
		return n.wantsValue()
	case c == '"':
		return n.wantsValue() || n.last == '{'
	case n.last == '"' || n.last == '}' || n.last == ']':
		return false
	}
	return strings.IndexByte("0123456789+-.Eaeflnrstu", c) >= 0 // numbers, true, false and null
}

// betweenTokens reports whether a line break before next would be legal JSON.
func (n *nesting) betweenTokens(next []byte) bool {
	const punctuation = `{}[]:,"`
	next = bytes.TrimLeft(next, " \t")
	switch {
	case n.inString:
		return false
	case len(next) == 0:
		return true
	}
	return strings.IndexByte(punctuation, n.last) >= 0 || strings.IndexByte(punctuation, next[0]) >= 0
}

// BeginAlike reports whether two texts begin as two chunks of one stream do.
func BeginAlike(a, b []byte) bool {
	const enough = 7
	return len(a) >= enough && bytes.HasPrefix(b, a[:enough])
}

// ValueEnd returns the length of the object or array that text begins with, or 0 if it does not close.
func ValueEnd(text []byte) int {
	var n nesting
	end, closed := n.feed(text)
	if !closed {
		return 0
	}
	return end
}
