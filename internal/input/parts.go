package input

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
	held       *frame.Frame
	flowing    bool
	kind       partKind // of the latest part
	class      string   // that it was printed as
	messages   messageChunks
	brokenLine int // the latest that held JSON which does not parse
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
	case v.Get("type").Exists():
	case delta.Kind() == payload.Object, v.Get("finish_reason").NonEmpty() && !v.Get("message").Exists():
		return choicePart
	}
	return noPart
}

// mayBeDelta reports whether an object has some member of an assistant's delta, and nothing that rules one out.
func mayBeDelta(v payload.Value) bool {
	role := v.Get("role")
	isOther := v.Get("id").NonNull() || v.Get("type").NonNull() || isRecord(v)
	if isOther || (role.NonEmpty() && !role.Is("assistant")) {
		return false
	}
	for member := range v.Children() {
		if isDeltaMember(member.Key()) {
			return true
		}
	}
	return false
}

// isDelta reports whether an object has the members of an assistant's delta, and no others that are filled.
func isDelta(v payload.Value) bool {
	if !mayBeDelta(v) || v.Get("content").Kind() > payload.String {
		return false
	}
	if v.Get("role").NonEmpty() && !v.Get("content").NonEmpty() { // It opens a message, whatever else it has.
		return true
	}
	for member := range v.Children() {
		if member.NonEmpty() && !isDeltaMember(member.Key()) {
			return false
		}
	}
	return true
}

func isDeltaMember(name []byte) bool {
	switch string(name) {
	case "role", "content", "refusal", "tool_calls", "function_call",
		"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks":
		return true
	}
	return false
}

// readBarePart reads JSON if it is a part of a chunk, and reports whether it did.
func (t *text) readBarePart(f *frame.Frame) bool {
	if f.Line == t.parts.brokenLine { // It is a piece of whatever that was.
		return false
	}
	kind := kindOfPart(f.JSON)
	s := &t.parts
	amongDeltas := s.flowing && s.kind == deltaPart && t.link.conn.MidStream()
	switch {
	case kind != noPart:
	case (amongDeltas || s.held != nil) && mayBeDelta(f.JSON):
		kind = deltaPart
	case amongDeltas && f.JSON.Len() == 1: // It has only a member of a vendor's.
		kind = deltaPart
	}
	if kind == noPart {
		t.parts.held = nil
		return false
	}
	t.framer.Keep(f)
	return t.readPart(f.JSON, kind, originOf(f), 0)
}

// readPart reads a part of a chunk. It reports false for one that its stream has to take as it is.
func (t *text) readPart(v payload.Value, kind partKind, from frame.Origin, lacks stream.Evidence) bool {
	s := &t.parts
	conn := t.link.conn
	inWholeStream := (s.sawWhole || !s.flowing) && conn.MidStream()
	opensAnother := kind == messageChunkPart || v.Get("delta").Or(v).Get("role").NonEmpty()
	trailsWholeStream := s.sawWhole && conn.Awaiting() && !opensAnother
	if inWholeStream || trailsWholeStream {
		return t.framer.Loose // Between bare chunks it is the server's, and its stream has to see it.
	}

	s.kind = kind
	s.sawWhole = false
	chunk, unknown := s.chunkAround(v, kind)
	if chunk == nil {
		return true
	}
	f := t.framer.Convert(from, chunk, lacks|unknown|stream.HasFraming|stream.HasTerminator)
	mayBeMessage := kind == deltaPart && !v.Get("tool_calls").First().Get("index").Exists()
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
