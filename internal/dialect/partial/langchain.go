package partial

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// This file maps the few fields of LangChain's AIMessageChunk, which is the same for every provider, to a chunk.

// messageChunks is what is remembered of the message whose chunks are being read.
type messageChunks struct {
	begun bool
	id    string
	// LangChain's token counts add up over the chunks, and a chunk's are totals.
	input, output, total int
}

// IsMessageChunk reports whether a value is a model's message or a chunk of one, and not the user's or a tool's.
func IsMessageChunk(v payload.Value) bool {
	if !v.Get("content").Exists() || v.Get("tool_call_id").Exists() {
		return false
	}
	if v.Get("tool_call_chunks").Exists() || isRunID(v.Get("id").Str()) {
		return true
	}
	return v.Get("additional_kwargs").Exists() && v.Get("response_metadata").NonEmpty()
}

func isRunID(id string) bool {
	return strings.HasPrefix(id, "run-") || strings.HasPrefix(id, "lc_run-")
}

// chunkOf returns the chunk that says the same as a message chunk, or nil if it says nothing.
func (m *messageChunks) chunkOf(message payload.Value) payload.JSON {
	metadata := message.Get("response_metadata")
	delta := deltaOf(message)
	// Some providers' first chunk has the provider's id, and the rest have the run's.
	id := message.Get("id").Str()
	isNew := !m.begun || (id != "" && id != m.id && isRunID(id) == isRunID(m.id))
	if isNew {
		*m = messageChunks{begun: true, id: id}
		delta.SetText("role", "assistant")
	}

	choice := withDelta(delta.JSON())
	finish := finishOf(metadata)
	if finish != "" {
		choice.SetText("finish_reason", finish)
	}
	usage := m.addUsage(message.Get("usage_metadata"))
	chunk := withChoice(choice.JSON())
	if delta.Len() == 0 && finish == "" {
		if usage == nil {
			return nil
		}
		chunk.Set("choices", payload.List())
	}
	if m.id != "" {
		chunk.SetText("id", m.id)
	}
	if model := metadata.Get("model_name").Or(metadata.Get("model")); model.NonEmpty() {
		chunk.Set("model", model.Raw())
	}
	if usage != nil {
		chunk.Set("usage", usage)
	}
	return chunk.JSON()
}

func deltaOf(message payload.Value) *payload.Members {
	content := message.Get("content")
	text := content.Str()
	reasoning := message.Dig("additional_kwargs.reasoning_content").Str()
	var texts, thoughts strings.Builder
	for block := range content.Children() {
		texts.Write(block.Get("text").Or(block).Bytes())
		thoughts.Write(block.Get("thinking").Or(block.Get("reasoning")).Bytes())
		for summary := range block.Get("summary").Children() {
			thoughts.Write(summary.Get("text").Bytes())
		}
	}
	text += texts.String()
	reasoning += thoughts.String()

	delta := new(payload.Members)
	if text != "" {
		delta.SetText("content", text)
	}
	if reasoning != "" {
		delta.SetText("reasoning_content", reasoning)
	}
	// A chunk repeats its fragments under tool_calls and invalid_tool_calls. A whole message has only those.
	var calls []payload.JSON
	for call := range message.Get("tool_call_chunks").Or(message.Get("tool_calls")).Children() {
		calls = append(calls, callOf(call, len(calls)))
	}
	asSent := message.Dig("additional_kwargs.tool_calls") // Older versions have only these.
	if len(calls) > 0 {
		delta.Set("tool_calls", payload.List(calls...))
	} else if asSent.NonEmpty() {
		delta.Set("tool_calls", asSent.Raw())
	}
	return delta
}

func callOf(fragment payload.Value, position int) payload.JSON {
	function := new(payload.Members)
	if name := fragment.Get("name"); name.NonEmpty() {
		function.Set("name", name.Raw())
	}
	if arguments := fragment.Get("args"); arguments.Kind() == payload.Object {
		function.Set("arguments", payload.Quote(arguments.Raw()))
	} else {
		function.SetText("arguments", arguments.Str())
	}

	index, hasIndex := fragment.Get("index").Int()
	if !hasIndex {
		index = position
	}
	call := new(payload.Members).Set("index", payload.Integer(index))
	if id := fragment.Get("id"); id.NonEmpty() {
		call.Set("id", id.Raw()).SetText("type", "function")
	}
	return call.Set("function", function.JSON()).JSON()
}

// finishOf returns the finish reason, which LangChain passes on in each provider's own words.
func finishOf(metadata payload.Value) string {
	reason := metadata.Get("finish_reason").Or(metadata.Get("finishReason"))
	reason = reason.Or(metadata.Get("stop_reason")).Or(metadata.Get("stopReason")).Or(metadata.Get("done_reason"))
	switch word := strings.ToLower(reason.Str()); word {
	case "end_turn", "stop_sequence":
		return "stop"
	case "tool_use":
		return "tool_calls"
	case "max_tokens":
		return "length"
	default:
		return word
	}
}

func (m *messageChunks) addUsage(counts payload.Value) payload.JSON {
	if !counts.NonEmpty() {
		return nil
	}
	input, _ := counts.Get("input_tokens").Int()
	output, _ := counts.Get("output_tokens").Int()
	total, _ := counts.Get("total_tokens").Int()
	m.input += input
	m.output += output
	m.total += total
	usage := new(payload.Members)
	usage.Set("prompt_tokens", payload.Integer(m.input))
	usage.Set("completion_tokens", payload.Integer(m.output))
	usage.Set("total_tokens", payload.Integer(m.total))
	return usage.JSON()
}
