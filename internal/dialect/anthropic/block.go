package anthropic

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// A block is one content block.
type block struct {
	stream.Position
	index    int
	kind     string
	members  *payload.Members
	lane     *stream.Text
	spans    []span // of lane; several only where blocks overlap
	input    []byte // of a server's tool
	call     *stream.Call
	position int // of call
	stopLine int
}

type span struct{ from, to int }

func (b *block) text() (text []byte) {
	for _, s := range b.spans {
		text = append(text, b.lane.Bytes()[s.from:s.to]...)
	}
	return text
}

func (d *decoder) text(b *block, kind stream.DeltaKind, v payload.Value) {
	b.lane = assemble.Lane(d.Choice(0), kind)
	from := b.lane.Len()
	if d.Text(d.Choice(0), kind, v) == nil {
		return
	}
	if n := len(b.spans); n == 0 || b.spans[n-1].to != from {
		b.spans = append(b.spans, span{from: from})
	}
	last := &b.spans[len(b.spans)-1]
	last.to = b.lane.Len()
	d.Offer(assemble.Run{Text: v, End: &last.to})
}

// blockOf names the kind of block that each kind of delta belongs in.
var blockOf = map[string]string{
	"text_delta": "text", "citations_delta": "text", "thinking_delta": "thinking", "signature_delta": "thinking",
	"input_json_delta": "tool_use", "compaction_delta": "compaction",
}

func (d *decoder) blockStart(event payload.Value) {
	content, indexValue := event.Get("content_block"), event.Get("index")
	index, ok := indexValue.Int()
	if due := len(d.blocks); !ok || index != due {
		d.Flag(blockIndex, indexValue, "a block starts with index "+wire.Count(indexValue).String()+", where "+strconv.Itoa(due)+" is due")
	} else if last := d.latest; last != nil && last.stopLine == 0 {
		d.Flag(blockOverlap, indexValue, "a block starts while block "+strconv.Itoa(last.index)+" is open")
	}
	if b := d.open(index, content); b.call != nil && !content.Get("input").Exists() {
		d.Flag(inputMissing, content, "the tool_use block starts without an input")
	}
}

func (d *decoder) open(index int, content payload.Value) *block {
	b := &block{Position: d.Locate(content), index: index, kind: content.Get("type").Str(), members: payload.MembersOf(content)}
	d.blocks, d.byIndex[index], d.latest = append(d.blocks, b), b, b
	switch c := d.Choice(0); b.kind {
	case "text":
		d.text(b, stream.Content, content.Get("text"))
		c.Extensions.Extend(content.Get("citations"))
	case "thinking":
		d.text(b, stream.Reasoning, content.Get("thinking"))
		d.Sign(c, content.Get("signature"))
	case "tool_use":
		d.openCall(b, content)
	default:
		d.Sign(c, content.Get("data"))
		d.Other(c, b.kind, content)
	}
	d.Offer(assemble.Run{}) // another such event would open another block
	return b
}

func (d *decoder) openCall(b *block, content payload.Value) {
	c := d.Choice(0)
	b.position = d.OpenCall(c, content, content.Get("id").Str(), content.Get("name").Str())
	b.call = c.Calls[b.position]
	if input := content.Get("input"); d.Whole && input.Exists() {
		d.ArgumentBytes(c, b.position, input.Raw(), input, content)
	}
}

// started returns the block that an event names, and flags one that is not open.
func (d *decoder) started(event payload.Value) *block {
	indexValue := event.Get("index")
	index, ok := indexValue.Int()
	b := d.latest
	if b == nil || b.index != index {
		b = d.byIndex[index]
	}
	switch {
	case !ok:
		d.Flag(blockIndex, event, "the event has no whole number for an index")
		return d.latest
	case b == nil:
		d.Flag(blockNotOpen, indexValue, "block "+strconv.Itoa(index)+" was never started")
	case b.stopLine > 0:
		d.Flag(blockNotOpen, indexValue, "block "+strconv.Itoa(index)+" was stopped on line "+strconv.Itoa(b.stopLine))
	}
	return b
}

