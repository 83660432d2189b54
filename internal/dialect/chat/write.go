package chat

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

var null = payload.JSON("null")

// message writes a choice for the next request, with only the fields that a request may hold.
func message(s *stream.Stream, c *stream.Choice) payload.JSON {
	audioID := c.Raw.Get("audio").Value().Get("id")
	isEmpty := c.Content.Len()+c.Refusal.Len()+len(c.Calls) == 0 && !audioID.Exists() && !hasContentParts(c)
	if isEmpty { // Kimi and Mistral refuse an assistant's message that says nothing.
		return nil
	}

	m := messageFields(c)
	m.Set("extra_content", c.Raw.Get("extra_content"))
	if audioID.Exists() {
		m.Set("audio", new(payload.Members).Set("id", audioID.Copy()).JSON())
	}
	known, _ := provider.Named(s.Provider)
	sentReasoning := c.Reasoning.Len() > 0 || c.Raw.Get("reasoning_content") != nil
	if known.History.ReasoningField != "" && len(c.Calls) > 0 && sentReasoning {
		m.Set(known.History.ReasoningField, payload.Quote(c.Reasoning.Bytes()))
	}
	return m.JSON()
}

// messageFields returns what a message has both in a request and in a non-streaming response.
func messageFields(c *stream.Choice) *payload.Members {
	m := new(payload.Members).SetText("role", "assistant")
	switch {
	case hasContentParts(c):
		m.Set("content", contentParts(c))
	case len(c.Calls) > 0 || c.Refusal.Len() > 0:
		m.Set("content", payload.QuoteOrNull(c.Content.Bytes()))
	default:
		m.Set("content", payload.Quote(c.Content.Bytes()))
	}
	if c.Refusal.Len() > 0 {
		m.Set("refusal", payload.Quote(c.Refusal.Bytes()))
	}
	if field := plainReasoningField(c); field != "" {
		m.Set(field, payload.Quote(c.Reasoning.Bytes()))
	}
	m.Set("reasoning_details", c.Raw.Get("reasoning_details"))
	m.Set("thinking_blocks", c.Raw.Get("thinking_blocks"))
	if len(c.Calls) > 0 && c.Calls[0].Type == legacyCall {
		return m.Set("function_call", callBody(c.Calls[0], "arguments"))
	}
	return m.Set("tool_calls", CallsJSON(c.Calls))
}

// plainReasoningField names the field in which the reasoning came as plain text, or is "".
func plainReasoningField(c *stream.Choice) string {
	for _, p := range c.Parts {
		if p.Kind == stream.PartReasoning && p.Text != "" && p.Type != thinkingPart && c.Raw.Get(p.Type) == nil {
			return p.Type
		}
	}
	return ""
}

// hasContentParts reports whether the content came as an array that holds more than text.
func hasContentParts(c *stream.Choice) bool {
	return slices.ContainsFunc(c.Parts, func(p stream.Part) bool {
		return p.Type == thinkingPart || isOtherContent(c, p)
	})
}

// isOtherContent tells an entry of the content from output that has a field of its own, as audio does.
func isOtherContent(c *stream.Choice, p stream.Part) bool {
	return p.Kind == stream.PartOther && p.Raw != nil && c.Raw.Get(p.Type) == nil
}

func contentParts(c *stream.Choice) payload.JSON {
	var entries []payload.JSON
	for _, p := range c.Parts {
		text := new(payload.Members).SetText("type", "text").SetText("text", p.Text).JSON()
		switch {
		case p.Kind == stream.PartText:
			entries = append(entries, text)
		case p.Type == thinkingPart:
			thinking := new(payload.Members).SetText("type", thinkingPart).Set("thinking", payload.List(text))
			if p.Signature != "" {
				thinking.SetText("signature", p.Signature)
			}
			entries = append(entries, thinking.JSON())
		case isOtherContent(c, p):
			entries = append(entries, p.Raw)
		}
	}
	return payload.List(entries...)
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

func completion(s *stream.Stream) payload.JSON {
	isLegacy := s.Raw.Get("object").Value().Is(legacyObject)
	choices := make([]payload.JSON, len(s.Choices))
	for i, c := range s.Choices {
		choices[i] = nonStreamingChoice(c, isLegacy)
	}
	m := new(payload.Members)
	m.SetText("id", s.ID)
	m.SetText("object", nonStreamingObject)
	m.Set("created", s.Created)
	m.SetText("model", s.Model)
	m.Set("choices", payload.List(choices...))
	if s.Usage != nil {
		m.Set("usage", s.Usage.Raw)
	}
	return m.SetAll(&s.Raw).JSON()
}

// nonStreamingChoice writes a choice of a non-streaming response. OpenAI's schema requires refusal and logprobs, even
// as null.
func nonStreamingChoice(c *stream.Choice, isLegacy bool) payload.JSON {
	m := new(payload.Members).Set("index", payload.Integer(c.Index))
	if isLegacy {
		m.Set("text", payload.Quote(c.Content.Bytes()))
	} else {
		message := messageFields(c).Set("refusal", payload.QuoteOrNull(c.Refusal.Bytes()))
		m.Set("message", message.SetAll(&c.Raw).JSON())
	}
	m.Set("logprobs", null)
	m.Set("finish_reason", payload.QuoteOrNull(c.Finish))
	for name, value := range c.Extensions.All() {
		if !c.Raw.Get(name).NonEmpty() {
			m.Set(name, value)
		}
	}
	return m.JSON()
}
