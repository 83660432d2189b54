// Package gemini is Google's generateContent.
//
// Its JSON is that of protocol buffers, so each field has two legal names, such as finishReason and finish_reason,
// and the value of an enumeration may be a number.
package gemini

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

// Dialect is gemini.
var Dialect = &assemble.Dialect{
	Name:               "gemini",
	StopCoversCalls:    true,
	CallIDsOptional:    true,
	NonStreamingMethod: ":generateContent",
	StopRepeats:        true,
	WholeCalls:         true,
	Usage:              assemble.UsageTraits{TotalHoldsReasoning: true, MayStartAgain: true},

	Fields: shape.Declare("response", ReplyFields),
	Detect: detect,
	Place:  place,
	ID:     func(v payload.Value) []byte { return either(v, "responseId", "response_id").Bytes() },

	New:        func(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} },
	Message:    message,
	Completion: completion,
	ErrorEvent: errorEvent,
	Requests:   requests,
	Rules:      []*stream.Rule{partialArgs},
}

// either returns the field that has one of a field's two names.
func either(object payload.Value, camelCase, snakeCase string) payload.Value {
	if v := object.Get(camelCase); v.Exists() {
		return v
	}
	return object.Get(snakeCase)
}

func detect(v payload.Value) bool {
	candidate := v.Get("candidates").First()
	isCandidate := candidate.Get("content").Exists() || candidate.Get("index").Exists() ||
		either(candidate, "finishReason", "finish_reason").Exists()
	if isCandidate || either(v, "promptFeedback", "prompt_feedback").Exists() {
		return true
	}
	// Usage may come in an event of its own. Embeddings and caches report it too, and LangChain's messages.
	usage := either(v, "usageMetadata", "usage_metadata")
	if !usage.Exists() || usage.Get("input_tokens").Exists() {
		return false
	}
	for _, name := range [...]string{"embedding", "embeddings", "name", "predictions"} {
		if v.Get(name).Exists() {
			return false
		}
	}
	return usage.Kind() == payload.Object
}

func place(v payload.Value) assemble.Place {
	if v.Get("candidates").NonEmpty() || either(v, "promptFeedback", "prompt_feedback").NonNull() {
		return assemble.MayOpen
	}
	return assemble.Trails
}

var errorEvent = assemble.ErrorTemplate(`data: {"error":{"code":500,"message":%s,"status":"INTERNAL"}}` + "\r\n\r\n")
