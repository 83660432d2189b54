package chat

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// Outcomes gives the meaning of OpenAI's finish reasons, and of those that other providers document.
var Outcomes = map[string]stream.Outcome{
	"stop": stream.Stopped, "length": stream.HitLimit, "tool_calls": stream.CalledTools,
	"function_call": stream.CalledTools, "content_filter": stream.Filtered,

	"model_length": stream.HitLimit, "model_context_window_exceeded": stream.HitLimit, "sensitive": stream.Filtered,
	"error": stream.Aborted, "abort": stream.Aborted, "network_error": stream.Aborted,
	"insufficient_system_resource": stream.Aborted, "repetition": stream.Aborted,
}

// A choice is what the decoder remembers of one choice, besides the neutral result.
type choice struct {
	*stream.Choice
	firstAt stream.Position
	calls   Calls

	reasoningField string
	// Clients know only some names of reasoning, and a server may send it under two.
	sentReasoningContent, sentReasoning bool
	thinkingParts                       bool // Mistral's reasoning, in a content array
	details                             parts
	thinking                            parts
	audio                               audio
	logprobs                            payload.Members
	outside                             payload.Members // members of the choice
	inside                              payload.Members // members of its deltas

	textAfterCall stream.Position
	nullAfter     stream.Position // a null finish reason after the real one
	shadowedAt    stream.Position // a message beside the delta, which does not hold the text so far
}

func (d *decoder) state(c *stream.Choice) *choice {
	if d.first.Choice == c {
		return &d.first
	}
	if d.first.Choice == nil {
		d.first.Choice = c
		return &d.first
	}
	if d.others[c] == nil {
		if d.others == nil {
			d.others = map[*stream.Choice]*choice{}
		}
		d.others[c] = &choice{Choice: c}
	}
	return d.others[c]
}

func (d *decoder) choice(entry payload.Value) {
	index, ok := entry.Get("index").Int()
	if !ok && !d.Whole {
		d.Flag(choiceIndex, entry.Get("index").Or(entry), "a choice has no whole number for an index").Repair = "took it for choice 0"
	}
	c := d.state(d.Choice(index))
	if c.firstAt.Line == 0 {
		c.firstAt = d.Locate(entry)
	}

	var delta, message, text, finish, usage payload.Value
	for m := range entry.Children() {
		switch string(m.Key()) {
		case "index":
		case "delta":
			delta = m
		case "message":
			message = m
		case "text":
			text = m
		case "finish_reason":
			finish = m
		case "usage":
			usage = m
		case "logprobs":
			c.addLogprobs(m)
		default:
			c.outside.Merge(m)
		}
	}
	switch {
	case d.Expect(delta, payload.Object):
		d.delta(c, delta)
		c.watchMessage(d, message)
	case message.Kind() == payload.Object:
		if !d.Whole {
			d.Flag(messageForDelta, message, "a chunk has a message in place of a delta").Repair = "read it as a delta"
		}
		d.delta(c, message)
	case text.Kind() == payload.String:
		d.legacy = true
		d.Text(c.Choice, stream.Content, text)
	case !delta.NonNull() && !d.legacy && !entry.Get("content_filter_results").Exists(): // Azure's late results have none
		if f := d.Flag(deltaMissing, entry, "a choice has no delta"); finish.NonEmpty() {
			f.Breaks = deltaMissing.Breaks.With(stream.LangChain, "loses the finish reason")
		}
	}
	d.finish(c, finish)
	if usage.NonEmpty() {
		d.choiceUsage(usage)
	}
}

func (d *decoder) finish(c *choice, v payload.Value) {
	switch {
	case v.NonEmpty() && !v.Is("null") && !v.Is("None"):
		d.Finish(c.Choice, v, Outcomes)
		c.nullAfter = stream.Position{}
		return
	case v.Kind() == payload.String:
		d.Flag(finishEmpty, v, "finish_reason is "+string(v.Raw())+", not null")
	}
	if c.Finish != "" && !d.Ended() {
		c.nullAfter = d.Locate(v)
	}
}

func (d *decoder) delta(c *choice, delta payload.Value) {
	var content, refusal, reasoning, details, thinking, calls, function payload.Value
	for m := range delta.Children() {
		switch string(m.Key()) {
		case "role":
			d.role(c, m)
		case "content":
			content = m
		case "refusal":
			refusal = m
		case "reasoning_content", "reasoning", "reasoning_text": // the same text under two names counts once
			if !reasoning.NonEmpty() {
				reasoning = m
			}
			c.sentReasoningContent = c.sentReasoningContent || m.NonEmpty() && string(m.Key()) == "reasoning_content"
			c.sentReasoning = c.sentReasoning || m.NonEmpty() && string(m.Key()) == "reasoning"
		case "reasoning_details":
			details = m
		case "thinking_blocks":
			thinking = m
		case "tool_calls":
			calls = m
		case "function_call":
			function = m
		case "audio":
			c.audio.add(d, c.Choice, m)
		default:
			d.vendorMember(c, m)
		}
	}
	if reasoning.NonNull() || details.NonEmpty() || thinking.NonEmpty() {
		d.reasoning(c, reasoning, details, thinking)
	}
	if content.NonEmpty() {
		d.content(c, content)
	}
	d.Text(c.Choice, stream.Refusal, refusal)
	if d.Expect(calls, payload.Array) {
		c.calls.Add(d.Builder, c.Choice, calls)
	}
	if function.NonEmpty() {
		c.calls.addLegacy(d.Builder, c.Choice, function)
	}
}

