package redact

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/payload"
)

// This file tells the conversation from a vendor's member that merely has the name of one of its parts.

// isConversation reports whether a member has the name of something that is said to the model or by it.
func isConversation(v payload.Value) bool {
	switch string(v.Key()) {
	case "systemInstruction", "system_instruction", "refusal", "generated_text", "transcript",
		"reasoning_content", "reasoning_text", "reasoning_details", "thinking", "thinking_blocks", "tool_plan",
		"logprobs", "arguments", "partial_json", "inputTextDelta", "failed_generation",
		"annotation", "annotations", "citation", "citations", "search_results", "groundingMetadata", "input_examples":
		return true
	case "delta", "reasoning":
		return v.Kind() == payload.String
	}
	return isEverydayName(v)
}

// isEverydayName reports whether a member has a name that the conversation uses, and that vendors use too.
func isEverydayName(v payload.Value) bool {
	switch string(v.Key()) {
	case "messages", "content", "text", "parts", "answer", "completion", "summary", "args", "action", "operation",
		"documents", "prediction":
		return true
	case "response", "output", "code", "result":
		return v.Kind() == payload.String
	}
	return isPromptName(v)
}

func isPromptName(v payload.Value) bool {
	switch string(v.Key()) {
	case "input", "contents", "prompt", "system", "instructions":
		return true
	}
	return false
}

// leadsToConversation reports whether the conversation may be inside an object or an array. An element has no name.
func leadsToConversation(v payload.Value) bool {
	switch string(v.Key()) {
	case "", "choices", "candidates", "delta", "message", "content_block", "response", "output", "outputs", "item",
		"part", "results", "tool_calls", "function", "function_call", "custom", "toolUse", "reasoningContent",
		"data", "request", "requests", "body", "instances":
		return true
	}
	return false
}

// hasKnownLayout reports whether it is known where an event keeps its answer. Any other may keep it anywhere.
func hasKnownLayout(event payload.Value) bool {
	for _, name := range [...]string{"choices", "candidates", "done", "contentBlockIndex"} {
		if event.Get(name).Exists() {
			return true
		}
	}
	for _, prefix := range [...]string{"message_", "content_block_", "response."} {
		if bytes.HasPrefix(event.Get("type").Bytes(), []byte(prefix)) {
			return true
		}
	}
	return event.Get("type").Is("message") && event.Get("role").Exists()
}

// isCall reports whether an object may be a call of a tool, whose input the model wrote.
func isCall(v payload.Value) bool {
	kind := v.Get("type").Bytes()
	isNamedSo := string(v.Key()) == "custom" || string(v.Key()) == "toolUse"
	return isNamedSo || v.Get("name").Exists() || bytes.Contains(kind, []byte("tool")) ||
		bytes.Contains(kind, []byte("call"))
}

// isNamesake reports whether a member with the name of a part of the conversation is a vendor's own.
func (w *walker) isNamesake(v payload.Value) bool {
	switch {
	case !isEverydayName(v):
		return false
	case w.isRequest: // a gateway may wrap a whole request
		isHistory := v.First().Get("role").Exists()
		return w.inVendor && !isHistory
	case isPromptName(v) && isCall(w.parent):
		return false
	case w.inVendor || isPromptName(v):
		return !w.event.Exists() || hasKnownLayout(w.event)
	}
	return false
}

// holdsParts reports whether a value is the content of a reply, or the list of its parts.
func holdsParts(v payload.Value) bool {
	return v.Kind() >= payload.Array && (string(v.Key()) == "content" || string(v.Key()) == "parts")
}

// parts walks the content of a reply. What stands beside a part's text or call is a vendor's member.
// Any other part, such as the result of a server's tool, is all output.
func (w *walker) parts(v payload.Value) {
	isTextOrCall := v.Get("text").Kind() == payload.String || v.Get("functionCall").Exists() ||
		v.Get("type").Is("tool_use")
	for child := range v.Children() {
		isElement := v.Kind() == payload.Array && child.Kind() == payload.Object
		switch {
		case isElement || holdsParts(child):
			w.parts(child)
		case isTextOrCall && string(child.Key()) != "functionCall":
			w.parent = v
			w.settings(child, harmless)
		default:
			w.conversation(child)
		}
	}
}
