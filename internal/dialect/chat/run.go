package chat

import (
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// mayRun reports whether the decoder keeps no state that another chunk like this one would change.
func (d *decoder) mayRun(c *chunk) bool {
	sawUsage := c.usage.NonEmpty() || d.usage.reports > 0
	return !sawUsage && !d.changedState && d.routingAt.Line == 0 && c.choices.Len() == 1
}

// offerRun tells the builder of a chunk whose one choice adds nothing but a string.
func (d *decoder) offerRun(c *chunk) {
	var text, copyOfText payload.Value
	for m := range c.choices.First().Get("delta").Children() {
		switch name := string(m.Key()); {
		case !m.NonEmpty() || name == "role":
		case d.Lean() && name == "channel": // Groq's label, which is not kept.
		case d.Lean() && name == "reasoning_details" && isOnlyText(m):
			copyOfText = textOfDetail(m.First())
		case text.Exists():
			return
		case name == "content" || name == "reasoning_content" || name == "reasoning":
			text = m
		case name == "tool_calls" && m.Len() == 1 && !m.First().Dig("function.name").NonEmpty():
			text = m.First().Dig("function.arguments")
		default:
			return
		}
	}
	run := assemble.Run{Text: text, Free: [...]payload.Value{c.padding, copyOfText, {}}}
	if d.Created != nil { // Only the first is kept.
		run.Free[2] = c.created
	}
	d.Offer(run)
}

// isOnlyText reports whether OpenRouter's reasoning_details hold one piece of text, and no signature.
func isOnlyText(details payload.Value) bool {
	entry := details.First()
	isSigned := entry.Get("signature").NonEmpty() || entry.Get("data").NonEmpty()
	return details.Len() == 1 && textOfDetail(entry).NonEmpty() && !isSigned
}

func textOfDetail(entry payload.Value) payload.Value {
	return entry.Get("text").Or(entry.Get("summary"))
}

// noteKept records whether a vendor's member of the current chunk adds to what is kept of it.
func (d *decoder) noteKept(adds bool) {
	if adds && !d.Lean() {
		d.changedState = true
	}
}
