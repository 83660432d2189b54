package anthropic

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	serverCalls := map[string]bool{}
	for _, message := range r.Messages {
		flaws = append(flaws, messageFlaws(message)...)
		for _, part := range message.Parts {
			flaws = append(flaws, blockFlaws(part, message.Role)...)

			// The server's own tools have blocks such as server_tool_use and web_search_tool_result.
			if strings.HasSuffix(part.Type, "_tool_use") {
				serverCalls[part.Raw.Value().Get("id").Str()] = true
			}
			if !strings.HasSuffix(part.Type, "_tool_result") {
				continue
			}
			id := part.Raw.Value().Get("tool_use_id").Str()
			if !serverCalls[id] && !r.StoredHistory {
				flaws = append(flaws, request.FlawAt(part.Path, request.Malformed,
					"is a %s for %s, and the block that made that call must come back before it",
					part.Type, excerpt.Quote(id)).Tolerate())
			}
		}
	}
	return append(flaws, droppedResults(r.Messages)...)
}

// droppedResults finds the calls of the server's own tools that have come back without their results. A result may
// still be to come while the turn is paused, or waits for the client's tools. It is not once someone has spoken again.
func droppedResults(messages []stream.Message) []request.Flaw {
	var flaws []request.Flaw
	answered := map[string]bool{}
	userSpeaksLater := false
	for _, message := range slices.Backward(messages) {
		hasTextLater := false
		hasResult := false
		for _, part := range slices.Backward(message.Parts) {
			switch {
			case part.Kind == stream.PartText:
				hasTextLater = true
			case part.Kind == stream.PartResult:
				hasResult = true
			case strings.HasSuffix(part.Type, "_tool_result"):
				answered[part.Raw.Value().Get("tool_use_id").Str()] = true
			case strings.HasSuffix(part.Type, "_tool_use"):
				id := part.Raw.Value().Get("id").Str()
				if !answered[id] && (hasTextLater || userSpeaksLater) {
					flaws = append(flaws, request.FlawAt(part.Path, request.ResultDropped,
						"is the %s %s, and the block with its result must come back too", part.Type, excerpt.Quote(id),
					).ForMaker())
				}
			}
		}
		if message.Role == stream.RoleUser && !hasResult {
			userSpeaksLater = true
		}
	}
	slices.Reverse(flaws)
	return flaws
}

func messageFlaws(message stream.Message) []request.Flaw {
	switch {
	case message.Role == stream.RoleTool:
		return []request.Flaw{request.FlawAt(message.Path, request.Malformed,
			`has the role "tool"; a result is a tool_result block in a user's message`)}
	case message.Role == stream.RoleUser && len(message.Parts) == 0:
		return []request.Flaw{request.FlawAt(message.Path, request.Empty, "is an empty message of the user").Tolerate()}
	}
	return nil
}

func blockFlaws(part stream.Part, role string) []request.Flaw {
	malformed := func(format string, arguments ...any) []request.Flaw {
		return []request.Flaw{request.FlawAt(part.Path, request.Malformed, format, arguments...)}
	}
	switch {
	case strings.HasSuffix(part.Type, "_delta"):
		return malformed("has the type %s, which is a piece of a stream and not a block; "+
			"join the pieces into their block", part.Type)
	case part.Kind == stream.PartCall && role == stream.RoleUser:
		return malformed("is a tool_use block in a user's message, and must be in the assistant's")
	case part.Kind == stream.PartResult && role == stream.RoleAssistant:
		return malformed("is a tool_result block in the assistant's message, and must be in a user's")
	case part.Kind == stream.PartCall:
		return callFlaws(part)
	case part.Kind == stream.PartResult:
		return resultFlaws(part)
	}
	return nil
}

func callFlaws(call stream.Part) []request.Flaw {
	block := call.Raw.Value()
	leftOver := block.Get("partial_json").Or(block.Get("index"))
	if !leftOver.NonNull() {
		return nil
	}
	return []request.Flaw{request.FlawAt(call.Path, request.Malformed,
		"has the field %s, which belongs to the stream's events and not to a block", leftOver.Name()).Tolerate()}
}

func resultFlaws(result stream.Part) []request.Flaw {
	block := result.Raw.Value()
	if !block.Get("is_error").True() || !block.Get("content").Is("") {
		return nil
	}
	return []request.Flaw{request.FlawAt(result.Path, request.Empty,
		"has is_error with empty content, and must say what went wrong").Tolerate()}
}
