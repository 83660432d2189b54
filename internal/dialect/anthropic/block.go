package anthropic

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// The types of block that the neutral model knows. Any other is kept whole.
const (
	textBlock     = "text"
	thinkingBlock = "thinking"
	redactedBlock = "redacted_thinking"
	toolUseBlock  = "tool_use"
	fallbackBlock = "fallback"
)

// A block is one content block. The Type of its part is the block's.
type block struct {
	assemble.Block

	startLen     int             // bytes of text in the event that opened it
	firstDeltaAt stream.Position // after such text
	startInput   payload.JSON    // of a call, which stands if no delta replaces it
	inputInStart bool            // and it is not empty
	later        payload.Members // what deltas have set besides the text
}

func (d *decoder) blockStart(event payload.Value) {
	content := event.Get("content_block")
	indexValue := event.Get("index")
	index, isNumber := indexValue.Int()
	due := d.blocks.Len()
	if !isNumber || index != due {
		message := "a block starts with index " + assemble.Count(indexValue).String() + ", where " + strconv.Itoa(due) +
			" is due"
		d.Flag(blockIndex, indexValue, message)
	}
	if last := d.blocks.Last(); last != nil && last.IsOpen() && !last.Implicit {
		message := "a block starts while the one that began" + assemble.OnLine(last.Position) + " is open"
		d.FlagConflict(blockOverlap, indexValue, message, assemble.Earlier(last.Position, "the open block"))
	}
	b := d.open(index, content)
	if b.Call != nil && !content.Get("input").Exists() {
		d.Flag(inputMissing, content, "the tool_use block starts without an input")
	}
	// Anthropic itself sends the input so only for a call that the model's code makes.
	b.inputInStart = content.Get("input").NonEmpty() && !content.Dig("caller.tool_id").Exists()
}

func (d *decoder) open(index int, content payload.Value) *block {
	b := d.add(index, d.openPart(content.Get("type").Str(), content))
	b.SetRaw(content)
	switch b.Type {
	case textBlock:
		b.Append(content.Get("text"))
		for citation := range content.Get("citations").Children() {
			d.cite(b, citation)
		}
	case thinkingBlock:
		b.Append(content.Get("thinking"))
		b.Sign(content.Get("signature"))
	case toolUseBlock:
		d.readStartInput(b, content)
	case redactedBlock:
		b.Sign(content.Get("data"))
	case fallbackBlock: // Another model takes over, and the reply is known by that one.
		d.Model = cmp.Or(content.Dig("to.model").Str(), d.Model)
	}
	if b.Call == nil {
		b.startLen = b.SentLen()
	}
	return b
}

func (d *decoder) openPart(blockType string, v payload.Value) *assemble.Part {
	c := d.Choice(0)
	switch blockType {
	case textBlock:
		return c.Open(stream.PartText, blockType, v)
	case thinkingBlock:
		return c.Open(stream.PartReasoning, blockType, v)
	case toolUseBlock:
		return c.OpenCall(blockType, v, v.Get("id").Str(), v.Get("name").Str())
	case redactedBlock:
		part := c.Open(stream.PartReasoning, blockType, v)
		part.Touch(v)
		return part
	}
	part := c.Open(stream.PartOther, blockType, v)
	part.Name = v.Get("name").Str()
	part.CallID = v.Get("tool_use_id").Or(v.Get("id")).Str()
	part.Touch(v)
	return part
}

func (d *decoder) readStartInput(b *block, content payload.Value) {
	input := content.Get("input")
	if d.NonStreaming {
		b.AppendBytes(input.Raw(), input, content)
	} else {
		b.startInput = input.Copy()
	}
}

func (d *decoder) add(index int, part *assemble.Part) *block {
	return d.blocks.Start(d.Reply, assemble.BlockIndex(index), &block{Block: assemble.Block{Part: part}})
}

