package chat

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/shape"
)

type decoder struct {
	*assemble.Reply
	first      choice // most streams have only this one
	others     map[*assemble.Choice]*choice
	choiceZero *choice // nil until it comes
	legacy     bool    // text completions
	usage      usageHistory

	// routingAt is where LLMEU's block last came.
	routingAt stream.Position
	// changedState says that the current chunk did more than append text, so the fast path must not skip its like.
	changedState bool
}

func newDecoder(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} }

// A chunk is the fields of one payload that must be read in a fixed order.
type chunk struct {
	whole, id, object, choices, usage, failure payload.Value
	groq                                       payload.Value // where Groq puts its usage and its errors
	created, padding                           payload.Value
}

func (d *decoder) Decode(v payload.Value) {
	routedBefore := d.routingAt
	d.changedState = false
	c := d.readFields(v)
	if routedBefore.Line > 0 && c.choices.NonEmpty() {
		d.FlagAt(routingEarly, routedBefore, "the llmeu block is not on the last frame")
	}
	d.identify(&c)
	d.checkObject(&c)
	for entry := range c.choices.Children() {
		if c.choices.Kind() == payload.Object { // One choice, with no array around it.
			d.readChoice(c.choices)
			break
		}
		if entry.Kind() == payload.Object {
			d.readChoice(entry)
		}
	}
	d.readUsage(&c)
	d.checkChunk(&c)
	if d.mayRepeat(&c) {
		d.setTemplate(&c)
	}
}

func (d *decoder) readFields(v payload.Value) chunk {
	c := chunk{whole: v}
	for m := range v.Children() {
		switch string(m.Key()) {
		case "id":
			c.id = m
		case "object":
			c.object = m
		case "created":
			d.SetCreated(m)
			c.created = m
		case "model":
			d.SetModel(m)
		case "choices":
			c.choices = m
		case "usage":
			c.usage = m
		case "error":
			c.failure = m
		case "obfuscation": // OpenAI's random padding.
			c.padding = m
			d.Mark("obfuscation")
		case "p": // Mistral's random padding.
			c.padding = m
			d.Mark("p")
		default:
			d.readVendorField(&c, m)
		}
	}
	return c
}

func (d *decoder) readVendorField(c *chunk, m payload.Value) {
	d.Vendor.Add(m, assemble.AsState)
	switch string(m.Key()) {
	case "system_fingerprint":
		if m.Is("fp_ollama") {
			d.Mark(provider.OllamaFingerprint)
		}
	case "x_groq":
		c.groq = m
	case "llmeu":
		d.routingAt = d.Locate(m)
	}
}

// identify records the chunk's id. A new one on an opening chunk, after output, is a gateway's second attempt.
func (d *decoder) identify(c *chunk) {
	isRetry := d.ChangesID(c.id) && d.HasOutput() && !d.ModelStopped() && !d.RepeatsRole() &&
		!d.Has(assemble.IDChanged) && place(c.whole) == assemble.Opens
	if !isRetry {
		d.SetID(c.id)
		return
	}
	d.Restart(c.id, "a new id and the role follow the output so far")
	d.AcceptID(c.id)
	for _, each := range d.OpenChoices() {
		d.choiceOf(each).restart()
	}
}

func (d *decoder) checkObject(c *chunk) {
	const wanted = `"` + chunkObject + `"`
	switch name := string(c.object.Bytes()); {
	case name == chunkObject, name == "error":
	case name == legacyObject:
		d.legacy = true
	case d.NonStreaming:
	case name != "":
		d.FlagOften(objectName, c.object, func() string {
			return "object is " + excerpt.Quote(c.object.Bytes()) + ", not " + wanted
		})
	case !c.choices.First().Get("delta").NonNull(): // Azure's filter results have no object, and add nothing.
	case c.object.Exists():
		d.Flag(objectName, c.object, "object is "+excerpt.Shorten(c.object.Raw(), 20)+", not "+wanted)
	default:
		d.Flag(objectName, c.whole, `the chunk lacks "object": `+wanted)
	}
}

// checkChunk reports an error that the chunk holds, or else what is odd about its choices.
func (d *decoder) checkChunk(c *chunk) {
	switch {
	case c.failure.NonEmpty():
		d.Fail(c.failure)
	case c.object.Is("error"): // Older versions of vLLM.
		d.FailWith(provider.ReadError(c.whole), c.whole, unseenError)
	case c.groq.Get("error").NonEmpty():
		d.FailWith(provider.ReadError(c.groq.Get("error")), c.groq.Get("error"), unseenError)
	case c.failure.Exists():
		d.Flag(errorNull, c.failure, `a good chunk has "error": `+string(c.failure.Raw()))
	case c.choices.Kind() == payload.Array:
		if !c.choices.NonEmpty() {
			d.Flag(choicesEmpty, c.choices, "a chunk has choices: []")
		}
	case c.choices.Kind() == payload.Object && c.choices.NonEmpty():
		d.FlagRepaired(choicesMissing, c.choices, "choices is an object, not an array", "read it as one choice")
	case !d.Terminated() && d.Event().Name != "error":
		d.Flag(choicesMissing, c.choices, "choices is "+c.choices.Kind().String()+", not an array")
	}
}

func (d *decoder) Close() {
	choices := d.OpenChoices()
	isCheckedByChoice := len(choices) > 1 && d.Evidence.Has(stream.HasStart)
	if !d.legacy && len(choices) > 0 && !isCheckedByChoice {
		d.RequireOpening(roleMissing, "role")
	}
	for position, c := range choices {
		d.closeChoice(d.choiceOf(c), position)
	}
	if len(choices) > 1 && !d.NonStreaming {
		d.FlagAt(choicesSeveral, d.choiceOf(choices[1]).firstAt, "the stream interleaves several choices")
	}
	d.closeUsage()
	if d.legacy {
		d.Raw.SetText("object", legacyObject)
	}
	d.Vendor.CopyAll(&d.Raw)
}

// Missing implements [assemble.MissingReader]. An error, or a vendor's own event, need not have a chunk's fields.
func (d *decoder) Missing(m shape.Misfit) bool {
	event := d.Event().JSON
	return m.Parent == event && !(namesReply(event) && event.Get("choices").Exists())
}
