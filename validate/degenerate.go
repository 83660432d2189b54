package validate

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// These rules find output that is well formed and useless.

var repetition = &stream.Rule{
	ID:       "text-loop",
	Severity: stream.SeverityWarning,
	Blame:    stream.Model,
	Summary:  "The model repeats itself",
	Advice: "Check the sampling settings, such as the temperature and the repetition penalty, and the chat template. " +
		"The stream is well formed, but its tokens are wasted.",
	Basis: "One piece of text 8 times over at the token limit or a cut, or for 1,000 bytes anywhere. " +
		"Ruled lines and rows of numbers count only from 1,000 characters, and only at a cut",
	ExplainedBy: []*stream.Rule{whitespaceFlood},
}

var whitespaceFlood = &stream.Rule{
	ID:       "text-whitespace",
	Severity: stream.SeverityWarning,
	Blame:    stream.Model,
	Summary:  "The output holds a flood of white space",
	Advice: "If the output is constrained to JSON, ask for JSON in the prompt too, or limit white space in the " +
		"server's grammar. Otherwise check the sampling settings. A higher token limit only makes the flood longer.",
	Basis: "1,000 characters of white space in a row, or 120 at the token limit or a cut",
}

// What counts as a loop, in bytes, or as a flood, in characters.
const (
	maxLoopUnit  = 400
	minRepeats   = 8
	minRunAtCut  = 120  // at the end of a text that the model did not end by itself
	minRunInside = 1000 // anywhere else
	maxCounted   = 1 << 16
)

// wasCut reports whether anything but the model ended a choice.
func (r *review) wasCut(c *stream.Choice) bool {
	if c.Outcome == "" {
		return !r.Complete
	}
	return c.Outcome != stream.Stopped && c.Outcome != stream.CalledTools
}

func (r *review) checkWhitespace(c *stream.Choice, kind stream.DeltaKind, text *stream.Text) {
	all := text.Bytes()
	// Any run that is long enough holds one of the offsets that are tried.
	for at := len(all); at > 0; at -= minRunInside {
		for at < len(all) && !utf8.RuneStart(all[at]) {
			at++
		}
		start := len(bytes.TrimRightFunc(all[:at], isBlank))
		end := len(all) - len(bytes.TrimLeftFunc(all[at:], isBlank))
		length := utf8.RuneCount(all[start:end])
		runsToCut := end == len(all) && r.wasCut(c)
		if length >= minRunInside || (runsToCut && length >= minRunAtCut) {
			message := fmt.Sprintf("%d characters of white space come in a row in the %s", length, kind)
			r.flag(whitespaceFlood, text.Locate(start), message)
			return
		}
	}
}

func isBlank(c rune) bool {
	const zeroWidth = "\u200b\u200c\u200d\u2060\ufeff"
	return unicode.IsSpace(c) || (c > unicode.MaxLatin1 && strings.ContainsRune(zeroWidth, c))
}

// A loop is text[start:end], which repeats its first unit bytes.
type loop struct {
	start, end, unit int
}

func (r *review) checkLoop(c *stream.Choice, kind stream.DeltaKind, text *stream.Text) {
	l, found := lastLoop(text.Bytes(), r.wasCut(c))
	if !found {
		return
	}
	unit := excerpt.Quote(text.Bytes()[l.start : l.start+l.unit])
	message := fmt.Sprintf("the %s repeats %s at least %d times", kind, unit, (l.end-l.start)/l.unit)
	r.flagText(repetition, text, l.start+l.unit, message)
}

// lastLoop looks for a loop at the end of text, and then at every minRunInside bytes before it.
func lastLoop(text []byte, wasCut bool) (loop, bool) {
	if wasCut {
		l, found := loopEnding(text, minRunAtCut)
		repeated := text[l.start:l.end]
		if found && (!isLayout(repeated) || utf8.RuneCount(repeated) >= minRunInside) {
			return l, true
		}
	}
	for end := len(text); end >= minRunInside; end -= minRunInside {
		l, found := loopEnding(text[:end], minRunInside)
		if found && bytes.ContainsFunc(text[l.start:l.start+l.unit], unicode.IsLetter) {
			return l, true
		}
		if found {
			end = l.start + minRunInside // Go on from before it.
		}
	}
	return loop{}, false
}

// isLayout reports whether text may be a ruled line, the border of a table or a row of numbers.
func isLayout(text []byte) bool {
	return !bytes.ContainsFunc(text, func(c rune) bool {
		isDrawing := '\u2500' <= c && c <= '\u25ff' // box drawing, blocks and shapes
		return !isDrawing && !unicode.In(c, unicode.Dash, unicode.Digit, unicode.White_Space) &&
			!strings.ContainsRune("=_*#~+|/:.,[]·•…\ufffd", c)
	})
}

// loopEnding finds the shortest unit that the end of text repeats for at least minLength bytes.
func loopEnding(text []byte, minLength int) (loop, bool) {
	if len(text) < minLength {
		return loop{}, false
	}
	// If the last few bytes have not come shortly before, nothing repeats.
	const tail = 16
	recent := text[max(0, len(text)-tail-maxLoopUnit) : len(text)-1]
	if !bytes.Contains(recent, text[len(text)-tail:]) {
		return loop{}, false
	}
	for unit := 1; unit <= min(maxLoopUnit, len(text)/minRepeats); unit++ {
		start := len(text) - unit
		for start > 0 && text[start-1] == text[start-1+unit] && len(text)-start < maxCounted {
			start--
		}
		if len(text)-start >= max(minLength, minRepeats*unit) {
			return loop{start: start, end: len(text), unit: unit}, true
		}
	}
	return loop{}, false
}
