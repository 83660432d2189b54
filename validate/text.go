package validate

import (
	"bytes"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

var textRules = []*stream.Rule{replacementCharacter, mojibake, repetition, whitespaceFlood, argumentsAtOnce}

var replacementCharacter = &stream.Rule{
	ID:       "text-broken-character",
	Severity: stream.SeverityWarning,
	Blame:    stream.ServerOrModel,
	Summary:  "A character of the text was lost and replaced by U+FFFD",
	Advice: "When a token or a network read ends inside a character, keep its bytes for the next one. " +
		"Decoding each piece by itself is the usual cause, though a model can also write U+FFFD or copy it.",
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

var argumentsAtOnce = &stream.Rule{
	ID:       "tool-arguments-at-once",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Summary:  "A call's long arguments come in one event",
	Advice: "Use a tool-call parser that streams, if the server has one. This is legal, but the stream is silent " +
		"while the model writes the call, so users see no progress and idle timeouts may fire.",
	Basis: "One fragment of 1,000 bytes or more holds nine tenths of the arguments",
}

// checkText checks what the model wrote in one choice: its reasoning, its content and its calls.
func (r *review) checkText(c *stream.Choice) {
	r.checkProse(c, stream.Reasoning, &c.Reasoning)
	r.checkProse(c, stream.Content, &c.Content)
	r.checkBareCall(c)
	r.checkReasoningInContent(c)
	r.checkErrorAsContent(c)
	for _, call := range c.Calls {
		r.checkCallMarkup(call)
		r.checkCharacters(c, stream.CallFragment, &call.Arguments)
		r.checkWhitespace(c, stream.CallFragment, &call.Arguments)
		r.checkArgumentsStreamed(call)
		if c.Outcome == stream.HitLimit { // Whole arguments may well be repetitive data.
			r.checkLoop(c, stream.CallFragment, &call.Arguments)
		}
	}
}

func (r *review) checkProse(c *stream.Choice, kind stream.DeltaKind, text *stream.Text) {
	if text.Len() == 0 {
		return
	}
	r.checkMarkup(kind, text)
	r.checkCharacters(c, kind, text)
	r.checkWhitespace(c, kind, text)
	r.checkLoop(c, kind, text)
}

func (r *review) checkCharacters(c *stream.Choice, kind stream.DeltaKind, text *stream.Text) {
	const replacement = "\ufffd"
	at := bytes.Index(text.Bytes(), []byte(replacement))
	cutByLimit := at+len(replacement) == text.Len() && r.wasCut(c)
	if at >= 0 && !cutByLimit {
		r.flagText(replacementCharacter, text, at, "a character of the "+kind.String()+" has been replaced by U+FFFD")
	}

	garbled, found := firstGarbled(text.Bytes())
	if found {
		shown := excerpt.Quote(text.Bytes()[garbled.start:garbled.end])
		message := fmt.Sprintf("the %s holds %s, which is %q read in the wrong encoding", kind, shown, garbled.meant)
		r.flagText(mojibake, text, garbled.start, message)
	}
}

// minArgumentsAtOnce is the size in bytes from which a user notices the wait for a call.
const minArgumentsAtOnce = 1000

func (r *review) checkArgumentsStreamed(call *stream.Call) {
	size := call.Arguments.Len()
	if size < minArgumentsAtOnce || r.NonStreaming || r.dialect.WholeCalls || r.dialect.Application {
		return
	}
	middle := call.Arguments.Holding(size / 2)
	length := middle.End - middle.Start
	if length >= minArgumentsAtOnce && 10*length >= 9*size {
		message := fmt.Sprintf("%d bytes of the arguments of %s come in one event", length, excerpt.Quote(call.Name))
		r.flag(argumentsAtOnce, middle.Position, message)
	}
}
