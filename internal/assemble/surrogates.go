package assemble

import (
	"bytes"
	"strconv"

	"github.com/ssescope/ssescope/internal/payload"
)

// A halfCharacter is the escape of a high surrogate that ended a piece, and waits for its other half.
type halfCharacter struct {
	origin
	escape []byte
}

const escapeLen = len(`\ud83d`)

// addString appends the text of the string v, and returns a copy of it that lasts for the current event.
// It joins a character whose two escapes are in consecutive pieces of the part's text.
func (p *Part) addString(v payload.Value) []byte {
	awaitsHalf := p.buffer.half != nil && v.NonEmpty()
	if !v.Escaped() && !awaitsHalf {
		return p.add(v.Bytes(), v)
	}
	var onStack [256]byte
	text := v.AppendText(onStack[:0])
	if awaitsHalf || bytes.Contains(text, []byte("\ufffd")) { // That is what half of a character is read as.
		return p.add(p.choice.reply.unquoteSurrogates(p, v), v)
	}
	return p.add(text, v)
}

func (r *Reply) unquoteSurrogates(p *Part, v payload.Value) []byte {
	waiting := p.buffer.half
	p.buffer.half = nil
	var text []byte
	if waiting != nil {
		text = waiting.escape
	}
	raw := v.Raw()
	text = append(text, raw[1:len(raw)-1]...)

	for i := 0; i < len(text); {
		unit := codeUnit(text[i:])
		switch {
		case text[i] != '\\':
			i++
		case !isHighSurrogate(unit) && !isLowSurrogate(unit):
			i += len(`\n`) // The rest of a longer escape holds no backslash.
		case isHighSurrogate(unit) && isLowSurrogate(codeUnit(text[i+escapeLen:])):
			if waiting != nil && i == 0 {
				message := "a character is split between this chunk and the one" + OnLine(waiting.at)
				r.FlagConflict(surrogateSplit, v, message, Earlier(waiting.at, "its first half"))
			}
			i += 2 * escapeLen
		case isHighSurrogate(unit) && i+escapeLen == len(text):
			from := origin{part: p, at: r.Locate(v), event: r.Events}
			p.buffer.half = &halfCharacter{origin: from, escape: bytes.Clone(text[i:])}
			text = text[:i]
		default:
			r.Flag(SurrogateLone, v,
				string(text[i:i+escapeLen])+" is half of a character, and its other half is not beside it")
			i += copy(text[i:], `\ufffd`)
		}
	}
	return payload.JSON(`"` + string(text) + `"`).Value().Bytes()
}

func isHighSurrogate(unit rune) bool { return 0xd800 <= unit && unit < 0xdc00 }

func isLowSurrogate(unit rune) bool { return 0xdc00 <= unit && unit < 0xe000 }

// codeUnit returns the value of the \u escape that text begins with, or 0.
func codeUnit(text []byte) rune {
	if len(text) < escapeLen || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:escapeLen]), 16, 16) // The parser has checked the digits.
	return rune(unit)
}

// endHalfCharacters ends each text that still waits for half of a character with U+FFFD.
func (c *Choice) endHalfCharacters() {
	for t := range c.buffers() {
		if t.half == nil {
			continue
		}
		t.add([]byte("\ufffd"), &t.half.origin)
		if c.reply.Complete { // Otherwise the cut explains it.
			message := string(t.half.escape) + " is half of a character, and its other half never comes"
			c.reply.FlagAt(SurrogateLone, t.half.at, message)
		}
		t.half = nil
	}
}
