package bedrock

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	blocks := contentJSON(c)
	if !blocks.NonEmpty() { // The API refuses a message with no content.
		return nil
	}
	return assistantMessage(blocks)
}

func assistantMessage(blocks payload.JSON) payload.JSON {
	return new(payload.Members).SetText("role", stream.RoleAssistant).Set("content", blocks).JSON()
}

func completion(s *stream.Stream) payload.JSON {
	c := new(stream.Choice)
	if len(s.Choices) > 0 {
		c = s.Choices[0]
	}
	reply := new(payload.Members)
	reply.Set("output", named("message", assistantMessage(contentJSON(c))))
	reply.Set("stopReason", payload.QuoteOrNull(c.Finish))
	if s.Usage != nil {
		reply.Set("usage", s.Usage.Raw)
	}
	return reply.SetAll(&s.Raw).JSON()
}

func contentJSON(c *stream.Choice) payload.JSON {
	var blocks []payload.JSON
	for _, part := range c.Parts {
		cited := part.Raw.Value().Get(citationsContent)
		switch {
		case cited.Exists():
			content := payload.MembersOf(cited).Set("content", payload.List(textBlock(part.Text)))
			blocks = append(blocks, named(citationsContent, content.JSON()))
		case part.Kind == stream.PartText && part.Text == "": // The API refuses an empty text block.
		case part.Kind == stream.PartOther && part.Raw == nil:
		default:
			blocks = append(blocks, writeBlock(part))
		}
	}
	return payload.List(blocks...)
}
