package assemble

import (
	"unicode"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

var textInterrupted = &stream.Rule{
	ID:       "text-interrupted",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Summary:  "Reasoning and text alternate, and split a sentence of the answer",
	Advice: "Make the gateway send all the reasoning first, or keep one block open for each kind. A client that " +
		"shows each block apart breaks the sentence, and one that returns the last block loses the rest.",
	Basis: "A model reasons before it answers, or between calls of tools",
}

// checkAlternation looks for text that stops in the middle of a sentence, and goes on after nothing but reasoning.
func (c *Choice) checkAlternation() {
	var text, reasoning *Part // the latest text, and the reasoning that has followed it
	for _, p := range c.parts {
		switch {
		case p.withdrawn:
		case p.Kind != stream.PartText && p.Kind != stream.PartReasoning:
			text = nil
		case p.sent == 0:
		case p.Kind == stream.PartReasoning:
			reasoning = p
		default:
			if text != nil && reasoning != nil {
				c.checkSplit(text, reasoning)
			}
			text = p
			reasoning = nil
		}
	}
}

func (c *Choice) checkSplit(text, reasoning *Part) {
	const shownBytes = 30
	sent := text.SentText()
	last, _ := utf8.DecodeLastRune(sent)
	if !unicode.IsLetter(last) && !unicode.IsDigit(last) {
		return
	}
	start := max(0, len(sent)-shownBytes)
	for start > 0 && !utf8.RuneStart(sent[start]) {
		start--
	}
	message := "reasoning and text alternate, which splits the answer after " + excerpt.Quote(sent[start:])
	f := textInterrupted.At(reasoning.Position, message)
	f.Related = []stream.Related{Earlier(text.Position, "the text before it")}
	c.reply.Report(f)
}
