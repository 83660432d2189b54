// Package anthropic is Anthropic's Messages.
package anthropic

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

// Dialect is anthropic.
var Dialect = &assemble.Dialect{
	Name:            "anthropic",
	Opening:         assemble.Opening{Name: "message_start", Missing: startMissing},
	NeedsEventNames: true,
	Terminator:      "message_stop",
	Anonymous:       true,
	ThinksInText:    true,
	ThinkingModels:  []string{"claude"},
	Usage: assemble.UsageTraits{
		RequiresCounts:     true,
		FirstIsProvisional: true,
		PartialAfter:       []*stream.Rule{startMissing, usageMissing},
	},
	LosesCallIdentity: []*stream.Rule{blockNotOpen},

	Fields: shape.Declare("event", ReplyFields),
	Detect: func(v payload.Value) bool { return place(v) != assemble.Trails },
	OwnsError: func(v payload.Value) bool {
		return v.Get("type").Is("error") && v.Get("error").Kind() == payload.Object
	},
	Place: place,
	ID:    func(v payload.Value) []byte { return v.Get("message").Or(v).Get("id").Bytes() },

	New:        func(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} },
	Message:    message,
	Completion: completion,
	EventName:  func(v payload.Value) string { return v.Get("type").Str() },
	ErrorEvent: errorEvent,
	Script:     scripts,
	Requests:   requests,
	Rules:      rules,
}

func place(v payload.Value) assemble.Place {
	switch string(v.Get("type").Bytes()) {
	case "content_block_delta", "content_block_start", "content_block_stop", "message_delta", "message_stop":
		return assemble.Continues
	case "message_start":
		return assemble.Opens
	case "message":
		if v.Get("stop_reason").Exists() {
			return assemble.Alone
		}
	}
	return assemble.Trails
}

var errorEvent = assemble.ErrorTemplate("event: error\n" + `data: {"type":"error","error":{"type":"api_error","message":%s}}` + "\n\n")