func (d *decoder) blockDelta(event payload.Value) {
	delta := event.Get("delta")
	kind := delta.Get("type")
	belongsIn := blockOf[string(kind.Bytes())]
	if belongsIn == "" {
		if !d.Event().Broken {
			d.Unknown(kind, "the delta type "+excerpt.Quote(kind.Bytes()))
		}
		return
	}
	b := d.started(event)
	if b == nil {
		index, _ := event.Get("index").Int()
		b = &block{Position: d.Locate(delta), index: index, kind: belongsIn, members: new(payload.Members).SetText("type", belongsIn)}
		d.blocks, d.byIndex[index], d.latest = append(d.blocks, b), b, b
		if belongsIn == "tool_use" {
			d.openCall(b, delta)
		}
	}
	if b.kind != belongsIn && (belongsIn != "tool_use" || b.kind == "text" || b.kind == "thinking") {
		d.Flag(deltaMisfit, kind, "a "+kind.Str()+" is sent to the "+b.kind+" block of line "+strconv.Itoa(b.Line)).Repair = "went by the delta's type"
		b = &block{members: new(payload.Members)}
	}

	switch c := d.Choice(0); string(kind.Bytes()) {
	case "text_delta":
		d.text(b, stream.Content, delta.Get("text"))
	case "thinking_delta":
		d.text(b, stream.Reasoning, delta.Get("thinking"))
	case "input_json_delta":
		if b.call != nil {
			d.Arguments(c, b.position, delta.Get("partial_json"), delta)
			d.Offer(assemble.Run{Text: delta.Get("partial_json")})
		} else {
			b.input = append(b.input, delta.Get("partial_json").Bytes()...)
			d.Other(c, b.kind, delta)
		}
	case "signature_delta":
		b.members.Set("signature", delta.Get("signature").Copy())
		d.Sign(c, delta.Get("signature"))
	case "citations_delta":
		if citation := delta.Get("citation"); citation.Exists() {
			b.members.Add("citations", citation.Raw())
			c.Extensions.Add("citations", citation.Raw())
		}
	case "compaction_delta":
		b.members.SetAll(payload.MembersOf(delta)).SetText("type", b.kind)
	}
}

func (d *decoder) closeBlock(b *block) {
	c := d.Choice(0)
	if b.stopLine == 0 && d.Complete && c.Outcome != stream.HitLimit && d.Findings.Of(blockNotOpen) == nil && d.Findings.Of(blockIndex) == nil {
		d.FlagAt(blockNotStopped, b.Position, "block "+strconv.Itoa(b.index)+" is never stopped")
	}
	switch {
	case b.kind == "thinking" && len(b.spans) > 0 && d.Complete && c.Outcome != stream.HitLimit && !b.members.Get("signature").Value().NonEmpty():
		d.FlagAt(signatureMissing, b.Position, "the thinking block has no signature")
	case b.call != nil && b.call.Arguments.Len() == 0 && (b.stopLine > 0 || d.Complete):
		b.call.Arguments.Append(b.members.Get("input"), b.Position, 0)
	case b.call == nil && b.kind != "text" && b.kind != "thinking":
		c.Extensions.Add("blocks", b.json())
	}
}

func (b *block) json() payload.JSON {
	input := b.input
	switch {
	case b.kind == "text" || b.kind == "thinking":
		return b.members.Set(b.kind, payload.Quote(b.text())).JSON()
	case b.call != nil:
		input = b.call.Arguments.Bytes()
	}
	// Input that does not parse stays text: closing it would invent a call.
	if len(input) > 0 && !payload.JSON(input).Value().Exists() {
		input = payload.Quote(input)
	}
	if len(input) == 0 && b.call != nil && b.members.Get("input") == nil {
		input = []byte("{}")
	}
	return b.members.Set("input", input).JSON()
}
