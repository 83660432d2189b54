package input

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
)

// quotedLine reads the quoted values of a line that hold a stream: a logfmt or CSV field, or Python's
// repr of bytes or a string, alone or in a list. Brace is where the line's first object begins.
func (t *text) quotedLine(l *frame.Line, brace int) bool {
	line := l.Text
	took := false
	var from carrier
	for {
		open := t.openingQuote(line, brace)
		if open < 0 {
			return took
		}
		isBytes := isBytesLiteral(line, open)
		isCSV := line[open] == '"' && startsWith(line[brace:], `{""`)
		piece, size := unquote(line[open:], isBytes, isCSV)
		end := open + size
		if end < brace && brace < len(line) && !isBytes { // The object stands after the quotes.
			return took
		}

		rest := line[end:]
		if !took {
			from = t.carrierIn(l, line[:open], rest)
		}
		from.slot = slotOf(line, open)
		from.certain = isBytes
		if t.carry(piece, from) {
			took = true
			t.log.slot = from.slot
		}
		if !took || !startsWith(rest, ",") {
			return took
		}
		line = rest
		brace -= end
		if brace < 0 {
			brace = firstObject(rest)
		}
	}
}

// slotOf returns the word that ends in the quote at an offset, such as msg=" or b'.
func slotOf(line []byte, open int) string {
	return string(line[bytes.LastIndexAny(line[:open], " \t[(,")+1 : open+1])
}

func isBytesLiteral(line []byte, quote int) bool {
	return quote > 0 && line[quote-1] == 'b' && standsAlone(line, quote-1)
}

// openingQuote returns where the quoted value begins that may hold a stream, or -1.
func (t *text) openingQuote(line []byte, brace int) int {
	before := line[:brace]
	if !bytes.ContainsAny(before, `"'`) {
		return -1
	}
	for at, c := range before {
		if (c == '\'' || c == '"') && isBytesLiteral(line, at) {
			return at
		}
	}
	if at := t.log.familiarQuote(line, brace); at >= 0 {
		return at
	}
	after := line[min(brace+1, len(line)):]
	if startsWith(after, `\`) || startsWith(after, `""`) { // The object's own quotes are escaped.
		if at := lastPlainQuote(before); at >= 0 {
			return at
		}
	}
	at := bytes.LastIndexByte(before, '\'')
	if at >= 0 && standsAlone(line, at) && bytes.IndexByte(after, '\'') >= 0 {
		return at
	}
	return -1
}

// familiarQuote returns where a value begins that stands as the earlier pieces did, or -1.
func (s *logState) familiarQuote(line []byte, brace int) int {
	if s.slot == "" {
		return -1
	}
	hasObject := brace < len(line)
	if done := bytes.Index(line[:brace], []byte("[DONE]")); done >= 0 && !hasObject {
		at := bytes.LastIndexAny(line[:done], `"'`)
		if at >= 0 && standsAlone(line, at) {
			return at
		}
	}
	isBareQuote := len(s.slot) == 1
	at := bytes.Index(line[:brace], []byte(s.slot))
	if at < 0 || (isBareQuote && hasObject) {
		return -1
	}
	return at + len(s.slot) - 1
}

// lastPlainQuote returns the offset of the last double quote that is not escaped, or -1.
func lastPlainQuote(text []byte) int {
	for at := len(text) - 1; at >= 0; at-- {
		if text[at] == '"' && (at == 0 || text[at-1] != '\\') {
			return at
		}
	}
	return -1
}

// standsAlone reports whether what is at an offset begins a value, and is not the end of a word.
func standsAlone(line []byte, at int) bool {
	return at == 0 || strings.IndexByte(" \t=:[(,", line[at-1]) >= 0
}

// escapedLine reads a payload that was copied out of a quoted value, without the quotes.
func (t *text) escapedLine(l *frame.Line, brace int) bool {
	if !startsWith(l.Text[brace:], `{\"`) {
		return false
	}
	piece, _ := unquote(slices.Concat([]byte{'"'}, l.Text, []byte{'"'}), false, false)
	return t.carry(piece, t.carrierIn(l, nil, nil))
}

// cutQuoted returns what stands inside the quotes that text begins with, and where they end.
// A quote inside is escaped by a backslash, or in CSV by doubling it.
func cutQuoted(text []byte, isCSV bool) (inside []byte, end int) {
	for at := 1; at < len(text); at++ {
		switch {
		case isCSV && startsWith(text[at:], `""`), !isCSV && text[at] == '\\':
			at++
		case text[at] == text[0]:
			return text[1:at], at + 1
		}
	}
	return text[1:], len(text)
}

// unquote undoes the escapes of JSON, Go, Python or CSV, and returns where the value ends.
func unquote(quoted []byte, isBytes, isCSV bool) (text []byte, end int) {
	inside, end := cutQuoted(quoted, isCSV)
	if isCSV {
		return bytes.ReplaceAll(inside, []byte(`""`), []byte(`"`)), end
	}
	if utf8.Valid(inside) {
		text, err := jsontext.AppendUnquote(nil, quoted[:end])
		if err == nil {
			return text, end
		}
	}
	return literal.Unescape(inside, isBytes || quoted[0] == '"'), end
}