// namedBlock returns the block that an event names, and flags one that is not open. It is nil if none was started.
func (d *decoder) namedBlock(event payload.Value) *block {
	indexValue := event.Get("index")
	index, isNumber := indexValue.Int()
	if !isNumber {
		d.Flag(blockIndex, indexValue.Or(event), "the event has no integer index")
		return d.blocks.Last()
	}
	return d.blocks.Require(d.Reply, blockNotOpen, assemble.BlockIndex(index), indexValue)
}

func (d *decoder) blockStop(event payload.Value) {
	b := d.namedBlock(event)
	d.blocks.End(d.Reply, b)
	if incomplete := event.Get("incomplete"); incomplete.True() && b != nil {
		d.withdraw(b, incomplete)
	}
}

// withdraw leaves out a block that the server has taken back. The next block has the same index.
func (d *decoder) withdraw(b *block, v payload.Value) {
	message := "the server withdraws the " + excerpt.Quote(b.Type) + " block that began" + assemble.OnLine(b.Position)
	d.FlagRepairedConflict(blockWithdrawn, v, message, "left it out of the message",
		assemble.Earlier(b.Position, "the block"))
	if !d.Lean() {
		b.completeRaw()
		part := b.Part.Part
		if b.Kind != stream.PartOther {
			part.Text = string(b.SentText())
		}
		d.Choice(0).Vendor.AddItem("incomplete_content", blockJSON(part).Value())
	}
	b.Withdraw()
	if b == d.blocks.Last() {
		d.blocks.DropLast()
	}
}

// blockTypeOf names the type of block that a type of delta belongs in, or is "".
func blockTypeOf(deltaType []byte) string {
	switch string(deltaType) {
	case "text_delta", "citations_delta":
		return textBlock
	case "thinking_delta", "signature_delta":
		return thinkingBlock
	case "input_json_delta":
		return toolUseBlock
	case "compaction_delta":
		return "compaction"
	}
	return ""
}

// takes reports whether a block can take the deltas of a type of block. A server's own tools have an input too.
func (b *block) takes(blockType string) bool {
	return b.Type == blockType || (blockType == toolUseBlock && b.Kind == stream.PartOther)
}

func (d *decoder) blockDelta(event payload.Value) {
	delta := event.Get("delta")
	kind := delta.Get("type")
	belongsIn := blockTypeOf(kind.Bytes())
	if belongsIn == "" {
		d.unknownDelta(event, delta)
		return
	}
	b := d.namedBlock(event)
	if b == nil {
		index, _ := event.Get("index").Int()
		b = d.add(index, d.openPart(belongsIn, delta))
		b.Implicit = true
	}
	if !b.takes(belongsIn) {
		d.addMisfit(b, delta)
		return
	}

	switch string(kind.Bytes()) {
	case "text_delta":
		d.appendText(b, delta.Get("text"))
	case "thinking_delta":
		d.appendText(b, delta.Get("thinking"))
	case "input_json_delta":
		d.appendInput(b, delta)
	case "signature_delta":
		b.Sign(delta.Get("signature"))
	case "citations_delta":
		d.cite(b, delta.Get("citation"))
	case "compaction_delta":
		b.later.SetAll(payload.MembersOf(delta)).SetText("type", b.Type)
	}
}

// unknownDelta takes a delta of a type that the SDKs skip. That is legal, unless it holds output.
func (d *decoder) unknownDelta(event, delta payload.Value) {
	kind := delta.Get("type")
	output := delta.Get("text").Or(delta.Get("thinking")).Or(delta.Get("partial_json"))
	if output.Kind() != payload.String || !output.NonEmpty() {
		d.UnknownEvent(kind, "the delta type "+excerpt.Quote(kind.Bytes()))
		return
	}
	message := "a delta holds " + output.Name() + ", but its type is " + excerpt.Quote(kind.Bytes()) +
		", which clients skip"
	if !kind.Exists() {
		message = "a delta holds " + output.Name() + ", but has no type, so clients skip it"
	}
	d.FlagRepaired(deltaMisfit, kind.Or(delta), message, "went by its field")
	b := d.namedBlock(event)
	if b != nil && (b.Type == output.Name() || (b.Call != nil && output.Name() == "partial_json")) {
		b.AppendFrom(output, delta)
	} else {
		d.addMisplaced(delta)
	}
}

