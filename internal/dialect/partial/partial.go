// Package partial reads what is left of chat chunks when only a part of each was printed, as by
// print(chunk.choices[0].delta) or jq. Each part is wrapped in a minimal chunk, so that the chat decoder can read it.
package partial

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Kind says which part of a chunk a value is.
type Kind uint8

// The kinds.
const (
	None Kind = iota
	Choice
	Delta
	Call
	MessageChunk // LangChain's AIMessageChunk
)

// String names the kind as a message would.
func (k Kind) String() string {
	return [...]string{"", "a choice", "a delta", "a tool call", "LangChain's chunk"}[k]
}

// KindOf returns the part that a value is by its own fields.
func KindOf(v payload.Value) Kind {
	switch {
	case v.Kind() != payload.Object:
		return None
	case IsMessageChunk(v):
		return MessageChunk
	case v.Get("index").Kind() != payload.Number:
		if isDelta(v) {
			return Delta
		}
	case v.Get("function").Kind() == payload.Object:
		return Call
	case v.Get("type").Exists():
	case v.Get("delta").Kind() == payload.Object, v.Get("finish_reason").NonEmpty() && !v.Get("message").Exists():
		return Choice
	}
	return None
}

// MayBeDelta reports whether an object has some field of an assistant's delta, and nothing that rules one out.
// Among other deltas that is enough, as vendors add fields of their own.
func MayBeDelta(v payload.Value) bool {
	role := v.Get("role")
	if v.Get("id").NonNull() || v.Get("type").NonNull() || (role.NonEmpty() && !role.Is("assistant")) {
		return false
	}
	for field := range v.Children() {
		if isDeltaField(field.Key()) {
			return true
		}
	}
	return false
}

// isDelta reports whether an object has the fields of an assistant's delta, and at most one more that is filled.
// That one is allowed only where a message opens.
func isDelta(v payload.Value) bool {
	if !MayBeDelta(v) || v.Get("content").Kind() > payload.String {
		return false
	}
	others := 0
	for field := range v.Children() {
		if field.NonEmpty() && !isDeltaField(field.Key()) {
			others++
		}
	}
	return others == 0 || (others == 1 && HasRole(v) && !v.Get("content").NonEmpty())
}

func isDeltaField(name []byte) bool {
	switch string(name) {
	case "role", "content", "refusal", "tool_calls", "function_call",
		"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks":
		return true
	}
	return false
}

// HasRole reports whether a choice or a delta has the role, as the first of a stream does.
func HasRole(v payload.Value) bool { return v.Get("delta").Or(v).Get("role").NonEmpty() }

// HasCallFragment reports whether a delta has a tool call with an index, which a message's calls lack.
func HasCallFragment(v payload.Value) bool { return v.Get("tool_calls").First().Get("index").Exists() }

// A Wrapper wraps the parts of one connection. The zero value is ready to use.
type Wrapper struct {
	messages messageChunks
}

// Wrap returns a part in a chunk, and the evidence that the rest of the chunk would have given.
// The chunk is nil if the part says nothing.
func (w *Wrapper) Wrap(part payload.Value, kind Kind) (payload.JSON, stream.Evidence) {
	const ofChoice = stream.HasFraming | stream.HasTerminator | stream.HasMetadata
	const ofDelta = ofChoice | stream.HasFinish
	switch kind {
	case Choice:
		return withChoice(part.Raw()).JSON(), ofChoice
	case Delta:
		return withChoice(withDelta(part.Raw()).JSON()).JSON(), ofDelta
	case Call:
		delta := slices.Concat([]byte(`{"tool_calls":[`), part.Raw(), []byte("]}"))
		return withChoice(withDelta(delta).JSON()).JSON(), ofDelta | stream.HasRole
	}
	return w.messages.chunkOf(part), ofDelta | stream.HasWireJSON
}

func withChoice(choice payload.JSON) *payload.Members {
	return new(payload.Members).Set("choices", payload.List(choice))
}

func withDelta(delta payload.JSON) *payload.Members {
	return new(payload.Members).Set("index", payload.Integer(0)).Set("delta", delta)
}
