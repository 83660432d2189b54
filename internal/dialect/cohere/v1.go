package cohere

import (
	"bytes"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

// V1 is cohere-v1. It ends in another event than version 2, its calls have no ids, and its requests are not read.
var V1 = &assemble.Dialect{
	Name:            "cohere-v1",
	Terminator:      "stream-end",
	Anonymous:       true,
	StopCoversCalls: true,
	CallIDsOptional: true,
	WholeCalls:      true,
	ContentType:     "application/stream+json",

	Fields: shape.Declare("v1_event", ReplyFields),
	Detect: func(v payload.Value) bool { return placeInV1(v) != assemble.Trails },
	Place:  placeInV1,
	ID:     func(v payload.Value) []byte { return v.Get("generation_id").Bytes() },

	New:        newV1Decoder,
	Rules:      []*stream.Rule{textDiffers},
	Message:    v1Message,
	Completion: v1Completion,
}

func placeInV1(v payload.Value) assemble.Place {
	switch string(v.Get("event_type").Bytes()) {
	case "stream-start":
		return assemble.Opens
	case "text-generation", "tool-calls-chunk", "tool-calls-generation", "citation-generation",
		"search-queries-generation", "search-results", "stream-end":
		return assemble.Continues
	case "":
		if v.Get("generation_id").Exists() && v.Get("text").Exists() && v.Get("finish_reason").Exists() {
			return assemble.Alone
		}
	}
	return assemble.Trails
}

type v1Decoder struct {
	*assemble.Reply
	calls        map[int]*assemble.Part
	hasWholeText bool // stream-end has the text that was streamed
}

func newV1Decoder(r *assemble.Reply) assemble.Decoder {
	return &v1Decoder{Reply: r, calls: map[int]*assemble.Part{}}
}

func (d *v1Decoder) Decode(event payload.Value) {
	c := d.Choice(0)
	kind := event.Get("event_type")
	switch name := string(kind.Bytes()); {
	case name == "text-generation":
		c.AddText(stream.PartText, textBlock, event.Get("text"))
	case name == "stream-start":
		d.SawOpening()
		d.SetID(event.Get("generation_id"))
	case name == "tool-calls-chunk":
		d.callChunk(event)
	case name == "tool-calls-generation":
		d.addWholeCalls(event)
	case name == "stream-end":
		d.readEnd(event, event.Get("response"))
		d.Terminate(kind)
	case name == "" && placeInV1(event) == assemble.Alone:
		d.readNonStreaming(event)
	case name == "debug" || placeInV1(event) == assemble.Continues:
		for _, list := range [...]string{"citations", "search_queries", "search_results", "documents"} {
			c.Vendor.Add(event.Get(list), assemble.AsTokens)
		}
	default:
		d.OtherEvent()
	}
}

// callChunk takes a piece of the plan, or a call's name, or a piece of its arguments.
func (d *v1Decoder) callChunk(event payload.Value) {
	c := d.Choice(0)
	delta := event.Get("tool_call_delta")
	c.AddText(stream.PartReasoning, toolPlan, event.Get("text").Or(delta.Get("text")))
	if !request.HasAny(delta, "name", "parameters") {
		return
	}
	index := indexOf(delta)
	if d.calls[index] == nil {
		d.calls[index] = c.OpenCall(functionCall, delta, "", delta.Get("name").Str())
	}
	if parameters := delta.Get("parameters"); parameters.NonEmpty() {
		d.calls[index].AppendFrom(parameters, delta)
	}
}

// addWholeCalls takes the plan and the calls at once. Newer models have streamed them already.
func (d *v1Decoder) addWholeCalls(v payload.Value) {
	c := d.Choice(0)
	if c.SentLen(stream.PartReasoning) == 0 {
		c.AddText(stream.PartReasoning, toolPlan, v.Get("text"))
	}
	if len(c.Calls) > 0 {
		return
	}
	for call := range v.Get("tool_calls").Children() {
		parameters := call.Get("parameters")
		c.OpenCall(functionCall, call, "", call.Get("name").Str()).AppendBytes(parameters.Raw(), parameters, call)
	}
}

func (d *v1Decoder) readNonStreaming(reply payload.Value) {
	c := d.Choice(0)
	d.SetID(reply.Get("generation_id"))
	if reply.Get("tool_calls").NonEmpty() {
		d.addWholeCalls(reply)
	} else {
		c.AddText(stream.PartText, textBlock, reply.Get("text"))
	}
	c.Vendor.Add(reply.Get("citations"), assemble.AsLatest)
	d.readEnd(reply, reply)
}

func (d *v1Decoder) readEnd(event, reply payload.Value) {
	c := d.Choice(0)
	c.SetFinish(event.Get("finish_reason"), outcomes)
	meta := reply.Get("meta")
	d.SetUsage(readUsage(meta), meta)
	if text := reply.Get("text"); text.NonEmpty() && len(c.Calls) == 0 {
		d.checkText(text)
	}
}

// checkText holds the text that was streamed against the whole of it, which the last event repeats.
func (d *v1Decoder) checkText(whole payload.Value) {
	var streamed []byte
	if part := d.Choice(0).LastPart(); part != nil {
		streamed = part.SentText()
	}
	d.hasWholeText = bytes.Equal(bytes.TrimSpace(streamed), bytes.TrimSpace(whole.Bytes()))
	if !d.hasWholeText {
		message := fmt.Sprintf("the text of stream-end, of %d bytes, is not the %d that were streamed",
			len(whole.Bytes()), len(streamed))
		d.Flag(textDiffers, whole, message)
	}
}

// Close does without stream-start where the end shows that no text is missing.
func (d *v1Decoder) Close() {
	if !d.hasWholeText {
		d.RequireOpening(startMissing, "stream-start")
	}
}

// v1Message returns an entry of chat_history.
func v1Message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	if len(c.Parts) == 0 {
		return nil
	}
	return withV1Output(new(payload.Members).SetText("role", "CHATBOT"), "message", c).JSON()
}

func v1Completion(s *stream.Stream) payload.JSON {
	c := new(stream.Choice)
	if len(s.Choices) > 0 {
		c = s.Choices[0]
	}
	reply := withV1Output(new(payload.Members).SetText("generation_id", s.ID), "text", c)
	reply.Set("citations", c.Extensions.Get("citations"))
	reply.Set("finish_reason", payload.QuoteOrNull(c.Finish))
	if s.Usage != nil {
		reply.Set("meta", s.Usage.Raw)
	}
	return reply.JSON()
}

// withV1Output adds a choice's text and calls to an object. Where there are calls, the text is their plan.
func withV1Output(m *payload.Members, textName string, c *stream.Choice) *payload.Members {
	m.SetText(textName, c.Reasoning.String()+c.Content.String())
	for _, part := range c.Parts {
		if part.Kind == stream.PartCall {
			call := new(payload.Members).SetText("name", part.Name).Set("parameters", request.ArgumentsObject(part))
			m.Add("tool_calls", call.JSON())
		}
	}
	return m
}
