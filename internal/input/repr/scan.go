package repr

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Find returns where the first printed object of a line seems to begin, or -1.
// It gives up at a JSON object, whose strings may hold anything.
func Find(line []byte) int {
	for at, c := range line {
		switch c {
		case '(':
			start := nameStart(line, at)
			if isClass(line[start:at]) && beginsKeywords(line[at+1:]) {
				return start
			}
		case '=':
			start := nameStart(line, at)
			if start < at && beginsPrintedValue(line[at+1:]) {
				return start
			}
		case '{':
			inside := bytes.TrimLeft(line[at+1:], " ")
			if BeginsField(inside) {
				return at
			}
			if len(inside) > 0 && (inside[0] == '"' || inside[0] == '\\') {
				return -1
			}
		}
	}
	return -1
}

// BeginsField reports whether text begins like a field of a printed dict, and unlike one of JSON.
func BeginsField(text []byte) bool {
	if len(text) > 1 && text[0] == '\'' {
		return true
	}
	text = bytes.TrimPrefix(text, []byte(":"))
	size := nameLength(text)
	rest := text[size:]
	return size > 0 && (bytes.HasPrefix(rest, []byte(": ")) || bytes.HasPrefix(rest, []byte("=>")))
}

func isClass(name []byte) bool {
	return len(name) > 0 && (isUpper(name[0]) || string(name) == "namespace")
}

// beginsKeywords reports whether text begins with name=, or is the end of a line that may go on with it.
func beginsKeywords(text []byte) bool {
	size := nameLength(text)
	endsLine := size == len(text) || len(bytes.TrimLeft(text, " ")) == 0
	return endsLine || (size > 0 && text[size] == '=')
}

// beginsPrintedValue tells the value of a printed field from that of a logger's key=value.
func beginsPrintedValue(text []byte) bool {
	switch {
	case len(text) == 0, string(text) == "'{": // The latter begins a shell's variable that holds JSON.
		return false
	case text[0] == '"': // Python chooses these quotes only for a string that holds the others.
		end := bytes.IndexAny(text[1:], `"'`)
		return end >= 0 && text[1+end] == '\''
	case text[0] == '\'' || text[0] == '[':
		return true
	}
	size := nameLength(text)
	isCall := size < len(text) && text[size] == '(' && isClass(text[:size])
	return isCall || string(text[:size]) == "None"
}

// nameStart returns where the name begins that ends at an offset.
func nameStart(line []byte, end int) int {
	start := end
	for start > 0 && isNameByte(line[start-1]) {
		start--
	}
	if start < end && !isNameStart(line[start]) {
		return end
	}
	return start
}

func nameLength(text []byte) int {
	if len(text) == 0 || !isNameStart(text[0]) {
		return 0
	}
	size := 1
	for size < len(text) && isNameByte(text[size]) {
		size++
	}
	return size
}

// A scanner follows brackets and strings, which shows where an object that spans lines may end.
type scanner struct {
	depth   int
	quote   byte // of the open string, or 0
	isBytes bool
	triple  bool
	escaped bool
}

// Feed reads the next line of the object, and reports whether the outermost bracket closed in it.
func (s *scanner) Feed(line []byte) (closed bool) {
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case s.escaped:
			s.escaped = false
		case s.quote != 0 && !s.triple:
			s.escaped = c == '\\'
			if c == s.quote || (s.isBytes && bytes.HasSuffix(line[:i+1], []byte(shortenedBytes))) {
				s.quote = 0
			}
		case c == '"' && bytes.HasPrefix(line[i:], []byte(tripleQuote)):
			s.triple = !s.triple
			i += len(tripleQuote) - 1
			for !s.triple && i+1 < len(line) && line[i+1] == '"' {
				i++
			}
		case s.triple:
		case isQuote(c):
			s.quote = c
			s.isBytes = i > 0 && line[i-1] == 'b'
		case c == '(' || c == '[' || c == '{':
			s.depth++
		case c == ')' || c == ']' || c == '}':
			s.depth--
			closed = closed || s.depth <= 0
		}
	}
	return closed
}

// Balanced reports whether no bracket or string is open.
func (s *scanner) Balanced() bool { return s.depth <= 0 && s.quote == 0 && !s.triple }

// InString reports whether a string is open that cannot span lines, so that its line must have been wrapped.
func (s *scanner) InString() bool { return s.quote != 0 }

// InLongString reports whether a string is open whose line ends belong to it.
func (s *scanner) InLongString() bool { return s.triple }

func isQuote(c byte) bool     { return c == '\'' || c == '"' || c == '`' }
func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isUpper(c byte) bool     { return 'A' <= c && c <= 'Z' }
func isNameStart(c byte) bool { return isUpper(c) || ('a' <= c && c <= 'z') || c == '_' || c == '$' }
func isNameByte(c byte) bool  { return isNameStart(c) || isDigit(c) }
func isTypeByte(c byte) bool  { return isNameByte(c) || strings.IndexByte("[], .~", c) >= 0 }

func isHex(text []byte) bool { return len(bytes.TrimLeft(text, "0123456789abcdefABCDEF")) == 0 }

func digitsAt(text []byte) int { return len(text) - len(bytes.TrimLeft(text, "0123456789")) }

func isJSONNumber(text []byte) bool { return jsontext.Value(text).IsValid() }
