package payload

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner checks the syntax of a document and notes where each value is, in one pass.
// Reading tokens from a JSON library takes three times as long, and parsing is most of what ssescope does.
// The tests hold it to agree with encoding/json on what is valid.
//
// Its methods take the offset at which a value begins, and return the one at which it ends, or failed.
type scanner struct {
	doc        *document
	depth      int
	wholeNodes int          // up to the last field of the outermost object that is known to be whole
	pastLimit  *SyntaxError // set if that is why it failed
}

const failed = -1

func (s *scanner) value(at int, parent int32, key name) int {
	doc := s.doc
	data := doc.data
	if at >= len(data) {
		return failed
	}
	if len(doc.nodes) == MaxValues {
		s.pastLimit = &SyntaxError{Offset: at, Limit: true, cause: errWide}
		return failed
	}
	index := int32(len(doc.nodes))
	// The fields are set in place, because copying a node that has just been built stalls the processor.
	doc.nodes = append(doc.nodes, node{})
	n := &doc.nodes[index]
	n.start = int32(at)
	n.at = index
	n.next = index + 1
	n.parent = parent
	n.key = key

	length := 0
	switch data[at] {
	case '"':
		n.kind = String
		end := endOfPlainWords(data, at+1)
		length = end + 1 - at
		if !hasByte(data, end, '"') {
			length, n.escaped = s.string(data[at:])
		}
	case '{':
		n.kind = Object
		return s.container(at, index, '}')
	case '[':
		n.kind = Array
		return s.container(at, index, ']')
	case 'n':
		n.kind = Null
		length = literalLength(data[at:], "null")
	case 't':
		n.kind = Bool
		length = literalLength(data[at:], "true")
	case 'f':
		n.kind = Bool
		length = literalLength(data[at:], "false")
	default:
		n.kind = Number
		length, n.fractional = scanNumber(data[at:])
	}
	if length == 0 {
		return failed
	}
	n.end = int32(at + length)
	return at + length
}

// container reads an object or an array, whose node has been added.
func (s *scanner) container(at int, index int32, closer byte) int {
	if s.depth == MaxDepth {
		s.pastLimit = &SyntaxError{Offset: at, Limit: true, cause: errDeep}
		return failed
	}
	s.depth++
	at = skipSpace(s.doc.data, at+1)
	if hasByte(s.doc.data, at, closer) {
		return s.close(at, index)
	}
	return s.children(at, index, closer)
}

// children reads the rest of a container, from where one of its fields or elements begins.
func (s *scanner) children(at int, index int32, closer byte) int {
	data := s.doc.data
	for {
		var key name
		if closer == '}' {
			// Nearly every name is plain and has its colon right after it, and is read here without a call.
			end := endOfPlainWords(data, at+1)
			if end+1 < len(data) && data[at] == '"' && data[end] == '"' && data[end+1] == ':' {
				key = name{start: uint32(at + 1), end: uint32(end)}
				at = skipSpace(data, end+len(`":`))
			} else {
				key, at = s.name(at)
			}
		}
		if at != failed {
			at = s.value(at, index, key)
		}
		if at == failed {
			return failed
		}
		if index == 0 {
			s.noteWhole(at)
		}
		at = skipSpace(data, at)
		switch {
		case at == len(data):
			return failed
		case data[at] == ',':
			at = skipSpace(data, at+1)
		case data[at] == closer:
			return s.close(at, index)
		default:
			return failed
		}
	}
}

// close ends a container at its closing bracket.
func (s *scanner) close(at int, index int32) int {
	s.depth--
	n := &s.doc.nodes[index]
	n.end = int32(at + 1)
	n.next = int32(len(s.doc.nodes))
	return at + 1
}

// noteWhole records that a field of the outermost value has ended, unless it is a number that the text may have cut.
func (s *scanner) noteWhole(end int) {
	data := s.doc.data
	if end < len(data) || !isDigit(data[end-1]) {
		s.wholeNodes = len(s.doc.nodes)
	}
}

// name reads a field's name and its colon, and returns where its value begins.
func (s *scanner) name(at int) (name, int) {
	data := s.doc.data
	if !hasByte(data, at, '"') {
		return name{}, failed
	}
	length, escaped := s.string(data[at:])
	colon := skipSpace(data, at+length)
	if length == 0 || !hasByte(data, colon, ':') {
		return name{}, failed
	}
	key := name{start: uint32(at + 1), end: uint32(at + length - 1)}
	if escaped {
		key = s.doc.addName(data[at : at+length])
	}
	return key, skipSpace(data, colon+1)
}

// addName undoes the escapes of a quoted name, and keeps it among the document's names.
func (doc *document) addName(quoted []byte) name {
	if !doc.hasEscapedNames() {
		doc.names = slices.Clip(doc.names) // The next append must copy the data.
	}
	start := len(doc.names)
	doc.names, _ = jsontext.AppendUnquote(doc.names, quoted) // Broken characters become U+FFFD.
	return name{start: uint32(start), end: uint32(len(doc.names))}
}

