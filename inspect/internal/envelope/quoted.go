package envelope

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// quotedLine reads the quoted values of a line that hold a stream: a logfmt or
// CSV field, or Python's repr of bytes or a string. Brace is where its first object begins.
func (t *text) quotedLine(l *frame.Line, brace int) bool {
	line, took := l.Text, false
	var from carrier
	for {
		open := t.openingQuote(line, brace)
		if open < 0 {
			return took
		}
		slot := line[bytes.LastIndexAny(line[:open], " \t[(,")+1 : open+1]
		isBytes := open > 0 && line[open-1] == 'b' && standsAlone(line, open-1)
		piece, end := unquote(line[open:], isBytes, line[open] == '"' && bytes.HasPrefix(line[brace:], []byte(`{""`)))
		if end+open < brace && brace < len(line) && !isBytes {
			return took
		}
		prefix, rest := line[:open], line[open+end:]
		if from.slot, from.certain = string(slot), isBytes; !took {
			from.key, from.Origin = connectionKey(prefix, rest), frame.Origin{Position: l.Position, At: t.in.clock.timeIn(prefix)}
		}
		if t.carry(piece, from) {
			took, t.log.slot = true, from.slot
		}
		if !took || !bytes.HasPrefix(rest, []byte{','}) { // a list of them
			return took
		}
		if line, brace = rest, brace-open-end; brace < 0 {
			brace = firstObject(rest)
		}
	}
}

// openingQuote returns where the quoted value begins that may hold a stream, or -1.
func (t *text) openingQuote(line []byte, brace int) int {
	before := line[:brace]
	if !bytes.ContainsAny(before, `"'`) {
		return -1
	}
	for at := 1; at < len(before); at++ {
		if (line[at] == '\'' || line[at] == '"') && line[at-1] == 'b' && standsAlone(line, at-1) {
			return at
		}
	}
	if done := bytes.Index(before, []byte("[DONE]")); done >= 0 && brace == len(line) && t.log.slot != "" {
		if at := bytes.LastIndexAny(line[:done], `"'`); at >= 0 && standsAlone(line, at) {
			return at
		}
	}
	if slot := t.log.slot; len(slot) > 1 || brace == len(line) && slot != "" {
		if at := bytes.Index(before, []byte(slot)); at >= 0 {
			return at + len(slot) - 1
		}
	}
	after := line[min(brace+1, len(line)):]
	if bytes.HasPrefix(after, []byte(`\`)) || bytes.HasPrefix(after, []byte(`""`)) {
		for at := len(before) - 1; at >= 0; at-- {
			if line[at] == '"' && (at == 0 || line[at-1] != '\\') {
				return at
			}
		}
	}
	at := bytes.LastIndexByte(before, '\'')
	if at >= 0 && standsAlone(line, at) && bytes.IndexByte(after, '\'') >= 0 {
		return at
	}
	return -1
}

// standsAlone reports whether what is at an offset begins a value, and is not the end of a word.
func standsAlone(line []byte, at int) bool {
	return at == 0 || bytes.IndexByte([]byte(" \t=:[(,"), line[at-1]) >= 0
}

// escapedLine reads a payload that was copied out of a quoted value, without the quotes.
func (t *text) escapedLine(l *frame.Line, brace int) bool {
	if !bytes.HasPrefix(l.Text[brace:], []byte(`{\"`)) {
		return false
	}
	piece, _ := unquote(slices.Concat([]byte{'"'}, l.Text, []byte{'"'}), false, false)
	return t.carry(piece, carrier{Origin: l.Origin()})
}

// unquote undoes the escapes of JSON, Go or Python, or the doubled quotes of CSV, and returns where the value ends.
func unquote(quoted []byte, isBytes, doubled bool) (text []byte, end int) {
	quote := quoted[0]
	for end = 1; end < len(quoted); end++ {
		if quoted[end] == '\\' && !doubled || doubled && bytes.HasPrefix(quoted[end:], []byte(`""`)) {
			end++
		} else if quoted[end] == quote {
			break
		}
	}
	inside := quoted[1:min(end, len(quoted))]
	end = min(end+1, len(quoted))
	if doubled {
		return bytes.ReplaceAll(inside, []byte(`""`), []byte(`"`)), end
	}
	if v := payload.JSON(quoted[:end]).Value(); v.Exists() && utf8.Valid(inside) {
		return v.Bytes(), end
	}
	for rest := string(inside); rest != ""; {
		char, multibyte, tail, err := strconv.UnquoteChar(rest, quote)
		switch {
		case rest[0] != '\\' || err != nil:
			text, tail = append(text, rest[0]), rest[1:]
		case multibyte || quote == '\'' && !isBytes: // in a Python string, \xe9 is a character
			text = utf8.AppendRune(text, char)
		default:
			text = append(text, byte(char))
		}
		rest = tail
	}
	return text, end
}
