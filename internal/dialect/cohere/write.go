package cohere

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	if c.Content.Len() == 0 && len(c.Calls) == 0 { // The API wants content or calls.
		return nil
	}
	return messageJSON(c)
}

func messageJSON(c *stream.Choice) payload.JSON {
	m := new(payload.Members).SetText("role", stream.RoleAssistant)
	plan := ""
	for _, part := range c.Parts {
		switch {
		case part.Kind == stream.PartCall:
			m.Add("tool_calls", callJSON(part))
		case part.Type == toolPlan:
			plan += part.Text
		case part.Text != "":
			m.Add("content", layout.Typed(part.Type).SetText(part.Type, part.Text).JSON())
		}
	}
	request.SetIfAny(m, toolPlan, plan)
	return m.Set("citations", c.Extensions.Get("citations")).JSON()
}

// callJSON gives a call with no arguments an empty object, as a non-streaming response does.
func callJSON(call stream.Part) payload.JSON {
	function := new(payload.Members).SetText("name", call.Name).SetText("arguments", "{}")
	request.SetIfAny(function, "arguments", call.Text)
	m := new(payload.Members).SetText("id", call.CallID).SetText("type", functionCall)
	return m.Set("function", function.JSON()).JSON()
}

func completion(s *stream.Stream) payload.JSON {
	c := new(stream.Choice)
	if len(s.Choices) > 0 {
		c = s.Choices[0]
	}
	reply := new(payload.Members).SetText("id", s.ID)
	reply.Set("finish_reason", payload.QuoteOrNull(c.Finish))
	reply.Set("message", messageJSON(c))
	reply.Set("logprobs", c.Extensions.Get("logprobs"))
	if s.Usage != nil {
		reply.Set("usage", s.Usage.Raw)
	}
	return reply.SetAll(&s.Raw).JSON()
}
