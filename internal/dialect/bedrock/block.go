package bedrock

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// The types of content, as the API names them.
const (
	plainText        = "text"
	citationsContent = "citationsContent"
	reasoningContent = "reasoningContent"
	redactedContent  = "redactedContent"
	toolUse          = "toolUse"
	toolResult       = "toolResult"

	// serverToolUse marks a call of a tool that the server runs itself.
	serverToolUse = "server_tool_use"
)

// A block is one content block. Text and reasoning have no start: the first delta under an index opens them.
type block struct {
	assemble.Block

	fields      payload.Members // of output that has no neutral form, and the citations of a text
	serverInput []byte          // of a server's own tool
}

func indexOf(event payload.Value) assemble.BlockIndex {
	index, _ := event.Get("contentBlockIndex").Int()
	return assemble.BlockIndex(index)
}

func (d *decoder) add(index assemble.BlockIndex, part *assemble.Part) *block {
	return d.blocks.Start(d.Reply, index, &block{Block: assemble.Block{Part: part}})
}

func (d *decoder) blockStart(event payload.Value) {
	start := event.Get("start").First()
	c := d.Choice(0)
	switch name := start.Name(); {
	case name == "" || name == plainText: // some gateways announce text too
	case name == toolUse && !start.Get("type").Is(serverToolUse):
		d.add(indexOf(event), c.OpenCall(toolUse, start, start.Get("toolUseId").Str(), start.Get("name").Str()))
	default:
		d.openOther(indexOf(event), start).fields.SetAll(payload.MembersOf(start))
	}
}

func (d *decoder) openOther(index assemble.BlockIndex, content payload.Value) *block {
	b := d.add(index, d.Choice(0).Open(stream.PartOther, content.Name(), content))
	b.Name = content.Get("name").Str()
	b.CallID = content.Get("toolUseId").Str()
	b.Touch(content)
	return b
}

func (d *decoder) blockStop(event payload.Value) {
	d.blocks.End(d.Reply, d.blocks.Find(indexOf(event)))
}

func (d *decoder) blockDelta(event payload.Value) {
	index := indexOf(event)
	for delta := range event.Get("delta").Children() {
		switch name := string(delta.Key()); {
		case !delta.NonNull():
		case name == plainText:
			d.addText(index, delta)
		case name == toolUse:
			d.addInput(index, delta)
		case name == reasoningContent:
			d.addReasoning(index, delta)
		case name == "citation":
			d.addCitation(index, delta)
		case name == toolResult || name == "image":
			d.addOther(index, delta)
		default:
			d.UnknownEvent(delta, "the delta "+excerpt.Quote(delta.Key()))
		}
	}
}

// blockOf returns the block under an index if it is of a type, and otherwise opens one.
func (d *decoder) blockOf(index assemble.BlockIndex, kind stream.PartKind, blockType string, v payload.Value) *block {
	if b := d.blocks.Find(index); b != nil && b.Type == blockType && b.IsOpen() {
		return b
	}
	return d.add(index, d.Choice(0).Open(kind, blockType, v))
}

func (d *decoder) addText(index assemble.BlockIndex, text payload.Value) {
	if text.NonEmpty() {
		d.blockOf(index, stream.PartText, plainText, text).Append(text)
	}
}

func (d *decoder) addCitation(index assemble.BlockIndex, citation payload.Value) {
	b := d.blockOf(index, stream.PartText, plainText, citation)
	if !d.Lean() {
		b.fields.Add("citations", citation.Raw())
		d.Choice(0).Vendor.AddItem("citations", citation)
	}
}

func (d *decoder) addReasoning(index assemble.BlockIndex, delta payload.Value) {
	if redacted := delta.Get(redactedContent); redacted.NonEmpty() {
		b := d.add(index, d.Choice(0).Open(stream.PartReasoning, redactedContent, redacted))
		b.Sign(redacted)
		b.Touch(redacted)
		return
	}
	b := d.blockOf(index, stream.PartReasoning, reasoningContent, delta)
	b.Append(delta.Get("text"))
	b.Signature += delta.Get("signature").Str()
}

func (d *decoder) addInput(index assemble.BlockIndex, delta payload.Value) {
	b := d.blocks.Find(index)
	switch {
	case b == nil || b.Type != toolUse:
		d.Flag(callNotOpen, delta, index.String()+" gets a tool's input, but no contentBlockStart has named the tool")
		b = d.add(index, d.Choice(0).OpenCall(toolUse, delta, "", ""))
	case !b.IsOpen():
		b.FlagEnded(d.Reply, callNotOpen, index.String(), delta)
	}
	input := delta.Get("input")
	if b.Call != nil {
		b.AppendFrom(input, delta)
		return
	}
	b.Touch(delta)
	if !d.Lean() {
		b.serverInput = append(b.serverInput, input.Bytes()...)
	}
}

func (d *decoder) addOther(index assemble.BlockIndex, delta payload.Value) {
	b := d.blocks.Find(index)
	if b == nil || b.Type != delta.Name() {
		b = d.openOther(index, delta)
	} else {
		b.Touch(delta)
	}
	switch {
	case d.Lean():
	case b.Type == toolResult:
		for content := range delta.Children() {
			b.fields.Add("content", content.Raw())
		}
	default:
		b.fields.SetAll(payload.MembersOf(delta))
	}
}

// addNonStreamingBlock adds a block of a reply that was not streamed.
func (d *decoder) addNonStreamingBlock(v payload.Value) {
	c := d.Choice(0)
	read := readBlock(v)
	content := v.First()
	var part *assemble.Part
	switch read.Kind {
	case stream.PartCall:
		part = c.OpenCall(toolUse, content, read.CallID, read.Name)
		part.AppendBytes([]byte(read.Text), content.Get("input"), content)
	case stream.PartText, stream.PartReasoning:
		part = c.Open(read.Kind, read.Type, content)
		part.Signature = read.Signature
		part.AppendBytes([]byte(read.Text), content, content)
	default:
		part = c.AddOther(read.Type, content)
	}
	part.SetRaw(v)
	for citation := range content.Get("citations").Children() {
		c.Vendor.AddItem("citations", citation)
	}
}

func (d *decoder) closeBlock(index assemble.BlockIndex, b *block) {
	if b.Call != nil && b.IsOpen() && d.Complete && d.Choice(0).Outcome != stream.HitLimit {
		d.FlagAt(callNotStopped, b.Position, index.String()+", which is a call, is never stopped")
	}
	if d.Lean() {
		return
	}
	if len(b.serverInput) > 0 {
		b.fields.Set("input", payload.ValueOrQuote(string(b.serverInput)))
	}
	switch {
	case b.Kind == stream.PartOther:
		b.Raw = named(b.Type, b.fields.JSON())
	case b.fields.Len() > 0:
		b.Raw = named(citationsContent, b.fields.JSON())
	}
}
