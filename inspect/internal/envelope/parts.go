package envelope

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file reads what is left when only a part of each chunk was printed, as by
// print(chunk.choices[0].delta) or jq. Each part gets the least of a chunk around it.

// A partKind says which part of a chunk a value is.
type partKind uint8

const (
	noPart partKind = iota
	choicePart
	deltaPart
	callPart
	messageChunkPart // LangChain's AIMessageChunk
)

// partState is what a text remembers of the parts in it.
type partState struct {
	sawWhole bool // whole chunks are printed too, so a part is only a copy
	// held is a part that may just as well be a message of a conversation. It waits for a second.
	held     *frame.Frame
	flowing  bool
	messages messageChunks
}

func kindOfPart(v payload.Value) partKind {
	delta := v.Get("delta")
	switch {
	case v.Kind() != payload.Object:
		return noPart
	case isMessageChunk(v):
		return messageChunkPart
	case v.Get("index").Kind() != payload.Number:
		if isDelta(v) {
			return deltaPart
		}
	case v.Get("function").Kind() == payload.Object:
		return callPart
	case v.Get("type").Exists() || v.Get("message").Exists():
	case delta.Kind() == payload.Object || v.Get("finish_reason").NonEmpty():
		return choicePart
	}
	return noPart
}

// isDelta reports whether an object has the members of an assistant's delta, and no others that are filled.
func isDelta(v payload.Value) bool {
	known := false
	for member := range v.Children() {
		switch string(member.Key()) {
		case "role":
			if member.NonNull() && !member.Is("assistant") {
				return false
			}
		case "content", "reasoning", "reasoning_content", "refusal":
			if member.Kind() > payload.String || member.Kind() == payload.Number {
				return false
			}
		case "tool_calls":
			if member.NonEmpty() && !member.First().Get("index").Exists() {
				return false
			}
		case "function_call", "reasoning_details", "thinking_blocks", "provider_specific_fields", "annotations", "audio":
			continue
		default:
			if member.NonEmpty() {
				return false
			}
			continue
		}
		known = true
	}
	return known
}

// readPart reads a value if it is a part of a chunk, and reports whether it is.
func (t *text) readPart(v payload.Value, from frame.Origin, lacks stream.Evidence) bool {
	s := &t.parts
	kind := kindOfPart(v)
	if kind == noPart {
		s.held = nil
		return false
	}
	conn := t.link.conn
	inWholeStream := !s.flowing && conn.MidStream()
	trailsWholeStream := s.sawWhole && conn.Awaiting() && gistOf(v).text == ""
	if inWholeStream || trailsWholeStream {
		return t.framer.Loose // Between bare chunks it is the server's, and its stream has to see it.
	}

	chunk, unknown := s.chunkAround(v, kind)
	if chunk == nil {
		return true
	}
	f := t.framer.Convert(from, chunk, lacks|unknown|stream.HasFraming|stream.HasTerminator)
	mayBeMessage := kind == deltaPart && v.Get("content").NonEmpty() && !v.Get("tool_calls").NonEmpty()
	if mayBeMessage && !s.flowing && s.held == nil {
		s.held = f
		t.noteUnread(&frame.Line{Text: v.Raw()})
		return true
	}
	t.pasted()
	if s.held != nil {
		t.deliver(s.held)
	}
	s.held = nil
	s.flowing = true
	t.deliver(f)
	return true
}

// chunkAround returns a part in a chunk, and the evidence that the rest of the chunk would have given.
// The chunk is nil if the part says nothing.
func (s *partState) chunkAround(part payload.Value, kind partKind) (payload.JSON, stream.Evidence) {
	const ofDelta = stream.HasMetadata | stream.HasFinish
	switch kind {
	case choicePart:
		return withChoice(part.Raw()).JSON(), stream.HasMetadata
	case deltaPart:
		return withChoice(withDelta(part.Raw()).JSON()).JSON(), ofDelta
	case callPart:
		delta := slices.Concat([]byte(`{"tool_calls":[`), part.Raw(), []byte("]}"))
		return withChoice(withDelta(delta).JSON()).JSON(), ofDelta | stream.HasRole
	}
	return s.messages.chunkOf(part), ofDelta | ofPrinting
}

func withChoice(choice payload.JSON) *payload.Members {
	return new(payload.Members).Set("choices", payload.List(choice))
}

func withDelta(delta payload.JSON) *payload.Members {
	return new(payload.Members).Set("index", payload.Integer(0)).Set("delta", delta)
}
