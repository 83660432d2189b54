package anthropic

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

var outcomes = assemble.Outcomes{
	"end_turn":                      stream.Stopped,
	"stop_sequence":                 stream.Stopped,
	"tool_use":                      stream.CalledTools,
	"max_tokens":                    stream.HitLimit,
	"model_context_window_exceeded": stream.HitLimit,
	"refusal":                       stream.Filtered,
	"pause_turn":                    stream.Unclear,
	"compaction":                    stream.Unclear,
	"schema_enforcement_failed":     stream.Aborted,
	"server_timeout":                stream.Aborted,
}

type decoder struct {
	*assemble.Reply
	blocks  assemble.Blocks[assemble.BlockIndex, *block]
	startAt stream.Position
}

func (d *decoder) Decode(event payload.Value) {
	switch string(d.ReadType()) {
	case "content_block_delta":
		d.blockDelta(event)
	case "content_block_start":
		d.blockStart(event)
	case "content_block_stop":
		d.blockStop(event)
	case "message_start":
		d.messageStart(event)
	case "message_delta":
		d.messageDelta(event)
	case "message_stop":
		d.Terminate(d.TypeField())
	case "message":
		d.readMessage(event)
	case "ping":
	default:
		d.OtherEvent()
	}
}

func (d *decoder) messageStart(event payload.Value) {
	kind := d.TypeField()
	message := event.Get("message")
	if d.Begin(kind, message.Get("id")) {
		*d = decoder{Reply: d.Reply}
		d.Usage = nil
	}
	if d.startAt.Line > 0 {
		first := assemble.Earlier(d.startAt, "the first")
		d.FlagConflict(startRepeated, kind, "message_start came already,"+assemble.OnLine(d.startAt), first)
		return
	}
	d.startAt = d.Locate(kind)
	d.readMessage(message)
	d.requireUsage(message, "message_start")
}

func (d *decoder) messageDelta(event payload.Value) {
	d.readMessage(event.Get("delta"))
	d.requireUsage(event, "message_delta")
	for m := range event.Children() {
		switch string(m.Key()) {
		case "type", "delta":
		case "usage":
			d.addUsage(m)
		default:
			d.Vendor.Add(m, assemble.AsState)
		}
	}
}

// readMessage reads the fields of a message, whole or in part.
func (d *decoder) readMessage(v payload.Value) {
	c := d.Choice(0)
	for m := range v.Children() {
		switch string(m.Key()) {
		case "id":
			d.SetID(m)
		case "model":
			d.SetModel(m)
		case "role":
			c.SetRole(m)
		case "type", "content", "stop_reason", "usage":
		default:
			d.Vendor.Add(m, assemble.AsState)
		}
	}
	for content := range v.Get("content").Children() {
		d.blocks.End(d.Reply, d.open(d.blocks.Len(), content))
	}
	c.SetFinish(v.Get("stop_reason"), outcomes)
	d.addUsage(v.Get("usage"))
}

func (d *decoder) requireUsage(holder payload.Value, eventType string) {
	if !holder.Get("usage").NonNull() {
		d.Flag(usageMissing, holder, eventType+" has no usage")
	}
}

// addUsage lets each field that is not null replace the earlier one.
func (d *decoder) addUsage(v payload.Value) {
	if v.Kind() != payload.Object || !v.NonEmpty() {
		return
	}
	u := stream.Usage{CacheOutsideInput: true}
	if d.Usage != nil {
		u = *d.Usage
		u.Raw = payload.Overlay(d.Usage.Raw.Value(), v)
	}
	for m := range v.Children() {
		if !m.NonEmpty() {
			continue
		}
		switch string(m.Key()) {
		case "input_tokens":
			u.Input = assemble.Count(m)
		case "output_tokens":
			u.Output = assemble.Count(m)
		case "cache_read_input_tokens":
			u.Cached = assemble.Count(m)
		case "cache_creation_input_tokens":
			u.CacheWrite = assemble.Count(m)
		case "cache_creation":
			u.CacheWriteHour = assemble.Count(m.Get("ephemeral_1h_input_tokens"))
		case "output_tokens_details":
			u.Reasoning = assemble.Count(m.Get("thinking_tokens"))
		}
	}
	d.SetUsage(u, v)
}

func (d *decoder) Close() {
	for index, b := range d.blocks.All() {
		d.closeBlock(index, b)
	}
	d.Vendor.CopyAll(&d.Raw)
}
