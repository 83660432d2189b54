package payload

import (
	"bytes"
	"slices"
	"strings"
)

// A Nesting follows the brackets and strings of a JSON value that may be broken, truncated or spread over lines.
// It finds where the value ends without parsing it. The zero value stands before the first bracket.
type Nesting struct {
	depth    int
	arrays   uint64 // a bit for each of the innermost 64 open brackets, set for an array
	inString bool
	isValue  bool // the latest string is a value, and not a field's name
	escaped  bool // the next byte follows a backslash
	last     byte // the latest byte that is neither white space nor inside a string
}

// ValueEnd returns the length of the object or array that text begins with, or 0 if it does not close.
func ValueEnd(text []byte) int {
	var n Nesting
	end, closed := n.Feed(text)
	if !closed {
		return 0
	}
	return end
}

// Feed reads text up to the bracket that closes the value, and returns how many bytes it read.
func (n *Nesting) Feed(text []byte) (read int, closed bool) {
	for i, c := range text {
		switch {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.escaped = c == '\\'
			n.inString = c != '"'
		case c > ' ':
			n.addToken(c)
			if n.depth <= 0 && (c == '}' || c == ']') {
				return i + 1, true
			}
		}
	}
	return len(text), false
}

func (n *Nesting) addToken(c byte) {
	switch c {
	case '"':
		n.inString = true
		n.isValue = n.last == ':' || n.arrays&1 == 1
	case '{':
		n.depth++
		n.arrays <<= 1
	case '[':
		n.depth++
		n.arrays = n.arrays<<1 | 1
	case '}', ']':
		n.depth--
		n.arrays >>= 1
	}
	n.last = c
}

// IsOpen reports whether a bracket is open.
func (n *Nesting) IsOpen() bool { return n.depth > 0 }

// InString reports whether a string is open.
func (n *Nesting) InString() bool { return n.inString }

// InStringValue reports whether a string is open that is a value, and not a field's name.
func (n *Nesting) InStringValue() bool { return n.inString && n.isValue }

// WantsValue reports whether a value can come next: at the start, or after a colon, a comma or an opening bracket.
func (n *Nesting) WantsValue() bool {
	return !n.inString && (n.last == 0 || n.last == '[' || n.last == ',' || n.last == ':')
}

// Accepts reports whether a line can come next, as far as its single bytes show. It changes nothing.
// What follows the end of the value is not looked at, since a logger may add to the line.
func (n Nesting) Accepts(line []byte) bool {
	for i, c := range line {
		if !n.inString && c > ' ' && !n.acceptsByte(c) {
			return false
		}
		_, closed := n.Feed(line[i : i+1])
		if closed {
			break
		}
	}
	return true
}

func (n *Nesting) acceptsByte(c byte) bool {
	switch {
	case c == ':':
		return n.last == '"'
	case c == ',' || c == '}' || c == ']':
		return true
	case c == '{' || c == '[':
		return n.WantsValue()
	case c == '"':
		return n.WantsValue() || n.last == '{'
	case n.last == '"' || n.last == '}' || n.last == ']':
		return false
	}
	return strings.IndexByte("0123456789+-.Eaeflnrstu", c) >= 0 // numbers, true, false and null
}

// BetweenTokens reports whether a line break before next would be legal JSON.
func (n *Nesting) BetweenTokens(next []byte) bool {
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

// Complete returns the text that was fed, without a trailing comma, and with its open string and brackets closed.
// The result need not be JSON, as where the text stops after a field's name.
func (n Nesting) Complete(text []byte) JSON {
	text = slices.Clip(bytes.TrimRight(text, ", \t\r\n"))
	if n.inString {
		text = append(text, '"')
	}
	for level := range n.depth {
		text = append(text, "}]"[n.arrays>>level&1])
	}
	return text
}
