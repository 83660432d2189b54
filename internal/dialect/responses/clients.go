package responses

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// The entry points are responses.stream().finalResponse() in openai-node, and get_final_response() in openai-python.
var clients = assemble.Clients{
	Known:    []stream.Client{stream.Python, stream.Node},
	CutShort: map[string]stream.Breaks{"incomplete": {stream.Python: "throws"}},
	Effects: map[*stream.Rule]stream.Breaks{
		createdMissing: both("throws"),
		itemIndex:      both("throws, or puts text in the wrong item"),
		notAdded:       both("throws"),
		doneMismatch:   both("shows one text and returns another"),
		outputMismatch: both("returns the final output, not what was streamed"),

		assemble.NotObject:    both("throws"),
		assemble.InvalidUTF8:  {stream.Python: "throws"},
		assemble.StreamError:  both("throws"),
		assemble.EventUnknown: {stream.Node: "throws"},
		assemble.StreamCut:    {stream.Python: "throws", stream.Node: "takes it for a whole answer"},
		frame.InvalidJSON:     both("throws"),
	},
}

func both(effect string) stream.Breaks {
	return stream.Breaks{stream.Python: effect, stream.Node: effect}
}

// breaksWithout says what it does to the clients that an event lacks a member. The type has no "response." before it.
func breaksWithout(eventType, member string) stream.Breaks {
	breaks := stream.Breaks{}
	switch {
	case nodeNeeds(eventType, member):
		breaks[stream.Node] = "throws"
	case slices.Contains([]string{"item_id", "output_index", "content_index"}, member):
		breaks[stream.Node] = "works, or from version 7 throws"
	}
	if pythonNeeds(eventType, member) {
		breaks[stream.Python] = "throws"
	}
	return breaks
}

// nodeNeeds reports whether every version of openai-node reads a member without looking.
func nodeNeeds(eventType, member string) bool {
	switch member {
	case "response", "output", "item", "part":
		return true
	case "output_index":
		return eventType != "output_item.added"
	case "content_index":
		return eventType != "content_part.added"
	}
	return false
}

func pythonNeeds(eventType, member string) bool {
	switch eventType {
	case "created", "completed":
		return member == "response" || member == "output"
	case "output_item.added":
		return member == "item"
	case "content_part.added":
		return member == "output_index" || member == "part"
	case "output_text.delta", "output_text.done", "function_call_arguments.delta":
		return strings.HasSuffix(member, "_index") || member == "delta"
	}
	return false
}
