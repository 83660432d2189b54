package chat

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// thinkingPart is the type of reasoning that comes as an entry of the content, and not in a field of its own.
const thinkingPart = "thinking"

// reasoning is what a choice has had of reasoning, which gateways send both as plain text and as typed entries.
type reasoning struct {
	// Clients know only some names of the plain text, and a server may send it under two.
	sentAsReasoningContent, sentAsReasoning bool
	// emptyField names a plain field that came as "", which some providers want back even so.
	emptyField string
	// firstField and firstAt say where the first text came.
	firstField string
	firstAt    stream.Position

	details entries // OpenRouter's reasoning_details
	blocks  entries // LiteLLM's thinking_blocks
}

// reasoningFields are the fields of one delta that hold reasoning.
type reasoningFields struct {
	plain, details, blocks payload.Value
}

// sawPlain takes one of the names of the plain text. The same text under two names counts once.
func (r *reasoning) sawPlain(fields *reasoningFields, m payload.Value) {
	if !m.NonEmpty() {
		if m.NonNull() && r.emptyField == "" {
			r.emptyField = m.Name()
		}
		return
	}
	if !fields.plain.Exists() {
		fields.plain = m
	}
	switch string(m.Key()) {
	case "reasoning_content":
		r.sentAsReasoningContent = true
	case "reasoning":
		r.sentAsReasoning = true
	}
}

func (d *decoder) readReasoning(c *choice, fields *reasoningFields) {
	counted := d.addReasoning(c, fields.plain, fields.plain)
	if fields.details.NonEmpty() {
		counted = d.readEntries(c, &c.reasoning.details, fields.details, counted)
	}
	if fields.blocks.NonEmpty() {
		d.readEntries(c, &c.reasoning.blocks, fields.blocks, counted)
	}
}

// addReasoning appends text that came in a field, and reports whether there was any.
func (d *decoder) addReasoning(c *choice, text, field payload.Value) bool {
	if !text.NonEmpty() {
		return false
	}
	r := &c.reasoning
	if r.firstField == "" {
		r.firstField = field.Name()
		r.firstAt = d.Locate(text)
	}
	c.AddText(stream.PartReasoning, r.firstField, text)
	return true
}

// readEntries reads a list of typed entries. Their text is added unless the delta's reasoning has been counted
// under another name. It reports whether it now has been.
func (d *decoder) readEntries(c *choice, joined *entries, list payload.Value, counted bool) bool {
	added := false
	for entry := range list.Children() {
		text := entry.Get("text").Or(entry.Get("summary")).Or(entry.Get("thinking"))
		if !d.Lean() {
			joined.add(entry, text)
		}
		if !counted && d.addReasoning(c, text, list) {
			added = true
		}
		if signature := entry.Get("signature").Or(entry.Get("data")); signature.NonEmpty() {
			c.sign(list.Name(), signature)
		}
	}
	return counted || added
}

// sign puts a signature on the reasoning that it ends, or else on a part of its own.
func (c *choice) sign(wireType string, signature payload.Value) {
	if !signature.NonEmpty() {
		return
	}
	part := c.LastPart()
	isFree := part != nil && part.Kind == stream.PartReasoning && (part.Signature == "" || signature.Is(part.Signature))
	if !isFree {
		part = c.Open(stream.PartReasoning, wireType, signature)
	}
	part.Sign(signature)
}

// thoughtSignature finds Gemini's signature in a field such as "extra_content": {"google": {…}}.
func thoughtSignature(extra payload.Value) payload.Value {
	return extra.First().Get("thought_signature")
}

// LangChain knows only the name reasoning_content, and the AI SDK also knows reasoning.
var (
	brokenByReasoning = reasoningField.Breaks.With(stream.LangChain, "drops it")
	brokenByOtherName = brokenByReasoning.With(stream.AISDK, "drops it")
)

func (d *decoder) checkReasoningField(c *choice) {
	r := &c.reasoning
	if r.firstField == "" || d.NonStreaming {
		return
	}
	message := "reasoning is in the field " + excerpt.Quote(r.firstField) + ", which OpenAI does not define"
	f := assemble.FindingAt(reasoningField, r.firstAt, message)
	switch {
	case r.sentAsReasoningContent:
	case r.sentAsReasoning:
		f.Breaks = brokenByReasoning
	default:
		f.Breaks = brokenByOtherName
	}
	d.Report(f)
}

// copyTo sets the fields of the message that the neutral reasoning does not hold.
func (r *reasoning) copyTo(message *payload.Members) {
	if r.emptyField != "" && r.firstField == "" {
		message.SetText(r.emptyField, "")
	}
	message.Set("reasoning_details", r.details.json())
	message.Set("thinking_blocks", r.blocks.json())
}

// entries joins typed entries that arrive in pieces.
type entries []*entry

type entry struct {
	fields    payload.Members
	textField string
	text      []byte
}

// add merges a piece into the last entry if it continues that, and otherwise begins one.
func (list *entries) add(piece, text payload.Value) {
	if len(*list) == 0 || !(*list)[len(*list)-1].continuedBy(piece, text) {
		*list = append(*list, new(entry))
	}
	last := (*list)[len(*list)-1]
	for m := range piece.Children() {
		if m.NonEmpty() || last.fields.Get(m.Name()) == nil {
			last.fields.Keep(m)
		}
	}
	if text.Kind() == payload.String {
		last.textField = text.Name()
		last.text = append(last.text, text.Bytes()...)
	}
}

func (e *entry) continuedBy(piece, text payload.Value) bool {
	sameType := bytes.Equal(e.fields.Get("type"), piece.Get("type").Raw())
	sameIndex := bytes.Equal(e.fields.Get("index"), piece.Get("index").Raw())
	textAfterSignature := e.fields.Get("signature").NonEmpty() && text.NonEmpty()
	return sameType && sameIndex && e.textField != "" && !textAfterSignature
}

func (list entries) json() payload.JSON {
	if len(list) == 0 {
		return nil
	}
	items := make([]payload.JSON, len(list))
	for i, e := range list {
		if e.textField != "" {
			e.fields.Set(e.textField, payload.Quote(e.text))
		}
		items[i] = e.fields.JSON()
	}
	return payload.List(items...)
}
