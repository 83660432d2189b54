package responses

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// message returns the output items, which the next request's input takes as they are.
// The first part of each item has the item as its raw form.
func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	parts := c.Parts
	// OpenAI refuses reasoning without the item that it led to, as in a reply that the token limit cut.
	for len(parts) > 0 && parts[len(parts)-1].Kind == stream.PartReasoning {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 {
		return nil
	}
	var items []payload.JSON
	for _, p := range parts {
		if p.Raw != nil {
			items = append(items, p.Raw)
		}
	}
	return payload.List(items...)
}

func completion(s *stream.Stream) payload.JSON {
	return new(payload.Members).SetAll(&s.Raw).SetText("object", "response").JSON()
}

// rebuild writes an item that never came whole, with the text that did come.
func (it *item) rebuild() payload.JSON {
	m := payload.MembersOf(it.raw.Value()).SetText("type", it.kind)
	var lists payload.Members
	for _, t := range it.texts.All() {
		sent := payload.Quote(t.SentText())
		switch {
		case it.kind == customItem:
			m.Set("input", sent)
		case it.kind == functionItem:
			m.Set("arguments", sent)
		case t.kind == stream.PartRefusal:
			lists.Add("content", entryJSON("refusal", "refusal", sent))
		case t.inSummary:
			lists.Add("summary", entryJSON("summary_text", "text", sent))
		case t.kind == stream.PartReasoning:
			lists.Add("content", entryJSON("reasoning_text", "text", sent))
		default:
			lists.Add("content", entryJSON("output_text", "text", sent))
		}
	}
	return m.SetAll(&lists).JSON()
}

func entryJSON(entryType, field string, text payload.JSON) payload.JSON {
	return new(payload.Members).SetText("type", entryType).Set(field, text).JSON()
}
