// Package anthropic decodes Anthropic's Messages streams.
package anthropic

import (
	"fmt"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// Dialect is anthropic.
var Dialect = &assemble.Dialect{
	Name: stream.Anthropic, Terminator: "message_stop", Anonymous: true, Rules: rules,
	Usage:             assemble.UsageTraits{RequiresCounts: true, PartialAfter: []*stream.Rule{startMissing, usageMissing}},
	LosesCallIdentity: []*stream.Rule{blockNotOpen},
	ErrorEvent: func(message string) []byte {
		return fmt.Appendf(nil, "event: error\n"+`data: {"type":"error","error":{"type":"api_error","message":%s}}`+"\n\n", payload.Quote(message))
	},
	OwnsError: func(v payload.Value) bool {
		return v.Get("type").Is("error") && v.Get("error").Kind() == payload.Object
	},
	Requests: requests,
	Detect:   func(v payload.Value) bool { return place(v) != assemble.Trails },
	Place:    place,
	ID:       func(v payload.Value) []byte { return v.Get("message").Or(v).Get("id").Bytes() },
	New: func(b *assemble.Builder) assemble.Decoder {
		return &decoder{Builder: b, byIndex: map[int]*block{}}
	},
}

func place(v payload.Value) assemble.Place {
	switch string(v.Get("type").Bytes()) {
	case "content_block_delta", "content_block_start", "content_block_stop", "message_delta", "message_stop":
		return assemble.Continues
	case "message_start":
		return assemble.Opens
	case "message":
		if v.Get("stop_reason").Exists() {
			return assemble.Alone
		}
	}
	return assemble.Trails
}

var outcomes = map[string]stream.Outcome{
	"end_turn": stream.Stopped, "stop_sequence": stream.Stopped, "tool_use": stream.CalledTools,
	"max_tokens": stream.HitLimit, "model_context_window_exceeded": stream.HitLimit, "refusal": stream.Filtered,
	"pause_turn": stream.Unclear, "compaction": stream.Unclear,
	"schema_enforcement_failed": stream.Aborted, "server_timeout": stream.Aborted,
}

type decoder struct {
	*assemble.Builder
	blocks    []*block
	byIndex   map[int]*block
	latest    *block
	startLine int
	usage     payload.Members
}

func (d *decoder) Decode(event payload.Value) {
	kind := event.Get("type")
	d.CheckName(kind, true)
	switch string(kind.Bytes()) {
	case "content_block_delta":
		d.blockDelta(event)
	case "content_block_start":
		d.blockStart(event)
	case "content_block_stop":
		if b := d.started(event); b != nil {
			b.stopLine = d.Event().Line
		}
	case "message_start":
		if d.startLine > 0 {
			d.Flag(startRepeated, kind, "message_start came already, on line "+strconv.Itoa(d.startLine))
			return
		}
		d.startLine = d.Event().Line
		d.Opened()
		d.message(event.Get("message"))
		d.requireUsage(event.Get("message"), kind)
	case "message":
		d.message(event)
	case "message_delta":
		d.message(event.Get("delta"))
		d.requireUsage(event, kind)
		for m := range event.Children() {
			if name := m.Name(); name == "usage" {
				d.addUsage(m)
			} else if name != "type" && name != "delta" {
				d.Extensions.Merge(m)
			}
		}
	case "message_stop":
		d.End(kind)
	case "ping":
	default:
		if wire.IsError(event) {
			d.Fail(event)
		} else if !d.Event().Broken {
			d.Unknown(kind, "the event type "+excerpt.Quote(kind.Bytes()))
		}
	}
}

// message reads the members of a message, whole or in part.
func (d *decoder) message(v payload.Value) {
	c := d.Choice(0)
	for m := range v.Children() {
		switch string(m.Key()) {
		case "id":
			d.Identify(m)
		case "model":
			d.SetModel(m)
		case "role":
			d.Role(c, m)
		case "type", "content", "stop_reason", "usage":
		default:
			d.Extensions.Merge(m)
		}
	}
	for content := range v.Get("content").Children() {
		d.open(len(d.blocks), content).stopLine = d.Event().Line
	}
	d.Finish(c, v.Get("stop_reason"), outcomes)
	d.addUsage(v.Get("usage"))
}

func (d *decoder) requireUsage(holder, kind payload.Value) {
	if !holder.Get("usage").NonNull() {
		d.Flag(usageMissing, holder, kind.Str()+" has no usage")
	}
}

// addUsage lets each member that is not null replace the earlier one.
func (d *decoder) addUsage(v payload.Value) {
	if !v.NonEmpty() {
		return
	}
	for m := range v.Children() {
		d.usage.Merge(m)
	}
	u := stream.Usage{CacheOutsideInput: true}
	if d.Usage != nil {
		u = *d.Usage
	}
	for count, sent := range map[*stream.Count]payload.Value{
		&u.Input: v.Get("input_tokens"), &u.Output: v.Get("output_tokens"), &u.Cached: v.Get("cache_read_input_tokens"),
		&u.CacheWrite: v.Get("cache_creation_input_tokens"), &u.Reasoning: v.Dig("output_tokens_details.thinking_tokens"),
	} {
		if sent.NonNull() {
			*count = wire.Count(sent)
		}
	}
	d.Report(u, v)
}

func (d *decoder) Close() {
	if d.NeverOpened(startMissing, "message_start"); d.Usage != nil {
		d.Usage.Raw = d.usage.JSON()
	}
	for _, b := range d.blocks {
		d.closeBlock(b)
	}
}

func (d *decoder) Message(*stream.Choice) payload.JSON {
	return new(payload.Members).SetText("role", "assistant").Set("content", d.content()).JSON()
}

func (d *decoder) Completion() payload.JSON {
	m := new(payload.Members).SetText("id", d.ID).SetText("type", "message").SetText("role", "assistant").
		SetText("model", d.Model).Set("content", d.content()).Set("stop_reason", payload.JSON("null")).Set("stop_sequence", payload.JSON("null"))
	for _, c := range d.Choices {
		m.Set("stop_reason", payload.QuoteOrNull(c.Finish))
	}
	if d.Usage != nil {
		m.Set("usage", d.Usage.Raw)
	}
	return m.SetAll(&d.Extensions).JSON()
}

func (d *decoder) content() payload.JSON {
	var blocks []payload.JSON
	for _, b := range d.blocks {
		if b.kind != "text" || len(b.spans) > 0 { // the API refuses an empty text block
			blocks = append(blocks, b.json())
		}
	}
	return payload.List(blocks...)
}
