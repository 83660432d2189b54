package responses

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
)

func findFlaws(flaws *request.Flaws, r *stream.Request) {
	for i, message := range r.Messages {
		if len(message.Parts) == 0 {
			continue
		}
		item := message.Parts[0]
		checkItemID(flaws, message)
		switch {
		case item.Type == "reasoning":
			checkReasoningItem(flaws, r, item, r.Messages[i+1:])
		case item.Kind == stream.PartResult:
			layout.CheckOutput(flaws, item.Raw.Value(), item.Path, "output")
		case item.Type == "input_text" && message.Role == stream.RoleAssistant:
			flaws.Add(request.Malformed, request.Tolerated, item.Path,
				"has the type input_text, and the assistant's text is output_text")
		case item.Type == "item_reference" && r.NoStore:
			flaws.Add(request.Malformed, request.MakerOnly, item.Path,
				"refers to the stored item %s, but with store: false none is kept", excerpt.Quote(item.ID))
		}
	}
}

// itemIDPrefixes gives how OpenAI wants the id of each type of item to begin, as its refusals say.
var itemIDPrefixes = map[string]string{
	"reasoning": "rs", "function_call": "fc", "custom_tool_call": "ctc",
}

const maxItemID = 64

func checkItemID(flaws *request.Flaws, message stream.Message) {
	item, path := message.Parts[0], message.Path
	prefix := itemIDPrefixes[item.Type]
	if item.Kind == stream.PartText && message.Role == stream.RoleAssistant {
		prefix = "msg"
	}
	id := excerpt.Quote(item.ID)
	switch {
	case item.ID == "":
	case item.Kind == stream.PartCall && strings.HasPrefix(item.ID, "call"):
		flaws.Add(request.BadCallID, request.MakerOnly, path,
			"has the call_id %s as its id, which must be the item's own and begin with %s", id, prefix)
	case !strings.HasPrefix(item.ID, prefix):
		flaws.Add(request.BadItemID, request.MakerOnly, path,
			"has the id %s, and OpenAI wants one that begins with %s", id, prefix)
	case len(item.ID) > maxItemID:
		flaws.Add(request.BadItemID, request.MakerOnly, path,
			"has an id of %d characters, and OpenAI allows %d", len(item.ID), maxItemID)
	case !request.IsPlainName(item.ID):
		flaws.Add(request.BadItemID, request.MakerOnly, path,
			"has the id %s, and OpenAI allows only letters, digits, _ and -", id)
	}
}

func checkReasoningItem(flaws *request.Flaws, r *stream.Request, item stream.Part, rest []stream.Message) {
	isOnlyOnServer := item.Signature == "" && !item.Raw.Value().Get("content").NonEmpty()
	id := excerpt.Quote(item.ID)
	switch {
	case isOnlyOnServer && item.ID == "":
		flaws.Add(request.ReasoningUnusable, request.MakerOnly|request.Tolerated, item.Path,
			"is a reasoning item with no id and no encrypted_content, so the server cannot restore the reasoning")
	case isOnlyOnServer && r.NoStore:
		flaws.Add(request.ReasoningUnusable, request.MakerOnly, item.Path,
			"is the reasoning item %s with no encrypted_content, and with store: false the server has not kept it", id)
	case item.ID != "" && !isFollowed(rest, !r.NoStore):
		reach := request.MakerOnly
		if !isOnlyOnServer {
			reach |= request.Tolerated
		}
		flaws.Add(request.ReasoningUnusable, reach, item.Path,
			"is the reasoning item %s, and the item that followed it must come next, with its id", id)
	}
}

// isFollowed reports whether the next item is the model's own. The server finds a stored message by its id.
func isFollowed(rest []stream.Message, isStored bool) bool {
	if len(rest) == 0 || rest[0].Role != stream.RoleAssistant {
		return false
	}
	return !isStored || rest[0].Raw.Value().Get("id").NonEmpty()
}
