package assemble

import (
	"bytes"
	"strconv"
	"unicode/utf16"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A half is the escape of a high surrogate that ended a piece, and waits for its other half.
type half struct {
	escape string
	at     stream.Position
	event  int
}

const escapeLen = len(`\ud83d`)

// unquote returns the text of the string v, which is valid until the next call.
// It joins a character whose two escapes are in consecutive pieces of a lane.
func (b *Builder) unquote(lane *stream.Text, v payload.Value) []byte {
	if len(b.halves) == 0 && !v.Escaped() || !v.NonEmpty() {
		return v.Bytes()
	}
	raw := v.Raw()
	waiting, waits := b.halves[lane]
	if !waits && !bytes.Contains(raw, []byte(`\ud`)) && !bytes.Contains(raw, []byte(`\uD`)) {
		b.scratch = v.AppendText(b.scratch[:0])
		return b.scratch
	}

	delete(b.halves, lane)
	text := append([]byte(waiting.escape), raw[1:len(raw)-1]...)
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			continue
		}
		unit := codeUnit(text[i:])
		switch isHigh := unit>>10 == 0xd800>>10; {
		case !utf16.IsSurrogate(unit):
			i++
		case isHigh && codeUnit(text[i+escapeLen:])>>10 == 0xdc00>>10:
			if waits && i == 0 {
				b.Flag(surrogateSplit, v, "a character is split between this chunk and "+lineName(waiting.at.Line))
			}
			i += 2*escapeLen - 1
		case isHigh && i+escapeLen == len(text):
			if b.halves == nil {
				b.halves = map[*stream.Text]half{}
			}
			b.halves[lane] = half{string(text[i:]), b.Locate(v), b.Events}
			text = text[:i]
		default:
			b.Flag(SurrogateLone, v, string(text[i:i+escapeLen])+" is half of a character, and its other half is not beside it")
			i += copy(text[i:], `\ufffd`) - 1
		}
	}
	return payload.JSON(`"` + string(text) + `"`).Value().Bytes()
}

// codeUnit returns the value of the \u escape that text begins with, or 0.
func codeUnit(text []byte) rune {
	if len(text) < escapeLen || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:escapeLen]), 16, 16)
	return rune(unit)
}

func (b *Builder) flushHalves() {
	var first half
	for lane, waiting := range b.halves {
		lane.Append([]byte("\ufffd"), waiting.at, waiting.event)
		if first.escape == "" || waiting.event < first.event {
			first = waiting
		}
	}
	if first.escape != "" && b.Complete {
		b.FlagAt(SurrogateLone, first.at, first.escape+" is half of a character, and its other half never comes")
	}
}
