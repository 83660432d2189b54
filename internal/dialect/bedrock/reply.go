package bedrock

import (
	"net/url"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

var outcomes = assemble.Outcomes{
	"end_turn":                      stream.Stopped,
	"stop_sequence":                 stream.Stopped,
	"tool_use":                      stream.CalledTools,
	"max_tokens":                    stream.HitLimit,
	"model_context_window_exceeded": stream.HitLimit,
	"guardrail_intervened":          stream.Filtered,
	"content_filtered":              stream.Filtered,
	"malformed_model_output":        stream.Aborted,
	"malformed_tool_use":            stream.Aborted,
}

// padding is a field of random length that hides the size of an event's text.
const padding = "p"

type decoder struct {
	*assemble.Reply
	blocks assemble.Blocks[assemble.BlockIndex, *block]
}

func (d *decoder) Decode(v payload.Value) {
	if isNonStreaming(v) {
		d.readNonStreaming(v)
		return
	}
	event := v.First()
	switch string(event.Key()) {
	case "contentBlockDelta":
		d.blockDelta(event)
	case "contentBlockStart":
		d.blockStart(event)
	case "contentBlockStop":
		d.blockStop(event)
	case "messageStart":
		d.messageStart(event)
	case "messageStop":
		d.readFields(event)
	case "metadata":
		d.readFields(event)
		d.Terminate(event)
	default:
		d.readOther(v, event)
		return
	}
	// InvokeModel puts its own counts beside the last event of a model that speaks Converse, as Nova does.
	for beside := range v.Children() {
		if beside.Offset() != event.Offset() {
			d.Vendor.Add(beside, assemble.AsState)
		}
	}
}

func (d *decoder) readOther(v, event payload.Value) {
	switch name := event.Name(); {
	case isException(name):
		d.FailWith(stream.Error{Type: name, Message: exceptionText(event.Raw())}, event, nil)
	case provider.IsError(v):
		d.Fail(v)
	default:
		d.UnknownEvent(event, "the event "+excerpt.Quote(name))
	}
}

func (d *decoder) messageStart(event payload.Value) {
	if d.Begin(event, payload.Value{}) {
		*d = decoder{Reply: d.Reply}
	}
	d.readFields(event)
}

func (d *decoder) readNonStreaming(v payload.Value) {
	reply := v.Dig("output.message")
	d.Choice(0).SetRole(reply.Get("role"))
	for content := range reply.Get("content").Children() {
		d.addNonStreamingBlock(content)
	}
	d.SawOpening()
	d.readFields(v)
}

// readFields reads what an event or a non-streaming response has besides content.
func (d *decoder) readFields(v payload.Value) {
	c := d.Choice(0)
	for m := range v.Children() {
		switch string(m.Key()) {
		case padding, "output":
		case "role":
			c.SetRole(m)
		case "stopReason":
			c.SetFinish(m, outcomes)
		case "usage":
			d.SetUsage(usageOf(m), m)
		default:
			d.Vendor.Add(m, assemble.AsState)
		}
	}
}

// usageOf reads Converse's usage, or that of Nova through InvokeModel, whose counts of the cache have other names.
func usageOf(v payload.Value) stream.Usage {
	u := stream.Usage{
		Input:             assemble.Count(v.Get("inputTokens")),
		Output:            assemble.Count(v.Get("outputTokens")),
		Total:             assemble.Count(v.Get("totalTokens")),
		Cached:            assemble.Count(v.Get("cacheReadInputTokens").Or(v.Get("cacheReadInputTokenCount"))),
		CacheWrite:        assemble.Count(v.Get("cacheWriteInputTokens").Or(v.Get("cacheWriteInputTokenCount"))),
		CacheOutsideInput: true,
	}
	for detail := range v.Get("cacheDetails").Children() {
		if detail.Get("ttl").Is("1h") {
			u.CacheWriteHour = assemble.Count(detail.Get("inputTokens"))
		}
	}
	return u
}

func (d *decoder) Close() {
	for index, b := range d.blocks.All() {
		d.closeBlock(index, b)
	}
	// No event names the model.
	if address, err := url.Parse(d.Exchange.URL); err == nil {
		d.Model = modelIn(address.Path)
	}
	d.Vendor.CopyAll(&d.Raw)
}
