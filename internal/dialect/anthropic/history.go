package anthropic

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
)

func findFlaws(flaws *request.Flaws, r *stream.Request) {
	serverCalls := map[string]bool{}
	for i, message := range r.Messages {
		checkMessage(flaws, message, i == len(r.Messages)-1)
		for _, part := range message.Parts {
			checkBlock(flaws, part, message.Role)
			id, isCall, isResult := serverToolBlock(part)
			if isCall {
				serverCalls[id] = true
			}
			if isResult && !serverCalls[id] && !r.StoredHistory {
				flaws.Add(request.Malformed, request.Tolerated, part.Path,
					"is a %s for %s, and the block that made that call must come back before it", part.Type, excerpt.Quote(id))
			}
		}
	}
	*flaws = append(*flaws, droppedResults(r.Messages)...)
}

// serverToolBlock recognises the blocks of the server's own tools, such as server_tool_use and web_search_tool_result.
func serverToolBlock(part stream.Part) (callID string, isCall, isResult bool) {
	isCall = strings.HasSuffix(part.Type, "_tool_use")
	isResult = strings.HasSuffix(part.Type, "_tool_result")
	if !isCall && !isResult {
		return "", false, false
	}
	block := part.Raw.Value()
	return block.Get("tool_use_id").Or(block.Get("id")).Str(), isCall, isResult
}

// droppedResults finds the calls of the server's own tools that have come back without their results. A result may
// still be to come while the turn is paused, or waits for the client's tools. It is not once someone has spoken again.
func droppedResults(messages []stream.Message) request.Flaws {
	var flaws request.Flaws
	answered := map[string]bool{}
	userSpeaksLater := false
	for _, message := range slices.Backward(messages) {
		hasTextLater := false
		hasResult := false
		for _, part := range slices.Backward(message.Parts) {
			id, isCall, isResult := serverToolBlock(part)
			switch {
			case part.Kind == stream.PartText:
				hasTextLater = true
			case part.Kind == stream.PartResult:
				hasResult = true
			case isResult:
				answered[id] = true
			case isCall && !answered[id] && (hasTextLater || userSpeaksLater):
				flaws.Add(request.ResultDropped, request.MakerOnly, part.Path,
					"is the %s %s, and the block with its result must come back too", part.Type, excerpt.Quote(id))
			}
		}
		if message.Role == stream.RoleUser && !hasResult {
			userSpeaksLater = true
		}
	}
	slices.Reverse(flaws)
	return flaws
}

func checkMessage(flaws *request.Flaws, message stream.Message, isLast bool) {
	var end stream.Part
	if message.Role == stream.RoleAssistant && len(message.Parts) > 0 {
		end = message.Parts[len(message.Parts)-1]
	}
	switch {
	case message.Role == stream.RoleTool:
		flaws.Add(request.Malformed, request.Refused, message.Path,
			`has the role "tool"; a result is a tool_result block in a user's message`)
	case message.Role == stream.RoleUser && len(message.Parts) == 0:
		flaws.Add(request.Empty, request.Tolerated, message.Path, "is an empty message of the user")
	case isLast && end.Kind == stream.PartText && strings.TrimRightFunc(end.Text, unicode.IsSpace) != end.Text:
		flaws.Add(request.Malformed, request.Tolerated|request.MakerOnly, end.Path,
			"is the text that the model is to go on from, and must not end in white space")
	}
}

func checkBlock(flaws *request.Flaws, part stream.Part, role string) {
	switch {
	case strings.HasSuffix(part.Type, "_delta"):
		flaws.Add(request.Malformed, request.Refused, part.Path,
			"has the type %s, which is a piece of a stream and not a block; join the pieces into their block", part.Type)
	case part.Kind == stream.PartCall && role == stream.RoleUser:
		flaws.Add(request.Malformed, request.Refused, part.Path,
			"is a tool_use block in a user's message, and must be in the assistant's")
	case part.Kind == stream.PartResult && role == stream.RoleAssistant:
		flaws.Add(request.Malformed, request.Refused, part.Path,
			"is a tool_result block in the assistant's message, and must be in a user's")
	case part.Kind == stream.PartCall:
		block := part.Raw.Value()
		if leftOver := block.Get("partial_json").Or(block.Get("index")); leftOver.NonNull() {
			flaws.Add(request.Malformed, request.Tolerated, part.Path,
				"has the field %s, which belongs to the stream's events and not to a block", leftOver.Name())
		}
	case part.Kind == stream.PartResult && part.Text == "":
		block := part.Raw.Value()
		if block.Get("is_error").True() && block.Get("content").Is("") {
			flaws.Add(request.Empty, request.Tolerated, part.Path,
				"has is_error with empty content, and must say what went wrong")
		}
	}
}
