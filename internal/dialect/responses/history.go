package responses

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	for i, message := range r.Messages {
		if len(message.Parts) == 0 {
			continue
		}
		switch item := message.Parts[0]; {
		case item.Type == "reasoning":
			flaws = append(flaws, reasoningItemFlaws(r, item, r.Messages[i+1:])...)
		case item.Type == "function_call":
			flaws = append(flaws, callItemFlaws(item)...)
		case item.Kind == stream.PartResult:
			flaws = append(flaws, request.OutputFlaw(item.Path, "output", item.Raw.Value().Get("output"))...)
		case item.Type == "mcp_approval_response":
			flaws = append(flaws, approvalFlaws(item)...)
		case item.Type == "input_text" && message.Role == stream.RoleAssistant:
			flaws = append(flaws, request.Tolerated(request.FlawAt(item.Path, request.Malformed,
				"has the type input_text, and the assistant's text is output_text"))...)
		case item.Type == "item_reference" && r.NoStore:
			flaws = append(flaws, request.FlawAt(item.Path, request.Malformed,
				"refers to the stored item %s, but with store: false none is kept", excerpt.Quote(item.ID)))
		}
	}
	return flaws
}

func reasoningItemFlaws(r *stream.Request, item stream.Part, rest []stream.Message) []request.Flaw {
	var flaws []request.Flaw
	raw := item.Raw.Value()
	id := excerpt.Quote(item.ID)
	if raw.Get("summary").Kind() != payload.Array {
		flaws = append(flaws, request.FlawAt(item.Path, request.Malformed,
			"is the reasoning item %s with no summary, which must come back even if it is []", id))
	}
	isOnlyOnServer := item.Signature == "" && !raw.Get("content").NonEmpty()
	switch {
	case item.ID == "":
	case isOnlyOnServer && r.NoStore:
		flaws = append(flaws, request.FlawAt(item.Path, request.ReasoningUnusable,
			"is the reasoning item %s with no encrypted_content, and with store: false the server has not kept it", id))
	case isFollowed(rest, !r.NoStore):
	case isOnlyOnServer:
		flaws = append(flaws, unfollowed(item))
	default:
		flaws = append(flaws, request.Tolerated(unfollowed(item))...)
	}
	return flaws
}

func unfollowed(item stream.Part) request.Flaw {
	return request.FlawAt(item.Path, request.ReasoningUnusable,
		"is the reasoning item %s, and the item that followed it must come next, with its id", excerpt.Quote(item.ID))
}

// isFollowed reports whether the next item is the model's own. The server finds a stored message by its id.
func isFollowed(rest []stream.Message, isStored bool) bool {
	if len(rest) == 0 || rest[0].Role != stream.RoleAssistant {
		return false
	}
	return !isStored || rest[0].Raw.Value().Get("id").NonEmpty()
}

func approvalFlaws(item stream.Part) []request.Flaw {
	var flaws []request.Flaw
	if item.CallID == "" {
		flaws = append(flaws, request.FlawAt(item.Path, request.Malformed,
			"is an mcp_approval_response with no approval_request_id"))
	}
	if item.Raw.Value().Get("approve").Kind() != payload.Bool {
		flaws = append(flaws, request.FlawAt(item.Path, request.Malformed,
			"is an mcp_approval_response, and needs approve as true or false"))
	}
	return flaws
}

func callItemFlaws(item stream.Part) []request.Flaw {
	flaws := request.ArgumentsFlaw(item, item.Raw.Value().Get("arguments"), payload.String)
	if strings.HasPrefix(item.ID, "call") {
		flaws = append(flaws, request.FlawAt(item.Path, request.BadCallID,
			"has the call_id %s as its id, which must be the item's own and begin with fc", excerpt.Quote(item.ID)))
	}
	return flaws
}
