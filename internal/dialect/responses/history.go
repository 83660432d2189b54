package responses

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	for i, message := range r.Messages {
		if len(message.Parts) == 0 {
			continue
		}
		flaws = append(flaws, itemIDFlaws(message)...)
		switch item := message.Parts[0]; {
		case item.Type == "reasoning":
			flaws = append(flaws, reasoningItemFlaws(r, item, r.Messages[i+1:])...)
		case item.Kind == stream.PartResult:
			flaws = append(flaws, layout.OutputFlaws(item.Path, item.Raw.Value(), "output")...)
		case item.Type == "input_text" && message.Role == stream.RoleAssistant:
			flaws = append(flaws, request.FlawAt(item.Path, request.Malformed,
				"has the type input_text, and the assistant's text is output_text").Tolerate())
		case item.Type == "item_reference" && r.NoStore:
			flaws = append(flaws, request.FlawAt(item.Path, request.Malformed,
				"refers to the stored item %s, but with store: false none is kept", excerpt.Quote(item.ID)).ForMaker())
		}
	}
	return flaws
}

// itemIDPrefixes gives how OpenAI wants the id of each type of item to begin, as its refusals say.
var itemIDPrefixes = map[string]string{
	"reasoning": "rs", "function_call": "fc", "custom_tool_call": "ctc", "output_text": "msg",
}

const maxItemID = 64

func itemIDFlaws(message stream.Message) []request.Flaw {
	item := message.Parts[0]
	prefix := itemIDPrefixes[item.Type]
	id := excerpt.Quote(item.ID)
	var flaw request.Flaw
	switch {
	case item.ID == "":
		return nil
	case item.Kind == stream.PartCall && strings.HasPrefix(item.ID, "call"):
		flaw = request.FlawAt(message.Path, request.BadCallID,
			"has the call_id %s as its id, which must be the item's own and begin with %s", id, prefix)
	case !strings.HasPrefix(item.ID, prefix):
		flaw = request.FlawAt(message.Path, request.BadItemID,
			"has the id %s, and OpenAI wants one that begins with %s", id, prefix)
	case len(item.ID) > maxItemID:
		flaw = request.FlawAt(message.Path, request.BadItemID,
			"has an id of %d characters, and OpenAI allows %d", len(item.ID), maxItemID)
	default:
		return nil
	}
	return []request.Flaw{flaw.ForMaker()}
}

func reasoningItemFlaws(r *stream.Request, item stream.Part, rest []stream.Message) []request.Flaw {
	unusable := func(complaint string, tolerated bool) []request.Flaw {
		name := "a reasoning item"
		if item.ID != "" {
			name = "the reasoning item " + excerpt.Quote(item.ID)
		}
		flaw := request.FlawAt(item.Path, request.ReasoningUnusable, "is %s%s", name, complaint).ForMaker()
		flaw.Tolerated = tolerated
		return []request.Flaw{flaw}
	}
	isOnlyOnServer := item.Signature == "" && !item.Raw.Value().Get("content").NonEmpty()
	switch {
	case isOnlyOnServer && item.ID == "":
		return unusable(" with no id and no encrypted_content, so the server cannot restore the reasoning", true)
	case isOnlyOnServer && r.NoStore:
		return unusable(" with no encrypted_content, and with store: false the server has not kept it", false)
	case item.ID != "" && !isFollowed(rest, !r.NoStore):
		return unusable(", and the item that followed it must come next, with its id", !isOnlyOnServer)
	}
	return nil
}

// isFollowed reports whether the next item is the model's own. The server finds a stored message by its id.
func isFollowed(rest []stream.Message, isStored bool) bool {
	if len(rest) == 0 || rest[0].Role != stream.RoleAssistant {
		return false
	}
	return !isStored || rest[0].Raw.Value().Get("id").NonEmpty()
}
