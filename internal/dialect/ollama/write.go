package ollama

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	m := new(payload.Members).SetText("role", "assistant")
	setOutput(m, "content", c)
	return m.JSON()
}

func setOutput(m *payload.Members, textField string, c *stream.Choice) {
	m.Set(textField, payload.Quote(c.Content.Bytes()))
	if c.Reasoning.Len() > 0 {
		m.Set("thinking", payload.Quote(c.Reasoning.Bytes()))
	}
	for _, p := range c.Parts {
		if p.Kind == stream.PartOther && p.Raw != nil {
			m.Add("images", p.Raw)
		}
	}
	for i, call := range c.Calls {
		function := new(payload.Members)
		function.Set("index", payload.Integer(i))
		function.SetText("name", call.Name)
		function.Set("arguments", payload.ValueOrQuote(call.Arguments.String()))
		entry := new(payload.Members)
		if call.ID != "" {
			entry.SetText("id", call.ID)
		}
		m.Add("tool_calls", entry.Set("function", function.JSON()).JSON())
	}
}

func completion(s *stream.Stream) payload.JSON {
	m := new(payload.Members).SetText("model", s.Model).Set("created_at", s.Created)
	for _, c := range s.Choices {
		if s.Raw.Get("response") != nil {
			setOutput(m, "response", c)
		} else {
			m.Set("message", message(s, c))
		}
		if c.Finish != "" {
			m.SetText("done_reason", c.Finish)
		}
	}
	m.Set("done", payload.JSON("false"))
	m.Set("done", s.Raw.Get("done"))
	if s.Usage != nil {
		m.SetAll(payload.MembersOf(s.Usage.Raw.Value()))
	}
	return m.SetAll(&s.Extensions).JSON()
}
