package dashscope

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/payload"
)

func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	m := new(payload.Members).SetText("role", "assistant").Set("content", contentJSON(c))
	if c.Reasoning.Len() > 0 {
		m.Set("reasoning_content", payload.Quote(c.Reasoning.Bytes()))
	}
	return m.Set("tool_calls", chat.CallsJSON(c.Calls)).JSON()
}

// contentJSON writes the content in the form in which it came: a string, or an array of entries.
func contentJSON(c *stream.Choice) payload.JSON {
	isEntry := func(p stream.Part) bool { return p.Type == entryText || p.Kind == stream.PartOther }
	if !slices.ContainsFunc(c.Parts, isEntry) {
		return payload.Quote(c.Content.Bytes())
	}
	var entries []payload.JSON
	for _, p := range c.Parts {
		if p.Kind == stream.PartText {
			entries = append(entries, new(payload.Members).SetText("text", p.Text).JSON())
		} else if p.Kind == stream.PartOther && p.Raw != nil {
			entries = append(entries, p.Raw)
		}
	}
	return payload.List(entries...)
}

func completion(s *stream.Stream) payload.JSON {
	output := new(payload.Members)
	for _, c := range s.Choices {
		finish := payload.QuoteOrNull(c.Finish)
		if s.Raw.Get(bareText) != nil {
			output.Set("text", payload.Quote(c.Content.Bytes())).Set("finish_reason", finish)
			continue
		}
		choice := new(payload.Members).Set("finish_reason", finish)
		whole := payload.MembersOf(message(s, c).Value())
		for name, value := range c.Extensions.All() {
			if name == "logprobs" {
				choice.Set(name, value)
			} else {
				whole.Set(name, value)
			}
		}
		output.Add("choices", choice.Set("message", whole.JSON()).JSON())
	}
	m := new(payload.Members).Set("output", output.SetAll(&s.Extensions).JSON())
	if s.Usage != nil {
		m.Set("usage", s.Usage.Raw)
	}
	return m.SetText("request_id", s.ID).JSON()
}
