// Package dashscope is Qwen's native dialect, whose events hold either all the text so far or only what is new.
package dashscope

import (
	_ "embed"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/shape"
)

// ReplyFields is the text of the declaration of replies.
//
//go:embed reply.fields
var ReplyFields string

// Dialect is dashscope.
var Dialect = &assemble.Dialect{
	Name: "dashscope",

	Fields: shape.Declare("dashscope_event", ReplyFields, chat.ReplyFields),
	Detect: detect,
	Place:  func(payload.Value) assemble.Place { return assemble.MayOpen },
	ID:     func(v payload.Value) []byte { return v.Get("request_id").Bytes() },

	New:        newDecoder,
	Message:    message,
	Completion: completion,
	ErrorEvent: errorEvent,
	Requests:   requests,
	Rules:      []*stream.Rule{cumulative, modeWrong, eventNumber},
}

func detect(v payload.Value) bool {
	// An error has a code, a message, the request's id and perhaps a status. A log's own record has more.
	const maxErrorFields = 4
	output := v.Get("output")
	hasID := v.Get("request_id").Exists()
	switch {
	case output.Get("choices").Kind() == payload.Array:
		return true
	case output.Get("text").Exists():
		return hasID || output.Get("finish_reason").Exists()
	}
	return hasID && provider.IsCodedError(v) && v.Len() <= maxErrorFields
}

var errorEvent = assemble.ErrorTemplate("event:error\n:HTTP_STATUS/500\n" + `data:{"code":"InternalError","message":%s,"request_id":""}` +
	"\n\n")
