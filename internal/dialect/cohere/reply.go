package cohere

import (
	"bytes"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// outcomes has the finish reasons of both versions.
var outcomes = assemble.Outcomes{
	"COMPLETE":      stream.Stopped,
	"STOP_SEQUENCE": stream.Stopped,
	"TOOL_CALL":     stream.CalledTools,
	"MAX_TOKENS":    stream.HitLimit,
	"ERROR_LIMIT":   stream.HitLimit,
	"ERROR_TOXIC":   stream.Filtered,
	"ERROR":         stream.Aborted,
	"TIMEOUT":       stream.Aborted,
}

// The types of part.
const (
	textBlock     = "text"
	thinkingBlock = "thinking"
	toolPlan      = "tool_plan" // what the model says before its calls, which counts as reasoning
	functionCall  = "function"
)

// A blockKey names a content block or a call. Each of the two has indexes of its own.
type blockKey struct {
	isCall bool
	index  int
}

func (k blockKey) String() string {
	if k.isCall {
		return "call " + strconv.Itoa(k.index)
	}
	return "content " + strconv.Itoa(k.index)
}

func keyOf(event payload.Value) blockKey {
	return blockKey{isCall: bytes.HasPrefix(event.Get("type").Bytes(), []byte("tool-call")), index: indexOf(event)}
}

type decoder struct {
	*assemble.Reply
	blocks assemble.Blocks[blockKey, *assemble.Block]
}

func newDecoder(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} }

func (d *decoder) Decode(event payload.Value) {
	kind := event.Get("type")
	if !kind.Exists() && isNonStreaming(event) {
		d.readNonStreaming(event)
		return
	}
	message := event.Dig("delta.message")
	switch string(d.ReadType()) {
	case "content-delta":
		d.contentDelta(event, message.Get("content"))
	case "tool-plan-delta":
		d.Choice(0).AddText(stream.PartReasoning, toolPlan, message.Get(toolPlan))
	case "tool-call-delta":
		d.callDelta(event, message.Get("tool_calls"))
	case "content-start":
		d.start(event, d.openContent(message.Get("content")))
	case "tool-call-start":
		d.start(event, d.openCall(message.Get("tool_calls")))
	case "content-end", "tool-call-end": // One with no start changes nothing that a client builds.
		d.blocks.End(d.Reply, d.blocks.Find(keyOf(event)))
	case "citation-start":
		d.cite(message.Get("citations"))
	case "citation-end":
	case "message-start":
		d.messageStart(event)
	case "message-end":
		d.readEnd(event.Get("delta"))
		d.Terminate(kind)
	case "debug":
		d.KeepEvent("debug")
	default:
		d.OtherEvent()
	}
}

func (d *decoder) messageStart(event payload.Value) {
	if d.Begin(d.TypeField(), event.Get("id")) {
		*d = decoder{Reply: d.Reply}
	}
	d.SetID(event.Get("id"))
	d.Choice(0).SetRole(event.Dig("delta.message.role"))
}

func (d *decoder) readNonStreaming(reply payload.Value) {
	c := d.Choice(0)
	message := reply.Get("message")
	d.SawOpening()
	d.SetID(reply.Get("id"))
	c.SetRole(message.Get("role"))
	c.AddText(stream.PartReasoning, toolPlan, message.Get(toolPlan))
	for content := range message.Get("content").Children() {
		d.openContent(content)
	}
	for call := range message.Get("tool_calls").Children() {
		d.openCall(call)
	}
	for citation := range message.Get("citations").Children() {
		d.cite(citation)
	}
	for entry := range reply.Get("logprobs").Children() {
		d.addLogprobs(entry)
	}
	d.readEnd(reply)
}

// readEnd reads the delta of message-end, or the same fields of a non-streaming response.
func (d *decoder) readEnd(v payload.Value) {
	for m := range v.Children() {
		switch string(m.Key()) {
		case "id", "message", "logprobs":
		case "finish_reason":
			d.Choice(0).SetFinish(m, outcomes)
		case "usage":
			d.SetUsage(readUsage(m), m)
		case "error":
			if m.NonEmpty() {
				d.FailWith(provider.ReadError(m), m, nil)
			}
		default:
			d.Vendor.Add(m, assemble.AsState)
		}
	}
}

// readUsage takes the tokens that the model saw, and not the fewer that are billed.
func readUsage(v payload.Value) stream.Usage {
	tokens := v.Get("tokens").Or(v.Get("billed_units"))
	return stream.Usage{
		Input:     assemble.Count(tokens.Get("input_tokens")),
		Output:    assemble.Count(tokens.Get("output_tokens")),
		Reasoning: assemble.Count(tokens.Get("reasoning_tokens")),
		Cached:    assemble.Count(v.Get("cached_tokens")),
	}
}

func indexOf(event payload.Value) int {
	index, _ := event.Get("index").Int() // it is optional
	return index
}

func (d *decoder) openContent(content payload.Value) *assemble.Part {
	kind := stream.PartText
	field := textBlock
	if content.Get("type").Is(thinkingBlock) || content.Get(thinkingBlock).NonEmpty() {
		kind = stream.PartReasoning
		field = thinkingBlock
	}
	part := d.Choice(0).Open(kind, field, content)
	part.Append(content.Get(field))
	return part
}

func (d *decoder) contentDelta(event, content payload.Value) {
	logprobs := event.Get("logprobs")
	d.addLogprobs(logprobs)
	b := d.blocks.Require(d.Reply, blockNotOpen, keyOf(event), event.Get("type"))
	text := content.Get(textBlock).Or(content.Get(thinkingBlock))
	switch {
	case !text.NonNull() && !logprobs.NonNull():
		d.Flag(assemble.MemberMissing, content.Or(event), "content-delta has no delta.message.content.text")
	case !text.NonEmpty():
	case b == nil || b.Type != string(text.Key()):
		d.start(event, d.openContent(content))
	default:
		b.Append(text)
		if !logprobs.Exists() {
			d.SetTemplate(assemble.Template{Text: text})
		}
	}
}

func (d *decoder) openCall(call payload.Value) *assemble.Part {
	part := d.Choice(0).OpenCall(functionCall, call, call.Get("id").Str(), call.Dig("function.name").Str())
	part.Call.Type = call.Get("type").Str()
	if arguments := call.Dig("function.arguments"); arguments.NonEmpty() {
		part.AppendFrom(arguments, call)
	}
	return part
}

func (d *decoder) callDelta(event, call payload.Value) {
	b := d.blocks.Require(d.Reply, blockNotOpen, keyOf(event), event.Get("type"))
	if b == nil {
		d.start(event, d.openCall(call))
		return
	}
	b.AppendFrom(call.Dig("function.arguments"), call)
}

func (d *decoder) start(event payload.Value, part *assemble.Part) {
	d.blocks.Start(d.Reply, keyOf(event), &assemble.Block{Part: part})
}

func (d *decoder) cite(citation payload.Value) {
	if citation.NonEmpty() {
		d.Choice(0).Vendor.AddItem("citations", citation)
	}
}

func (d *decoder) addLogprobs(entry payload.Value) {
	if entry.NonEmpty() {
		d.Choice(0).Vendor.AddItem("logprobs", entry)
	}
}

func (d *decoder) Close() { d.Vendor.CopyAll(&d.Raw) }
