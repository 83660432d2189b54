// Package cohere is Cohere's chat: the events of version 2, and the JSON lines of version 1.
package cohere

import (
	_ "embed"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// ReplyFields is the text of the declaration of replies.
//
//go:embed reply.fields
var ReplyFields string

// Dialect is cohere, which is version 2.
var Dialect = &assemble.Dialect{
	Name:              "cohere",
	Opening:           assemble.Opening{Name: "message-start", Missing: startMissing},
	Terminator:        "message-end",
	Anonymous:         true,
	LosesCallIdentity: []*stream.Rule{blockNotOpen},

	Fields: shape.Declare("event", ReplyFields),
	Detect: func(v payload.Value) bool { return place(v) != assemble.Trails },
	Place:  place,
	ID:     func(v payload.Value) []byte { return v.Get("id").Bytes() },

	New:        newDecoder,
	Message:    message,
	Completion: completion,
	EventName:  func(v payload.Value) string { return v.Get("type").Str() },
	ErrorEvent: errorEvent,
	Requests:   requests,
	Rules:      rules,
}

func place(v payload.Value) assemble.Place {
	switch string(v.Get("type").Bytes()) {
	case "message-start":
		return assemble.Opens
	case "content-start", "content-delta", "content-end", "tool-plan-delta", "tool-call-start", "tool-call-delta",
		"tool-call-end", "citation-start", "citation-end", "message-end":
		// Applications use some of these names too, with fields of their own.
		if v.Get("index").Exists() || v.Get("delta").Kind() == payload.Object {
			return assemble.Continues
		}
	}
	if isNonStreaming(v) {
		return assemble.Alone
	}
	return assemble.Trails
}

// isNonStreaming tells one from a choice of a chat completion, which has the same fields but for the id.
func isNonStreaming(v payload.Value) bool {
	return v.Get("finish_reason").NonEmpty() && v.Dig("message.role").Exists() && v.Get("id").Exists()
}

var errorEvent = assemble.ErrorTemplate("event: message-end\n" +
	`data: {"type":"message-end","delta":{"finish_reason":"ERROR","usage":{},"error":%s}}` + "\n\n")
