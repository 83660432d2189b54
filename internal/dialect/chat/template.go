package chat

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// mayRepeat reports whether another chunk like this one would change no state of the decoder.
func (d *decoder) mayRepeat(c *chunk) bool {
	hasNoUsage := !c.usage.NonEmpty() && d.usage.reports.Count == 0
	hasRunningUsage := c.usage.Kind() == payload.Object && c.usage.NonEmpty() && d.usage.secondAt.Line > 0
	isSteady := !d.changedState && d.routingAt.Line == 0 && (hasNoUsage || hasRunningUsage)
	return isSteady && !d.ModelStopped() && c.choices.Len() == 1
}

// setTemplate tells the fast path of a chunk whose one choice adds nothing but a string.
func (d *decoder) setTemplate(c *chunk) {
	var text, copyOfText payload.Value
	plain := true
	for m := range c.choices.First().Get("delta").Children() {
		if !m.NonEmpty() {
			continue
		}
		switch name := string(m.Key()); {
		case name == "role":
			plain = false
		case name == "channel" && d.Lean(): // Groq's label, which is not kept.
		case name == "reasoning_details" && d.Lean() && isOnlyText(m):
			copyOfText = textOfDetail(m.First())
			plain = false
		case text.Exists():
			return
		case name == "content" || name == "reasoning_content" || name == "reasoning" || name == "refusal":
			text = m
		case name == "tool_calls" && m.Len() == 1:
			entry := m.First()
			function := entry.Get("function")
			if function.Get("name").NonEmpty() {
				return
			}
			text = function.Get("arguments")
			hasOnlyIndexBeside := entry.Len() == 2 && entry.Get("index").Exists()
			plain = plain && hasOnlyIndexBeside
		default:
			return
		}
	}
	run := assemble.Template{Text: text, Varying: [...]payload.Value{c.padding, copyOfText, {}}, Plain: plain}
	if d.Created != nil && !bytes.Equal(d.Created, c.created.Raw()) { // It follows the clock, and the first is kept.
		run.Varying[2] = c.created
	}
	if c.usage.NonEmpty() {
		run.Usage = c.usage
		run.Reports = &d.usage.reports
	}
	d.SetTemplate(run)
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

// noteKept records whether a vendor's field of the current chunk adds to what is kept of it.
func (d *decoder) noteKept(adds bool) {
	if adds && !d.Lean() {
		d.changedState = true
	}
}
