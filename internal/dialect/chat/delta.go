package chat

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// readDelta reads a chunk's delta, or the message of a non-streaming response.
func (d *decoder) readDelta(c *choice, delta payload.Value) {
	var content, refusal, calls, function payload.Value
	var thoughts reasoningFields
	for m := range delta.Children() {
		switch string(m.Key()) {
		case "role":
			d.readRole(c, m)
		case "content":
			content = m
		case "refusal":
			refusal = m
		case "reasoning_content", "reasoning", "reasoning_text":
			c.reasoning.sawPlain(&thoughts, m)
		case "reasoning_details":
			thoughts.details = m
			d.checkList(c, m)
		case "thinking_blocks":
			thoughts.blocks = m
			d.checkList(c, m)
		case "tool_calls":
			calls = m
		case "function_call":
			function = m
		case "audio":
			d.readAudio(c, m)
		default:
			d.readVendorDelta(c, m)
		}
	}

	d.readReasoning(c, &thoughts)
	if content.NonEmpty() {
		d.readContent(c, content)
	}
	c.AddText(stream.PartRefusal, "refusal", refusal)
	if calls.NonEmpty() {
		c.calls.Add(d.Reply, c.Choice, calls)
		d.changedState = d.changedState || c.calls.irregular
	}
	if function.NonEmpty() {
		c.calls.addLegacy(d.Reply, c.Choice, function)
	}
}

func (d *decoder) readRole(c *choice, v payload.Value) {
	if !v.NonEmpty() {
		if v.Is("") {
			d.Flag(roleEmpty, v, `a delta has "role": ""`)
		}
		return
	}
	followsOutput := c.LastPart() != nil
	switch {
	case c.Role != "":
		d.Flag(roleRepeated, v, "the role comes again")
		if followsOutput && !d.RepeatsRole() && c.Finish == "" {
			c.MarkReopening(v)
		}
	case !v.Is("assistant"):
		d.Flag(roleWrong, v, "the role is "+excerpt.Shorten(v.Raw(), 60)+`, not "assistant"`)
	case followsOutput && c.LastPart().Line < d.Event().Line:
		message := "the role comes after output that began" + assemble.OnLine(c.firstAt)
		d.FlagConflict(roleLate, v, message, assemble.Earlier(c.firstAt, "the first output"))
	}
	d.SawOpening()
	c.SetRole(v)
}

func (d *decoder) readContent(c *choice, v payload.Value) {
	if len(c.calls.list) > 0 && c.textAfterCallAt.Line == 0 {
		c.textAfterCallAt = d.Locate(v)
	}
	if v.Kind() != payload.Array {
		c.AddText(stream.PartText, "content", v)
		return
	}
	if !d.NonStreaming {
		d.Flag(contentArray, v, "content is an array of parts, not a string")
	}
	for part := range v.Children() {
		switch {
		case part.Get("thinking").NonNull():
			c.readThinkingPart(part)
		case part.Get("text").NonNull(), part.Kind() == payload.String:
			c.AddText(stream.PartText, "content", part.Get("text").Or(part))
		default:
			c.AddOther(part.Get("type").Str(), part)
		}
	}
}

// readThinkingPart reads Mistral's reasoning, which is an entry of the content.
func (c *choice) readThinkingPart(part payload.Value) {
	thinking := part.Get("thinking")
	if thinking.Kind() == payload.String {
		c.AddText(stream.PartReasoning, thinkingPart, thinking)
	}
	for inner := range thinking.Children() {
		c.AddText(stream.PartReasoning, thinkingPart, inner.Get("text"))
	}
	c.sign(thinkingPart, part.Get("signature"))
}

func (d *decoder) readVendorDelta(c *choice, m payload.Value) {
	if !d.Lean() {
		c.inDelta.Add(m, assemble.AsPieces)
	}
	if !m.NonEmpty() {
		return
	}
	d.checkList(c, m)
	switch string(m.Key()) {
	case "images", "executed_tools":
		c.mediaPart(m.Name(), m).Touch(m)
	case "provider_specific_fields":
		d.Mark("choices[].provider_specific_fields")
		// LiteLLM sends each of Anthropic's citations by itself, under one name.
		if citation := m.Get("citation"); citation.NonEmpty() {
			c.Vendor.AddItem("citations", citation)
		}
	case "extra_content":
		d.Mark("choices[].extra_content")
		c.sign("extra_content", thoughtSignature(m))
	}
}

func (d *decoder) readAudio(c *choice, v payload.Value) {
	if holdsOnlyZeros(v) {
		return
	}
	c.mediaPart("audio", v).Touch(v)
	if d.Lean() {
		return
	}
	for m := range v.Children() {
		switch name := string(m.Key()); {
		case name == "transcript":
			c.audio.AddTranscript(m)
		case name == "data":
			c.audio.AddData(m)
		case m.NonEmpty():
			c.audio.Members.Keep(m)
		}
	}
}

// holdsOnlyZeros reports whether an object is what a Go SDK writes for a field that the response did not have.
func holdsOnlyZeros(object payload.Value) bool {
	for m := range object.Children() {
		if m.NonEmpty() && string(m.Raw()) != "0" {
			return false
		}
	}
	return true
}

func (c *choice) mediaPart(name string, v payload.Value) *assemble.Part {
	if c.media == nil {
		c.media = map[string]*assemble.Part{}
	}
	if c.media[name] == nil {
		c.media[name] = c.Open(stream.PartOther, name, v)
	}
	return c.media[name]
}

// checkList follows a list in a delta. openai-python merges a second list of objects into the first by "index".
func (d *decoder) checkList(c *choice, list payload.Value) {
	if list.Kind() != payload.Array || list.First().Kind() != payload.Object {
		return
	}
	if !c.objectLists[string(list.Key())] {
		if c.objectLists == nil {
			c.objectLists = map[string]bool{}
		}
		c.objectLists[list.Name()] = true
		return
	}
	for entry := range list.Children() {
		if !entry.Get("index").Exists() {
			d.Flag(listUnindexed, entry,
				excerpt.Quote(list.Key())+" comes in several deltas, and its entries have no index")
			return
		}
	}
}
