package validate

import (
	"bytes"
	"fmt"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

var textRules = []*stream.Rule{replacementCharacter, mojibake, repetition}

var replacementCharacter = &stream.Rule{
	ID:       "text-broken-character",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A character of the text was lost and replaced by U+FFFD",
	Advice: "When a token or a network read ends inside a character, keep its bytes for the next one. " +
		"Decoding each piece by itself is the usual cause.",
	Basis:       "Decoders put U+FFFD for bytes that are not UTF-8",
	ExplainedBy: []*stream.Rule{assemble.SurrogateLone, assemble.InvalidUTF8, mojibake},
}

var mojibake = &stream.Rule{
	ID:       "text-mojibake",
	Severity: stream.SeverityWarning,
	Blame:    stream.ServerOrCapture,
	Summary:  "The text is garbled, because UTF-8 was read as Latin-1 or Windows-1252",
	Advice: "Decode the stream as UTF-8 at every hop. Some HTTP libraries, such as Python's requests, " +
		"assume Latin-1 for text/event-stream unless the content type names a charset.",
	Basis: "The characters, written back as single bytes, are valid UTF-8. Text in code or in quotes is not counted",
}

var repetition = &stream.Rule{
	ID:       "text-loop",
	Severity: stream.SeverityWarning,
	Blame:    stream.Model,
	Summary:  "The model repeats itself",
	Advice: "Check the sampling settings, such as the temperature and the repetition penalty, and the chat template. " +
		"The stream is well formed, but its tokens are wasted.",
	Basis: "One piece of text 8 times over at the token limit or a cut, or for 1,000 bytes anywhere",
}

// checkText checks what the model wrote in one choice: its reasoning, its content and its calls.
func (r *review) checkText(c *stream.Choice) {
	r.checkProse(c, "reasoning", &c.Reasoning)
	r.checkProse(c, "content", &c.Content)
	r.checkBareCall(c)
	r.checkReasoningInContent(c)
	r.checkErrorAsContent(c)
	for _, call := range c.Calls {
		r.checkCallMarkup(call)
		r.checkCharacters(c, "arguments", &call.Arguments)
		if c.Outcome == stream.HitLimit { // Whole arguments may well be repetitive data.
			r.checkLoop(c, "arguments", &call.Arguments)
		}
	}
}

func (r *review) checkProse(c *stream.Choice, name string, text *stream.Text) {
	if text.Len() == 0 {
		return
	}
	r.checkMarkup(name, text)
	r.checkCharacters(c, name, text)
	r.checkLoop(c, name, text)
}

func (r *review) checkCharacters(c *stream.Choice, name string, text *stream.Text) {
	const replacement = "\ufffd"
	at := bytes.Index(text.Bytes(), []byte(replacement))
	cutByLimit := at+len(replacement) == text.Len() && r.wasCut(c)
	if at >= 0 && !cutByLimit {
		r.flagText(replacementCharacter, text, at, "a character of the "+name+" has been replaced by U+FFFD")
	}

	garbled, found := firstGarbled(text.Bytes())
	if found {
		shown := excerpt.Quote(text.Bytes()[garbled.start:garbled.end])
		message := fmt.Sprintf("the %s holds %s, which is %q read in the wrong encoding", name, shown, garbled.meant)
		r.flagText(mojibake, text, garbled.start, message)
	}
}

// wasCut reports whether anything but the model ended a choice.
func (r *review) wasCut(c *stream.Choice) bool {
	if c.Outcome == "" {
		return !r.Complete
	}
	return c.Outcome != stream.Stopped && c.Outcome != stream.CalledTools
}

// What counts as a loop. Lengths are in bytes.
const (
	longestLoopUnit = 400
	leastRepeats    = 8
	leastLoopAtCut  = 120  // at the end of a text that the model did not end by itself
	leastLoopInside = 1000 // anywhere else
	longestCounted  = 1 << 16
)

// A loop is text[start:end], which repeats its first unit bytes.
type loop struct {
	start, end, unit int
}

func (r *review) checkLoop(c *stream.Choice, name string, text *stream.Text) {
	wasCut := r.wasCut(c)
	l, found := lastLoop(text.Bytes(), wasCut)
	if !found {
		return
	}
	unit := excerpt.Quote(text.Bytes()[l.start : l.start+l.unit])
	message := fmt.Sprintf("the %s repeats %s at least %d times", name, unit, (l.end-l.start)/l.unit)
	r.flagText(repetition, text, l.start+l.unit, message)
}

// lastLoop looks for a loop at the end of text, and then at every leastLoopInside bytes before it.
func lastLoop(text []byte, wasCut bool) (loop, bool) {
	if wasCut {
		if l, found := loopEnding(text, leastLoopAtCut); found {
			return l, true
		}
	}
	for end := len(text); end >= leastLoopInside; end -= leastLoopInside {
		l, found := loopEnding(text[:end], leastLoopInside)
		// A ruled line, a table or a row of zeros is no loop.
		if found && bytes.ContainsFunc(text[l.start:l.start+l.unit], unicode.IsLetter) {
			return l, true
		}
		if found {
			end = l.start + leastLoopInside // Go on from before it.
		}
	}
	return loop{}, false
}

// loopEnding finds the shortest unit that the end of text repeats for at least the given length.
func loopEnding(text []byte, least int) (loop, bool) {
	if len(text) < least {
		return loop{}, false
	}
	// If the last few bytes have not come shortly before, nothing repeats.
	const probe = 16
	recent := text[max(0, len(text)-probe-longestLoopUnit) : len(text)-1]
	if !bytes.Contains(recent, text[len(text)-probe:]) {
		return loop{}, false
	}
	for unit := 1; unit <= min(longestLoopUnit, len(text)/leastRepeats); unit++ {
		start := len(text) - unit
		for start > 0 && text[start-1] == text[start-1+unit] && len(text)-start < longestCounted {
			start--
		}
		if len(text)-start >= max(least, leastRepeats*unit) {
			return loop{start: start, end: len(text), unit: unit}, true
		}
	}
	return loop{}, false
}
