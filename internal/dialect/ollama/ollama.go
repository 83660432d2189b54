// Package ollama is the JSON lines of Ollama's /api/chat and /api/generate.
package ollama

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

// Dialect is ollama.
var Dialect = &assemble.Dialect{
	Name:            "ollama",
	ContentType:     "application/x-ndjson",
	Terminator:      `"done": true`,
	FinishOptional:  true,
	StopCoversCalls: true,
	CallIDsOptional: true,
	WholeCalls:      true,

	Fields: shape.Declare("line", ReplyFields),
	Detect: detect,
	Place:  place,
	ID:     func(payload.Value) []byte { return nil },

	New:        func(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} },
	Message:    message,
	Completion: completion,
	ErrorEvent: assemble.ErrorTemplate(`{"error":%s}` + "\n"),
	Requests:   requests,
	Rules:      []*stream.Rule{argumentsString},
}

func detect(v payload.Value) bool {
	hasOutput := v.Get("message").Kind() == payload.Object || v.Get("response").Kind() == payload.String
	done := v.Get("done")
	// With all four fields it is a line even if one has the wrong type, which must then be reported.
	hasAllFields := done.Exists() && v.Get("model").Exists() && v.Get("created_at").Exists() &&
		v.Get("message").Or(v.Get("response")).Exists()
	return (hasOutput && done.Kind() == payload.Bool) || hasAllFields
}

func place(v payload.Value) assemble.Place {
	hasOutput := v.Dig("message.content").Or(v.Get("response")).NonEmpty() || v.Dig("message.tool_calls").NonEmpty()
	if v.Get("done").True() && !hasOutput {
		return assemble.Trails
	}
	return assemble.MayOpen
}
