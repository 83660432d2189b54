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

// unquote returns the text of the string v, which is valid until the next call.
// It joins a character whose two escapes are in consecutive pieces of a part's lane.
func (r *Reply) unquote(p *Part, v payload.Value) []byte {
	waits := p.lane.half != nil
	if !v.NonEmpty() || (!waits && !v.Escaped()) {
		return v.Bytes()
	}
	raw := v.Raw()
	if waits || mayHoldSurrogate(raw) {
		return r.unquoteSurrogates(p, v)
	}
	r.unquoted = v.AppendText(r.unquoted[:0])
	return r.unquoted
}

func mayHoldSurrogate(raw []byte) bool {
	for {
		at := bytes.IndexByte(raw, '\\')
		if at < 0 {
			return false
		}
		isSurrogate := raw[at+1] == 'u' && (raw[at+2] == 'd' || raw[at+2] == 'D')
		if isSurrogate {
			return true
		}
		raw = raw[at+len(`\n`):]
	}
}

func (r *Reply) unquoteSurrogates(p *Part, v payload.Value) []byte {
	waiting := p.lane.half
	p.lane.half = nil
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
			p.lane.half = &halfCharacter{origin: from, escape: bytes.Clone(text[i:])}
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
	for l := range c.lanes() {
		if l.half == nil {
			continue
		}
		l.add([]byte("\ufffd"), &l.half.origin)
		if c.reply.Complete { // Otherwise the cut explains it.
			message := string(l.half.escape) + " is half of a character, and its other half never comes"
			c.reply.FlagAt(SurrogateLone, l.half.at, message)
		}
		l.half = nil
	}
}
