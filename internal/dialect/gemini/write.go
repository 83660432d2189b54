package gemini

import (
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// blockedPrompt is set in a stream's raw fields if its one choice only stands for a prompt that was blocked.
const blockedPrompt = "blocked"

func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	if len(c.Parts) == 0 { // The API refuses a content with no parts.
		return nil
	}
	return contentJSON(c)
}

func contentJSON(c *stream.Choice) payload.JSON {
	parts := make([]payload.JSON, len(c.Parts))
	for i, p := range c.Parts {
		parts[i] = partJSON(p)
	}
	return new(payload.Members).SetText("role", cmp.Or(c.Role, "model")).Set("parts", payload.List(parts...)).JSON()
}

func partJSON(p stream.Part) payload.JSON {
	raw := p.Raw.Value()
	m := payload.MembersOf(raw)
	switch {
	case p.Kind == stream.PartCall:
		call := new(payload.Members)
		if p.CallID != "" {
			call.SetText("id", p.CallID)
		}
		call.SetText("name", p.Name).Set("args", payload.ValueOrQuote(p.Text))
		m.Set(p.Type, call.JSON())
	case p.Type == "text":
		m.SetText("text", p.Text)
		if p.Kind == stream.PartReasoning {
			m.Set("thought", payload.JSON("true"))
		}
	}
	if p.Signature != "" { // It may have come on a later part of a streamed call.
		m.SetText(cmp.Or(either(raw, "thoughtSignature", "thought_signature").Name(), "thoughtSignature"), p.Signature)
	}
	return m.JSON()
}

func completion(s *stream.Stream) payload.JSON {
	m := new(payload.Members)
	if s.Raw.Get(blockedPrompt) == nil {
		for _, c := range s.Choices {
			m.Add("candidates", candidateJSON(c))
		}
	}
	if s.Usage != nil {
		m.Set("usageMetadata", s.Usage.Raw)
	}
	m.SetText("modelVersion", s.Model)
	m.SetText("responseId", s.ID)
	m.Set("createTime", s.Created)
	return m.SetAll(&s.Extensions).JSON()
}

func candidateJSON(c *stream.Choice) payload.JSON {
	m := new(payload.Members).Set("content", contentJSON(c)).Set("index", payload.Integer(c.Index))
	m.SetAll(&c.Extensions)
	if c.Finish != "" {
		m.SetText("finishReason", c.Finish)
	}
	return m.JSON()
}
