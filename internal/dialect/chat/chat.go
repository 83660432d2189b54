// Package chat is OpenAI's Chat Completions, as its many providers send it, with the legacy text completions.
package chat

import (
	_ "embed"

	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// ReplyFields is the text of the declaration, whose types other dialects and the request use too.
//
//go:embed reply.fields
var ReplyFields string

// Dialect is openai-chat.
var Dialect = &assemble.Dialect{
	Name:       "openai-chat",
	Terminator: assemble.DoneMarker,
	Usage:      assemble.UsageTraits{RequiresCounts: true, RequiresTotal: true},

	Fields:      shape.Declare("chunk", ReplyFields),
	Detect:      detect,
	OwnsError:   ownsError,
	Place:       place,
	ID:          func(v payload.Value) []byte { return v.Get("id").Bytes() },
	ChoiceIndex: firstChoiceIndex,

	New:        newDecoder,
	Message:    message,
	Completion: completion,
	ErrorEvent: errorEvent,
	Script:     scripts,
	Requests:   requests,
	Rules:      rules,
	Clients:    clients,
}

// The values of the field "object".
const (
	chunkObject        = "chat.completion.chunk"
	nonStreamingObject = "chat.completion"
	legacyObject       = "text_completion"
)

func detect(v payload.Value) bool {
	choices := v.Get("choices")
	if choices.NonEmpty() {
		return isChoice(choices.First()) || namesReply(v)
	}
	if !choices.Exists() {
		return namesReply(v)
	}
	// A chunk with no choices carries usage or a filter's results. A saved result of some tool has a verdict.
	isChunk := v.Get("id").Exists() || v.Get("usage").Exists()
	return namesReply(v) || (isChunk && !v.Get("complete").Exists())
}

func namesReply(v payload.Value) bool {
	object := v.Get("object")
	return object.Is(chunkObject) || object.Is(nonStreamingObject)
}

// isChoice tells a choice from the entries of other lists of that name, such as a quiz or a file of expected results.
func isChoice(v payload.Value) bool {
	if v.Get("delta").Exists() || v.Get("message").Kind() == payload.Object {
		return true
	}
	hasPlace := v.Get("index").Exists() || v.Get("finish_reason").Exists()
	isRebuilt := v.Get("content").Exists() || v.Get("tool_calls").Exists()
	return hasPlace && !isRebuilt
}

func ownsError(v payload.Value) bool {
	isAnothers := v.Get("type").Is("error") || v.Get("jsonrpc").Exists()
	return v.Get("error").Kind() == payload.Object && !isAnothers
}

func firstChoiceIndex(v payload.Value) int {
	index, _ := v.Get("choices").First().Get("index").Int()
	return index
}

func place(v payload.Value) assemble.Place {
	choice := v.Get("choices").First()
	if isNonStreaming(v, choice) {
		return assemble.Alone
	}
	delta := choice.Get("delta")
	hasOutput := choice.Get("text").NonEmpty() || carriesOutput(delta)
	hasRole := delta.Get("role").NonEmpty() && firstChoiceIndex(v) == 0
	finishes := choice.Get("finish_reason").NonEmpty()
	hasUsage := v.Get("usage").NonEmpty()
	switch {
	case hasOutput && (hasRole || !delta.Exists()): // Some servers repeat the role, and legacy chunks have none.
		return assemble.MayOpen
	case hasRole && hasUsage && !finishes: // Usage that runs with every chunk.
		return assemble.MayOpen
	case hasOutput, finishes && !hasUsage:
		return assemble.Continues
	case hasRole && !finishes:
		return assemble.Opens
	case v.Get("prompt_filter_results").Exists() && !hasUsage: // Azure sends these before the role.
		return assemble.Opens
	case choice.Exists() && !hasUsage:
		return assemble.Continues
	}
	return assemble.Trails
}

func carriesOutput(delta payload.Value) bool {
	for m := range delta.Children() {
		switch string(m.Key()) {
		case "content", "reasoning_content", "reasoning", "tool_calls":
			if m.NonEmpty() {
				return true
			}
		}
	}
	return false
}

func isNonStreaming(v, choice payload.Value) bool {
	if choice.Get("message").Kind() != payload.Object {
		return false
	}
	delta := choice.Get("delta")
	// Perplexity's non-streaming response has an empty delta beside its message.
	isFinished := v.Get("object").Is(nonStreamingObject) && choice.Get("finish_reason").NonEmpty()
	return !delta.NonNull() || (isFinished && !carriesOutput(delta))
}

var errorEvent = assemble.ErrorTemplate(`data: {"error":{"message":%s,"type":"server_error","param":null,"code":null}}` + "\n\n")
