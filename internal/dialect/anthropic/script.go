package anthropic

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/script"
)

var scripts = &script.Format{
	Path: "/messages",
	Habits: map[script.Habit][]string{
		script.NoArguments: {"Anthropic"},
		script.Reasons:     {"Anthropic"},
		script.KeepAlive:   {"Anthropic"},
		script.CRLF:        nil,
	},
	Write:          writeScript,
	Aside:          scriptedAside,
	RateLimit:      scriptedError("rate_limit_error"),
	WantsReasoning: "anthropic",
}

func scriptedAside(path string) payload.JSON {
	if !strings.HasSuffix(path, "/messages/count_tokens") {
		return nil
	}
	return script.JSON(`{"input_tokens":%d}`, script.InputTokens)
}

func scriptedError(errorType string) payload.JSON {
	return script.JSON(`{"type":"error","error":{"type":%s,"message":%s}}`, errorType, script.ErrorMessage)
}

// A scriptWriter writes the events of a reply.
type scriptWriter struct {
	events []payload.JSON
	pings  bool
	index  int // of the open block
}

func writeScript(r script.Reply) []payload.JSON {
	w := scriptWriter{pings: r.Habit == script.KeepAlive}
	w.add(`{"type":"message_start","message":{"id":%s,"type":"message","role":"assistant","model":%s,"content":[],`+
		`"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":%d,"output_tokens":1}}}`,
		"msg_"+r.ID, r.Model, script.InputTokens)
	if len(r.Reasoning) > 0 {
		w.startBlock(script.JSON(`{"type":"thinking","thinking":"","signature":""}`))
		w.addDeltas("thinking_delta", "thinking", r.Reasoning...)
		w.addDeltas("signature_delta", "signature", r.Signature)
		w.stopBlock()
	}
	w.startBlock(script.JSON(`{"type":"text","text":""}`))
	w.addDeltas("text_delta", "text", r.Text...)
	switch r.Ending {
	case script.Truncated:
		return w.events
	case script.Failed:
		return append(w.events, scriptedError("overloaded_error"))
	}
	w.stopBlock()

	stopReason := "end_turn"
	for _, call := range r.Calls {
		w.startBlock(script.JSON(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, "toolu_"+call.ID, call.Name))
		w.addDeltas("input_json_delta", "partial_json", "") // Anthropic begins every call with an empty delta
		w.addDeltas("input_json_delta", "partial_json", call.Arguments...)
		w.stopBlock()
		stopReason = "tool_use"
	}
	if r.Ending == script.TokenLimit {
		stopReason = "max_tokens"
	}
	w.add(`{"type":"message_delta","delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":%d}}`,
		stopReason, script.OutputTokens)
	w.add(`{"type":"message_stop"}`)
	return w.events
}

func (w *scriptWriter) add(template string, values ...any) {
	w.events = append(w.events, script.JSON(template, values...))
}

func (w *scriptWriter) startBlock(block payload.JSON) {
	w.add(`{"type":"content_block_start","index":%d,"content_block":%s}`, w.index, block)
	if w.pings {
		w.add(`{"type":"ping"}`)
	}
}

func (w *scriptWriter) addDeltas(deltaType, field string, texts ...string) {
	for _, text := range texts {
		w.add(`{"type":"content_block_delta","index":%d,"delta":{"type":%s,%s:%s}}`, w.index, deltaType, field, text)
	}
}

func (w *scriptWriter) stopBlock() {
	w.add(`{"type":"content_block_stop","index":%d}`, w.index)
	w.index++
}
