package layout

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// JoinText returns the text of content, which is a string or an array of blocks. If no block has
// text, it returns the content's JSON.
func JoinText(content payload.Value) string {
	if content.Kind() != payload.Array {
		return request.TextOrJSON(content)
	}
	var text []byte
	for block := range content.Children() {
		text = append(text, block.Get("text").Bytes()...)
	}
	if len(text) == 0 && content.NonEmpty() {
		return string(content.Raw())
	}
	return string(text)
}

// TextMessage reads a string as a message, such as a system prompt that has a field of its own.
func TextMessage(role string, text payload.Value, path string) stream.Message {
	return stream.Message{Role: role, Parts: Content(text, path, Block), Path: path, Raw: text.Raw()}
}

// BlockMessages reads a body's system prompt and its messages, in a dialect where each has a role and blocks.
func BlockMessages(body payload.Value, readBlock func(payload.Value) stream.Part) []stream.Message {
	var messages []stream.Message
	if system := body.Get("system"); system.NonEmpty() {
		messages = append(messages, TextMessage(stream.RoleSystem, system, "system"))
	}
	for path, message := range request.Elements(body.Get("messages"), "messages") {
		parts := Content(message.Get("content"), path+".content", readBlock)
		role := message.Get("role").Str()
		messages = append(messages, stream.Message{Role: role, Parts: parts, Path: path, Raw: message.Raw()})
	}
	return messages
}

// BlockMessage writes such a message. The results of tools are the user's.
func BlockMessage(message stream.Message, writeBlock func(stream.Part) payload.JSON) *payload.Members {
	entry := new(payload.Members).SetText("role", message.Role)
	if message.Role == stream.RoleTool {
		entry.SetText("role", stream.RoleUser)
	}
	for _, part := range message.Parts {
		if block := writeBlock(part); block != nil {
			entry.Add("content", block)
		}
	}
	return entry
}

// Content reads a string as one part of text, and an array as a part for each block. An empty
// string has no part.
func Content(content payload.Value, path string, readBlock func(payload.Value) stream.Part) []stream.Part {
	if content.Kind() == payload.String && content.NonEmpty() {
		return []stream.Part{{Kind: stream.PartText, Text: content.Str(), Raw: content.Raw(), Path: path}}
	}
	var parts []stream.Part
	for blockPath, block := range request.Elements(content, path) {
		part := readBlock(block)
		part.Path = blockPath
		part.Raw = block.Raw()
		parts = append(parts, part)
	}
	return parts
}

// Block reads the blocks of content that the dialects have in common: text, a refusal and thinking.
func Block(block payload.Value) stream.Part {
	part := stream.Part{Kind: stream.PartOther, Type: block.Get("type").Str()}
	switch {
	case block.Kind() == payload.String:
		part.Kind = stream.PartText
		part.Text = block.Str()
	case part.Type == "refusal":
		part.Kind = stream.PartRefusal
		part.Text = block.Get("refusal").Str()
	case part.Type == "thinking":
		part.Kind = stream.PartReasoning
		part.Text = JoinText(block.Get("thinking"))
		part.Signature = block.Get("signature").Str()
	case part.Type == "redacted_thinking":
		part.Kind = stream.PartReasoning
		part.Signature = block.Get("data").Str()
	case part.Type == "text", part.Type == "input_text", part.Type == "output_text",
		part.Type == "" && block.Get("text").Exists():
		part.Kind = stream.PartText
		part.Text = block.Get("text").Str()
	case part.Type == "":
		part.Type = block.First().Name() // such as {"image": …}
	}
	return part
}

// ReasoningSwitch reads a boolean that turns reasoning on or off, or a level of effort.
func ReasoningSwitch(v payload.Value) stream.ReasoningMode {
	switch {
	case !v.NonEmpty():
		return ""
	case request.IsFalse(v), v.Is("none"), v.Is("disabled"):
		return stream.ReasoningOff
	case v.Is("adaptive"):
		return stream.ReasoningAdaptive
	default:
		return stream.ReasoningOn
	}
}

// Typed starts an object whose first field is its type.
func Typed(name string) *payload.Members { return new(payload.Members).SetText("type", name) }

// SetModelAndStream sets the fields model and stream of a body. An empty model sets nothing.
func SetModelAndStream(body *payload.Members, model string, streamed bool) {
	request.SetIfAny(body, "model", model)
	body.Set("stream", request.Bool(streamed))
}

// Effort returns the level of effort that turns reasoning on at the least cost, or off. It is "" if
// the request does not say.
func Effort(reasoning stream.ReasoningMode) string {
	switch reasoning {
	case "":
		return ""
	case stream.ReasoningOff:
		return "none"
	default:
		return "low"
	}
}

// NamedSchema returns the fields that make a server enforce a schema on the answer.
func NamedSchema(schema payload.JSON) *payload.Members {
	return new(payload.Members).SetText("name", "answer").Set("strict", request.Bool(true)).Set("schema", schema)
}
