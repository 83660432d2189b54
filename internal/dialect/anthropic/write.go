package anthropic

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	blocks := contentJSON(c)
	if !blocks.NonEmpty() { // The API refuses a message with no content.
		return nil
	}
	return new(payload.Members).SetText("role", "assistant").Set("content", blocks).JSON()
}

func completion(s *stream.Stream) payload.JSON {
	c := new(stream.Choice)
	if len(s.Choices) > 0 {
		c = s.Choices[0]
	}
	m := new(payload.Members)
	m.SetText("id", s.ID)
	m.SetText("type", "message")
	m.SetText("role", "assistant")
	m.SetText("model", s.Model)
	m.Set("content", contentJSON(c))
	m.Set("stop_reason", payload.QuoteOrNull(c.Finish))
	m.Set("stop_sequence", payload.JSON("null"))
	if s.Usage != nil {
		m.Set("usage", s.Usage.Raw)
	}
	return m.SetAll(&s.Raw).JSON()
}

func contentJSON(c *stream.Choice) payload.JSON {
	var blocks []payload.JSON
	for _, p := range c.Parts {
		if p.Kind != stream.PartText || p.Text != "" { // The API refuses an empty text block.
			blocks = append(blocks, blockJSON(p))
		}
	}
	return payload.List(blocks...)
}

func blockJSON(p stream.Part) payload.JSON {
	m := payload.MembersOf(p.Raw.Value()).SetText("type", p.Type)
	switch p.Type {
	case textBlock:
		m.SetText("text", p.Text)
	case thinkingBlock:
		m.SetText("thinking", p.Text)
		if p.Signature != "" {
			m.SetText("signature", p.Signature)
		}
	case toolUseBlock:
		if p.Text != "" {
			m.Set("input", payload.ValueOrQuote(p.Text))
		} else if m.Get("input") == nil {
			m.Set("input", payload.JSON("{}"))
		}
	}
	return m.JSON()
}
