package responses

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

var libraries = []stream.Client{stream.Python, stream.Node}

// The entry points are responses.stream().finalResponse() in openai-node, and get_final_response() in openai-python.
var clients = assemble.Clients{
	Known:    libraries,
	CutShort: map[string]stream.Breaks{"incomplete": {stream.Python: "throws"}},
	Effects: assemble.WithFraming(libraries, map[*stream.Rule]stream.Breaks{
		createdMissing: both("throws"),
		itemIndex:      {stream.Python: "throws", stream.Node: "throws before version 7"},
		itemID:         {stream.Node: "throws from version 7"},
		incomplete:     {stream.Python: "throws"},

		assemble.InvalidUTF8:  {stream.Python: "throws"},
		assemble.StreamError:  both("throws"),
		assemble.TypeMissing:  both("throws"),
		assemble.IdentityLate: {stream.Node: "throws from version 7"},
		assemble.EventUnknown: {stream.Node: "throws"},
		assemble.StreamCut:    {stream.Python: "throws", stream.Node: "takes it for a whole answer"},
		frame.LastEventOpen:   {stream.Python: "throws"},
	}),
}

func both(effect string) stream.Breaks { return assemble.Each(effect, libraries...) }

// breaksWithout says what it does to the clients that an event lacks a field. The type has no "response." before it.
func breaksWithout(eventType, field string) stream.Breaks {
	breaks := stream.Breaks{}
	switch field {
	case "response", "response.output", "item", "part", "output_index", "content_index":
		breaks[stream.Node] = "throws"
	case "item_id":
		breaks[stream.Node] = "throws from version 7"
	}
	if pythonNeeds(eventType, field) {
		breaks[stream.Python] = "throws"
	}
	return breaks
}

func pythonNeeds(eventType, field string) bool {
	switch eventType {
	case "created", "completed":
		return field == "response" || field == "response.output"
	case "output_item.added":
		return field == "item"
	case "content_part.added":
		return field == "output_index" || field == "part"
	case "output_text.delta", "output_text.done", "function_call_arguments.delta":
		return strings.HasSuffix(field, "_index") || field == "delta"
	}
	return false
}