// addMisfit keeps the text of a delta that was sent to a block of another type.
func (d *decoder) addMisfit(b *block, delta payload.Value) {
	kind := delta.Get("type")
	message := "a " + kind.Str() + " is sent to the " + b.Type + " block" + assemble.OnLine(b.Position)
	d.FlagRepairedConflict(deltaMisfit, kind, message, "went by the delta's type",
		assemble.Earlier(b.Position, "the block"))
	d.addMisplaced(delta)
}

func (d *decoder) addMisplaced(delta payload.Value) {
	c := d.Choice(0)
	c.AddText(stream.PartText, textBlock, delta.Get("text"))
	c.AddText(stream.PartReasoning, thinkingBlock, delta.Get("thinking"))
	if delta.Get("partial_json").Exists() {
		d.Vendor.AddItem("misplaced_deltas", delta)
	}
}

func (d *decoder) appendText(b *block, text payload.Value) {
	if b.startLen > 0 && b.firstDeltaAt.Line == 0 {
		b.firstDeltaAt = d.Locate(text)
	}
	b.Append(text)
	d.SetTemplate(assemble.Template{Text: text, Plain: true})
}

func (d *decoder) appendInput(b *block, delta payload.Value) {
	input := delta.Get("partial_json")
	b.AppendFrom(input, delta)
	d.SetTemplate(assemble.Template{Text: input, Plain: true})
}

func (d *decoder) cite(b *block, citation payload.Value) {
	if citation.Exists() && !d.Lean() {
		b.later.Add("citations", citation.Raw())
		d.Choice(0).Vendor.AddItem("citations", citation)
	}
}

func (d *decoder) closeBlock(index assemble.BlockIndex, b *block) {
	wasCut := !d.Complete || d.Choice(0).Outcome == stream.HitLimit
	indexesAreSound := !d.Has(blockNotOpen) && !d.Has(blockIndex)
	if b.IsOpen() && !wasCut && indexesAreSound {
		d.FlagAt(blockNotStopped, b.Position, index.String()+" is never stopped")
	}
	if b.Type == thinkingBlock && b.SentLen() > 0 && b.Signature == "" && !wasCut {
		d.FlagAt(signatureMissing, b.Position, "the thinking block has no signature")
	}
	if b.Call != nil && b.SentLen() == 0 && (!b.IsOpen() || d.Complete) {
		if b.inputInStart {
			d.FlagAt(inputInStart, b.Position, "the call's input is only in content_block_start, and no delta has it")
		}
		b.AppendLate(b.startInput, b.Position)
	}
	d.checkStartText(b)
	if !d.Lean() {
		b.completeRaw()
	}
}

// checkStartText drops the text that a block opened with if its deltas send that again, as MiniMax has done.
func (d *decoder) checkStartText(b *block) {
	if b.firstDeltaAt.Line == 0 {
		return
	}
	text := b.SentText()
	if !bytes.HasPrefix(text[b.startLen:], text[:b.startLen]) {
		return
	}
	f := assemble.StartRepeated.At(b.firstDeltaAt,
		"the deltas repeat the text that the block opened with"+assemble.OnLine(b.Position))
	f.Repair = "kept the text once"
	f.Related = []stream.Related{assemble.Earlier(b.Position, "the block's start")}
	d.Report(f)
	b.WithdrawFirstPiece()
}

// completeRaw adds what the deltas have sent besides text to the block's raw form.
func (b *block) completeRaw() {
	if b.Kind == stream.PartOther && b.SentLen() > 0 { // The input of a server's own tool.
		b.later.Set("input", payload.ValueOrQuote(string(b.SentText())))
	}
	if b.later.Len() > 0 {
		b.Raw = payload.MembersOf(b.Raw.Value()).SetAll(&b.later).JSON()
	}
}
