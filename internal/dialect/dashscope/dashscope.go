// Package dashscope decodes Qwen's native streams, cumulative or incremental.
package dashscope

import (
	"bytes"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// Dialect is dashscope.
var Dialect = &assemble.Dialect{
	Name: stream.DashScope, Rules: []*stream.Rule{cumulative, modeWrong},
	ErrorEvent: func(message string) []byte {
		return fmt.Appendf(nil, "event:error\n:HTTP_STATUS/500\n"+`data:{"code":"InternalError","message":%s,"request_id":""}`+"\n\n", payload.Quote(message))
	},
	Requests: requests,
	Detect: func(v payload.Value) bool {
		output := v.Get("output")
		return output.Get("choices").Kind() == payload.Array || output.Get("text").Exists() && output.Get("finish_reason").Exists() ||
			v.Get("request_id").Exists() && (output.Get("text").Exists() || wire.IsCodedError(v) && v.Len() <= 4)
	},
	Place: func(payload.Value) assemble.Place { return assemble.MayOpen },
	ID:    func(v payload.Value) []byte { return v.Get("request_id").Bytes() },
	New: func(b *assemble.Builder) assemble.Decoder {
		return &decoder{Builder: b, calls: map[*stream.Choice]*chat.Calls{}}
	},
}

var cumulative = &stream.Rule{
	ID: "dashscope-cumulative", Severity: stream.SeverityNote, Blame: stream.Caller,
	Summary: "Each event seems to hold all the text so far",
	Advice:  "That is DashScope's default, and no member says so: it is inferred from each text extending the one before. Pass --request to settle it. A client that appends must set incremental_output.",
	Basis:   "Model Studio's guide to streaming",
}

var modeWrong = &stream.Rule{
	ID: "dashscope-mode", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasRequest,
	Summary: "The text comes in pieces, though the request turned incremental_output off",
	Advice:  "A client that keeps only the last event shows only the last piece. Some models can only stream in pieces; set incremental_output and append.",
	Basis:   "Model Studio's guide to streaming",
}

type decoder struct {
	*assemble.Builder
	calls    map[*stream.Choice]*chat.Calls
	textOnly bool // result_format "text"
}

func (d *decoder) Decode(event payload.Value) {
	d.Identify(event.Get("request_id"))
	if wire.IsCodedError(event) || wire.IsError(event) {
		d.Fail(event)
		return
	}
	output := event.Get("output")
	if !output.Get("choices").NonEmpty() {
		d.textOnly = true
		d.Text(d.Choice(0), stream.Content, output.Get("text"))
		d.finish(d.Choice(0), output.Get("finish_reason"))
	}
	position := 0
	for entry := range output.Get("choices").Children() {
		index, ok := entry.Get("index").Int()
		if !ok {
			index = position
		}
		d.choice(d.Choice(index), entry)
		position++
	}
	for m := range output.Children() {
		if name := string(m.Key()); name != "text" && name != "finish_reason" && name != "choices" {
			d.Extensions.Merge(m)
		}
	}
	usage := event.Get("usage")
	d.Report(stream.Usage{
		Input: wire.Count(usage.Get("input_tokens")), Output: wire.Count(usage.Get("output_tokens")),
		Total: wire.Count(usage.Get("total_tokens")), Cached: wire.Count(usage.Dig("prompt_tokens_details.cached_tokens")),
		Reasoning: wire.Count(usage.Dig("output_tokens_details.reasoning_tokens")),
	}, usage)
}

func (d *decoder) choice(c *stream.Choice, entry payload.Value) {
	message := entry.Get("message")
	d.Role(c, message.Get("role"))
	d.Text(c, stream.Reasoning, message.Get("reasoning_content"))
	if content := message.Get("content"); content.Kind() != payload.Array {
		d.Text(c, stream.Content, content)
	} else {
		for part := range content.Children() { // multimodal models
			if d.Text(c, stream.Content, part.Get("text")); !part.Get("text").Exists() && part.NonEmpty() {
				d.Other(c, part.First().Name(), part)
				c.Extensions.Add("content_parts", part.Raw())
			}
		}
	}
	if list := message.Get("tool_calls"); list.NonEmpty() {
		if d.calls[c] == nil {
			d.calls[c] = &chat.Calls{Snapshots: true}
		}
		d.calls[c].Add(d.Builder, c, list)
	}
	d.finish(c, entry.Get("finish_reason"))
}

func (d *decoder) finish(c *stream.Choice, v payload.Value) {
	if !v.Is("null") {
		d.Finish(c, v, chat.Outcomes)
	}
}

func (d *decoder) Close() {
	incremental := payload.JSON(d.Exchange.RequestBody).Value().Dig("parameters.incremental_output")
	for _, c := range d.Choices {
		if incremental.True() {
			d.RepairText(c)
			continue
		}
		lanes := []*stream.Text{&c.Reasoning, &c.Content}
		for _, call := range c.Calls {
			lanes = append(lanes, &call.Arguments)
		}
		d.undoSnapshots(lanes, incremental.NonNull())
	}
}

// undoSnapshots keeps only the additions, if every text with several pieces extends itself.
func (d *decoder) undoSnapshots(lanes []*stream.Text, requested bool) {
	var shownAt stream.Position
	for _, t := range lanes {
		if t.Count() < 2 {
			continue
		}
		if !assemble.Cumulative(t) {
			if requested {
				d.FlagAt(modeWrong, t.Piece(1).Position, "the text does not extend the one before")
			}
			return
		}
		// In a cumulative stream the event with the finish reason holds the whole text.
		grew := !bytes.Equal(t.Of(t.Piece(0)), t.Of(t.Last()))
		if shownAt.Line == 0 && (requested || grew || t.Last().Event == d.Events-1) {
			shownAt = t.Piece(1).Position
		}
	}
	if shownAt.Line == 0 {
		return
	}
	if !requested {
		d.FlagAt(cumulative, shownAt, "each text extends the one before, so the stream is taken for cumulative").Repair = "kept only what each event adds"
	}
	for _, t := range lanes {
		assemble.KeepAdditions(t)
	}
}

func (d *decoder) Message(c *stream.Choice) payload.JSON {
	m := new(payload.Members).SetText("role", "assistant").Set("content", payload.Quote(c.Content.Bytes()))
	if c.Reasoning.Len() > 0 {
		m.Set("reasoning_content", payload.Quote(c.Reasoning.Bytes()))
	}
	return m.Set("tool_calls", chat.CallsJSON(c.Calls)).JSON()
}

func (d *decoder) Completion() payload.JSON {
	output := new(payload.Members)
	for _, c := range d.Choices {
		if d.textOnly {
			output.Set("text", payload.Quote(c.Content.Bytes())).Set("finish_reason", payload.QuoteOrNull(c.Finish))
		} else {
			output.Add("choices", new(payload.Members).Set("finish_reason", payload.QuoteOrNull(c.Finish)).Set("message", d.Message(c)).JSON())
		}
	}
	m := new(payload.Members).Set("output", output.SetAll(&d.Extensions).JSON())
	if d.Usage != nil {
		m.Set("usage", d.Usage.Raw)
	}
	return m.SetText("request_id", d.ID).JSON()
}