// string measures a string, and reports whether it must be unquoted before use.
func (s *scanner) string(text []byte) (length int, escaped bool) {
	length, escaped, validUTF8 := scanString(text)
	if !validUTF8 {
		s.doc.validUTF8 = false
		return length, true
	}
	return length, escaped
}

// hasByte reports whether the text has c at an offset. Comparing without a sign spares a second check of the bounds.
func hasByte(text []byte, at int, c byte) bool { return uint(at) < uint(len(text)) && text[at] == c }

func skipSpace(data []byte, at int) int {
	for uint(at) < uint(len(data)) && data[at] <= ' ' && isSpace(data[at]) {
		at++
	}
	return at
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func literalLength(text []byte, literal string) int {
	if len(text) >= len(literal) && string(text[:len(literal)]) == literal {
		return len(literal)
	}
	return 0
}

// These have one bit set in each byte of a word: the lowest, and the highest.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func word(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }

// stopsIn sets the high bit of the first byte of a word that is a quote, a backslash or a control character.
// Later bytes may have theirs set too.
func stopsIn(w uint64) uint64 { return subtractStops(w) &^ w & highBits }

// subtractStops makes those bytes negative, which sets their high bits. Bytes outside ASCII may keep theirs.
func subtractStops(w uint64) uint64 {
	// Flipping one bit swaps the quote with the space, so that it comes right after the control characters.
	const flip = '"' ^ ' '
	quotesAndControls := (w ^ (flip * lowBits)) - (' '+1)*lowBits
	backslashes := (w ^ ('\\' * lowBits)) - lowBits
	return quotesAndControls | backslashes
}

// endOfPlainWords is like endOfPlain, but may stop in the last seven bytes of the text. It is small enough to inline.
func endOfPlainWords(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		w := word(text[at : at+8 : at+8])
		if stops := (subtractStops(w) | w) & highBits; stops != 0 {
			return at + bits.TrailingZeros64(stops)/8
		}
	}
	return at
}

// endOfPlain returns the end of the ASCII characters at an offset that stand for themselves in a string.
func endOfPlain(text []byte, at int) int {
	at = endOfPlainWords(text, at)
	for at < len(text) && isPlain(text[at]) {
		at++
	}
	return at
}

func isPlain(c byte) bool { return ' ' <= c && c < utf8.RuneSelf && c != '"' && c != '\\' }

// scanString measures the string that text begins with, quotes and all. The length is 0 if it is not valid JSON.
func scanString(text []byte) (length int, escaped, validUTF8 bool) {
	validUTF8 = true
	for at := endOfPlain(text, 1); at < len(text); at = endOfPlain(text, at) {
		switch c := text[at]; {
		case c == '"':
			return at + 1, escaped, validUTF8
		case c >= utf8.RuneSelf:
			start := at
			for at < len(text) && text[at] >= utf8.RuneSelf {
				at++
			}
			validUTF8 = validUTF8 && utf8.Valid(text[start:at])
		default:
			n := escapeLength(text[at:])
			if n == 0 {
				return 0, false, true
			}
			escaped = true
			at += n
		}
	}
	return 0, false, true
}

// escapeLength measures the escape that text begins with. It is 0 if there is no valid one.
func escapeLength(text []byte) int {
	const unicodeLength = len(`\u0000`)
	if len(text) < 2 || text[0] != '\\' {
		return 0
	}
	switch text[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	case 'u':
		if len(text) >= unicodeLength && isHex(text[2]) && isHex(text[3]) && isHex(text[4]) && isHex(text[5]) {
			return unicodeLength
		}
	}
	return 0
}

func isHex(c byte) bool { return isDigit(c) || ('a' <= c && c <= 'f') || ('A' <= c && c <= 'F') }

// scanNumber measures the number that text begins with. The length is 0 for one that is not valid.
func scanNumber(text []byte) (length int, fractional bool) {
	at := 0
	if hasByte(text, at, '-') {
		at++
	}
	if hasByte(text, at, '0') {
		at++
	} else {
		at = afterDigits(text, at)
	}
	endOfInteger := at
	if at > 0 && hasByte(text, at, '.') {
		at = afterDigits(text, at+1)
	}
	if at > 0 && (hasByte(text, at, 'e') || hasByte(text, at, 'E')) {
		at++
		if hasByte(text, at, '+') || hasByte(text, at, '-') {
			at++
		}
		at = afterDigits(text, at)
	}
	return at, at > endOfInteger
}

// afterDigits returns the end of the digits at an offset, or 0 if there are none.
func afterDigits(text []byte, from int) int {
	at := from
	for at < len(text) && isDigit(text[at]) {
		at++
	}
	if at == from {
		return 0
	}
	return at
}
