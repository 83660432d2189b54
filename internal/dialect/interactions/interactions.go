// Package interactions is Gemini's Interactions API, whose reply is a list of steps.
//
// The API's first revision had other names for the same events, such as content.delta for step.delta, and no step
// around text. Both are read.
package interactions

import (
	_ "embed"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

//go:embed reply.fields
var replyFields string

var fields = shape.Declare("event", replyFields)

// Dialect is gemini-interactions.
var Dialect = &assemble.Dialect{
	Name:              "gemini-interactions",
	Opening:           assemble.Opening{Name: "interaction.created", Missing: createdMissing},
	Terminator:        "interaction.completed",
	Anonymous:         true,
	StopCoversCalls:   true,
	WholeCalls:        true,
	LosesCallIdentity: []*stream.Rule{stepNotOpen, deltaMisfit},

	Fields: fields,
	Detect: func(v payload.Value) bool { return place(v) != assemble.Trails },
	Place:  place,
	ID:     id,

	New:        newDecoder,
	Message:    message,
	Completion: completion,
	EventName:  func(v payload.Value) string { return v.Get("event_type").Str() },
	ErrorEvent: errorEvent,
	Requests:   requests,
	Rules:      rules,
}

func place(v payload.Value) assemble.Place {
	switch string(v.Get("event_type").Bytes()) {
	case "interaction.created", "interaction.start":
		return assemble.Opens
	case "interaction.status_update", "interaction.completed", "interaction.complete":
		return assemble.Continues
	case "step.start", "step.delta", "step.stop", "content.start", "content.delta", "content.stop":
		if v.Get("index").Exists() { // Private protocols have these names too.
			return assemble.Continues
		}
	case "":
		if isNonStreaming(v) {
			return assemble.Alone
		}
	}
	return assemble.Trails
}

// isNonStreaming also takes a response as an SDK prints it, which has no "object".
func isNonStreaming(v payload.Value) bool {
	return v.Get("object").Is("interaction") || (v.Get("steps").Exists() && v.Dig("usage.total_input_tokens").Exists())
}

func id(v payload.Value) []byte {
	return v.Get("interaction").Or(v).Get("id").Or(v.Get("interaction_id")).Bytes()
}

var errorEvent = assemble.ErrorTemplate("event: error\n" + `data: {"event_type":"error","error":{"code":"internal","message":%s}}` + "\n\n")
