// Package layout holds what several dialects have taken over from the layout of OpenAI's requests: messages with a
// role, blocks with a type, and tools as functions. It is not a dialect itself, and only dialects import it.
package layout

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// This file has the layout of messages that several dialects share: {role, content, tool_calls} for
// a reply, and {role: "tool", tool_call_id, content} for each result.

// Role returns the neutral name of a role.
func Role(name string) string {
	switch name {
	case "developer":
		return stream.RoleSystem
	case "function":
		return stream.RoleTool
	default:
		return name
	}
}

// ReadMessages reads an array of messages in the shared layout.
func ReadMessages(list payload.Value, path string) []stream.Message {
	messages := make([]stream.Message, 0, list.Len())
	for messagePath, entry := range request.Elements(list, path) {
		message := stream.Message{Role: Role(entry.Get("role").Str()), Path: messagePath, Raw: entry.Raw()}
		if message.Role == stream.RoleTool {
			message.Parts = []stream.Part{readResult(entry, messagePath)}
		} else {
			message.Parts = readParts(entry, messagePath)
		}
		messages = append(messages, message)
	}
	return messages
}

func readResult(message payload.Value, path string) stream.Part {
	return stream.Part{
		Kind:   stream.PartResult,
		Type:   message.Get("role").Str(),
		Text:   JoinText(message.Get("content")),
		CallID: message.Get("tool_call_id").Str(),
		Name:   message.Get("name").Or(message.Get("tool_name")).Str(),
		Raw:    message.Raw(),
		Path:   path,
	}
}

// readParts gives reasoning, content and calls in that order, as the order of fields means nothing.
func readParts(message payload.Value, path string) []stream.Part {
	var reasoning, content, calls []stream.Part
	for field := range message.Children() {
		name := field.Name()
		if name == "role" || !field.NonNull() {
			continue
		}
		part := stream.Part{Type: name, Raw: field.Raw(), Path: path + "." + name}
		switch name {
		case "reasoning_content", "reasoning", "reasoning_text", "thinking", "tool_plan":
			part.Kind = stream.PartReasoning
			part.Text = field.Str()
			reasoning = append(reasoning, part)
		case "reasoning_details":
			reasoning = append(reasoning, Content(field, part.Path, readReasoningDetail)...)
		case "thinking_blocks":
			reasoning = append(reasoning, Content(field, part.Path, Block)...)
		case "content":
			content = append(content, Content(field, part.Path, Block)...)
		case "refusal":
			part.Kind = stream.PartRefusal
			part.Text = field.Str()
			content = append(content, part)
		case "audio", "images":
			part.Kind = stream.PartOther
			if field.NonEmpty() {
				content = append(content, part)
			}
		case "tool_calls":
			if field.Kind() == payload.Array {
				calls = append(calls, Content(field, part.Path, readCall)...)
			}
		case "function_call":
			part.Kind = stream.PartCall
			part.Name = field.Get("name").Str()
			part.Text = request.TextOrJSON(field.Get("arguments"))
			calls = append(calls, part)
		}
	}
	return slices.Concat(reasoning, content, calls)
}

func readReasoningDetail(detail payload.Value) stream.Part {
	return stream.Part{
		Kind:      stream.PartReasoning,
		Type:      "reasoning_details",
		Text:      detail.Get("text").Or(detail.Get("summary")).Str(),
		Signature: detail.Get("signature").Or(detail.Get("data")).Str(),
	}
}

func readCall(call payload.Value) stream.Part {
	function := call.Get("function").Or(call.Get("custom"))
	signature := call.Dig("extra_content.google.thought_signature").
		Or(call.Dig("provider_specific_fields.thought_signature"))
	return stream.Part{
		Kind:      stream.PartCall,
		Type:      function.Name(),
		CallID:    call.Get("id").Str(),
		Name:      function.Get("name").Str(),
		Text:      request.TextOrJSON(function.Get("arguments").Or(function.Get("input"))),
		Signature: signature.Str(),
	}
}

// A Style says how a dialect departs from the shared layout when it writes a message.
type Style struct {
	ReasoningField  string
	ObjectArguments bool
	ResultName      string // the field of a result that names its tool, if there is one
}

// Write writes a message. Each result becomes a message of its own.
func (l Style) Write(message stream.Message) []payload.JSON {
	var written []payload.JSON
	entry := new(payload.Members).SetText("role", message.Role)
	entry.SetText("content", request.TextOf(message.Parts, stream.PartText))
	request.SetIfAny(entry, l.ReasoningField, request.TextOf(message.Parts, stream.PartReasoning))
	for _, part := range message.Parts {
		switch part.Kind {
		case stream.PartCall:
			entry.Add("tool_calls", l.writeCall(part))
		case stream.PartResult:
			written = append(written, l.writeResult(part))
		}
	}
	onlyResults := len(written) > 0 && len(written) == len(message.Parts)
	if onlyResults {
		return written
	}
	return append(written, entry.JSON())
}

func (l Style) writeCall(part stream.Part) payload.JSON {
	function := new(payload.Members).SetText("name", part.Name).SetText("arguments", part.Text)
	if l.ObjectArguments {
		function.Set("arguments", request.ArgumentsObject(part))
	}
	call := new(payload.Members)
	request.SetIfAny(call, "id", part.CallID)
	return call.SetText("type", "function").Set("function", function.JSON()).JSON()
}

func (l Style) writeResult(part stream.Part) payload.JSON {
	result := new(payload.Members).SetText("role", "tool")
	request.SetIfAny(result, "tool_call_id", part.CallID)
	if l.ResultName != "" {
		request.SetIfAny(result, l.ResultName, part.Name)
	}
	return result.SetText("content", part.Text).JSON()
}