func (d *decoder) role(c *choice, v payload.Value) {
	switch {
	case !v.NonEmpty():
		return
	case c.Role != "":
		d.Flag(roleRepeated, v, "the role comes again")
	case !v.Is("assistant"):
		d.Flag(roleWrong, v, "the role is "+excerpt.Shorten(v.Raw(), 60)+`, not "assistant"`)
	case len(c.Calls) > 0 && c.Calls[0].Line < d.Event().Line || c.Content.Len()+c.Reasoning.Len() > 0:
		d.Flag(roleLate, v, "the role comes after output that began on line "+strconv.Itoa(c.firstAt.Line))
	}
	d.Opened()
	d.Role(c.Choice, v)
}

func (d *decoder) content(c *choice, v payload.Value) {
	if len(c.Calls) > 0 && c.textAfterCall.Line == 0 {
		c.textAfterCall = d.Locate(v)
	}
	if v.Kind() != payload.Array {
		d.Text(c.Choice, stream.Content, v)
		return
	}
	if !d.Whole {
		d.Flag(contentArray, v, "content is an array of parts, not a string")
	}
	for part := range v.Children() {
		switch thinking := part.Get("thinking"); {
		case thinking.NonNull():
			c.thinkingParts = true
			d.Sign(c.Choice, part.Get("signature"))
			if thinking.Kind() == payload.String {
				d.Text(c.Choice, stream.Reasoning, thinking)
			}
			for inner := range thinking.Children() {
				d.Text(c.Choice, stream.Reasoning, inner.Get("text"))
			}
		case part.Get("text").NonNull() || part.Kind() == payload.String:
			d.Text(c.Choice, stream.Content, part.Get("text").Or(part))
		default:
			d.Other(c.Choice, part.Get("type").Str(), part)
			c.inside.Add("content_parts", part.Raw())
		}
	}
}

func (d *decoder) vendorMember(c *choice, m payload.Value) {
	if m.Kind() != payload.Array || !m.NonEmpty() {
		c.inside.Merge(m)
		d.Sign(c.Choice, thoughtSignature(m))
		return
	}
	c.inside.Extend(m)
	if name := m.Name(); name == "images" || name == "executed_tools" {
		d.Other(c.Choice, name, m)
	}
}

func (c *choice) addLogprobs(v payload.Value) {
	for list := range v.Children() {
		if list.Kind() == payload.Array && list.NonEmpty() {
			c.logprobs.Extend(list)
		} else {
			c.logprobs.Merge(list)
		}
	}
}

// watchMessage follows a message beside the delta, which openai-node takes for the message so far.
func (c *choice) watchMessage(d *decoder, message payload.Value) {
	if !message.NonNull() {
		return
	}
	c.shadowedAt = stream.Position{}
	if len(message.Get("content").Bytes()) < c.Content.Len() || message.Get("tool_calls").Len() < len(c.Calls) {
		c.shadowedAt = d.Locate(message)
	}
}

func (c *choice) close(d *decoder, known provider.Provider, position int) {
	d.RepairText(c.Choice)
	c.calls.Close(d.Builder, c.Choice)
	if c.Index != position && d.Evidence.Has(stream.HasStart|stream.HasAllEvents) && d.Complete {
		d.FlagAt(choiceIndex, c.firstAt, "there is a choice "+strconv.Itoa(c.Index)+", but no choice "+strconv.Itoa(position))
	}
	if c.Role == "" && !d.legacy && !d.Whole && len(d.Choices) > 1 {
		d.FlagAt(roleMissing, c.firstAt, "choice "+strconv.Itoa(c.Index)+" has no role")
	}
	if c.nullAfter.Line > 0 {
		d.FlagAt(finishErased, c.nullAfter, "a chunk with no finish reason follows the one on line "+strconv.Itoa(c.FinishAt.Line))
	}
	if c.shadowedAt.Line > 0 {
		d.FlagAt(messageBesideDelta, c.shadowedAt, "a message beside the delta does not hold the answer so far")
	}
	if c.textAfterCall.Line > 0 {
		f := d.FlagAt(contentAfterCall, c.textAfterCall, "text follows the tool call that began on line "+strconv.Itoa(c.Calls[0].Line))
		if known.ContentBeforeCalls {
			f.Severity = stream.SeverityWarning
		}
	}
	if c.Reasoning.Len() > 0 && !c.thinkingParts && !d.Whole {
		f := d.FlagAt(reasoningField, c.Reasoning.Locate(0), "reasoning is in the member "+excerpt.Quote(c.reasoningField)+", which OpenAI does not define")
		if !c.sentReasoningContent {
			if f.Breaks = reasoningField.Breaks.With(stream.LangChain, "drops it"); !c.sentReasoning {
				f.Breaks[stream.AISDK] = "drops it"
			}
		}
	}
	c.Extensions.SetAll(&c.outside).SetAll(&c.inside).
		Set("reasoning_details", c.details.json()).Set("thinking_blocks", c.thinking.json()).Set("audio", c.audio.json())
	if c.logprobs.Len() > 0 {
		c.Extensions.Set("logprobs", c.logprobs.JSON())
	}
}
