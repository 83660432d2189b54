package chat

import (
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

func (d *decoder) Message(c *stream.Choice) payload.JSON {
	s := d.state(c)
	m := d.message(s).Set("extra_content", s.inside.Get("extra_content"))
	if id := s.audio.members.Get("id"); id != nil {
		m.Set("audio", new(payload.Members).Set("id", id).JSON())
	}
	if known, _ := provider.Named(d.Provider); known.NeedsReasoningField && len(c.Calls) > 0 && s.reasoningField != "" {
		m.Set("reasoning_content", payload.Quote(c.Reasoning.Bytes()))
	}
	return m.JSON()
}

func (d *decoder) message(c *choice) *payload.Members {
	m := new(payload.Members).SetText("role", "assistant")
	switch {
	case c.thinkingParts:
		m.Set("content", c.contentParts())
	case len(c.Calls) > 0 || c.Refusal.Len() > 0:
		m.Set("content", payload.QuoteOrNull(c.Content.Bytes()))
	default:
		m.Set("content", payload.Quote(c.Content.Bytes()))
	}
	if c.Refusal.Len() > 0 {
		m.Set("refusal", payload.Quote(c.Refusal.Bytes()))
	}
	if c.Reasoning.Len() > 0 && c.reasoningField != "" {
		m.Set(c.reasoningField, payload.Quote(c.Reasoning.Bytes()))
	}
	m.Set("reasoning_details", c.details.json()).Set("thinking_blocks", c.thinking.json())
	if c.calls.legacy {
		return m.Set("function_call", callBody(c.Calls[0], "arguments"))
	}
	return m.Set("tool_calls", CallsJSON(c.Calls))
}

func (c *choice) contentParts() payload.JSON {
	text := func(t *stream.Text) payload.JSON {
		return new(payload.Members).SetText("type", "text").Set("text", payload.Quote(t.Bytes())).JSON()
	}
	thinking := new(payload.Members).SetText("type", "thinking").Set("thinking", payload.List(text(&c.Reasoning)))
	if len(c.Signatures) > 0 {
		thinking.SetText("signature", c.Signatures[0])
	}
	if c.Content.Len() == 0 {
		return payload.List(thinking.JSON())
	}
	return payload.List(thinking.JSON(), text(&c.Content))
}

// CallsJSON returns a message's tool_calls, or nil if there are none.
func CallsJSON(calls []*stream.Call) payload.JSON {
	if len(calls) == 0 {
		return nil
	}
	items := make([]payload.JSON, len(calls))
	for i, call := range calls {
		m := new(payload.Members).SetText("id", call.ID)
		if call.FreeText {
			m.SetText("type", "custom").Set("custom", callBody(call, "input"))
		} else {
			m.SetText("type", cmp.Or(call.Type, "function")).Set("function", callBody(call, "arguments"))
		}
		items[i] = m.SetAll(&call.Extensions).JSON()
	}
	return payload.List(items...)
}

func callBody(call *stream.Call, field string) payload.JSON {
	return new(payload.Members).SetText("name", call.Name).Set(field, payload.Quote(call.Arguments.Bytes())).JSON()
}

func (d *decoder) Completion() payload.JSON {
	choices := make([]payload.JSON, len(d.Choices))
	for i, c := range d.Choices {
		s := d.state(c)
		m := new(payload.Members).Set("index", payload.Integer(c.Index))
		if d.legacy {
			m.Set("text", payload.Quote(c.Content.Bytes()))
		} else {
			s.inside.DropEmpty()
			m.Set("message", d.message(s).Set("audio", s.audio.json()).SetAll(&s.inside).JSON())
		}
		s.outside.DropEmpty()
		m.Set("logprobs", c.Extensions.Get("logprobs")).Set("finish_reason", payload.QuoteOrNull(c.Finish))
		choices[i] = m.SetAll(&s.outside).JSON()
	}
	object := "chat.completion"
	if d.legacy {
		object = "text_completion"
	}
	m := new(payload.Members).SetText("id", d.ID).SetText("object", object).Set("created", d.Created).
		SetText("model", d.Model).Set("choices", payload.List(choices...))
	if d.Usage != nil {
		m.Set("usage", d.Usage.Raw)
	}
	return m.SetAll(&d.Extensions).JSON()
}
