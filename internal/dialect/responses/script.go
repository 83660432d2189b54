package responses

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/script"
)

const rateLimitError = `{"error":{"message":%s,"type":"requests","code":"rate_limit_exceeded"}}`

var scripts = &script.Format{
	Path: "/responses",
	Habits: map[script.Habit][]string{
		script.Interleaved: nil,
		script.NoArguments: nil,
		script.Reasons:     {"OpenAI"},
		script.KeepAlive:   {"OpenAI"},
		script.CRLF:        nil,
	},
	Write:          writeScript,
	Aside:          scriptedAside,
	RateLimit:      script.JSON(rateLimitError, script.ErrorMessage),
	WantsReasoning: "openai-responses",
}

func scriptedAside(path string) payload.JSON {
	if !strings.HasSuffix(path, "/responses/input_tokens") {
		return nil
	}
	return script.JSON(`{"object":"response.input_tokens","input_tokens":%d}`, script.InputTokens)
}

// A scriptWriter writes the events of a reply.
type scriptWriter struct {
	script.Reply
	events []payload.JSON
	output []payload.JSON // the items that are done
}

func writeScript(r script.Reply) []payload.JSON {
	w := &scriptWriter{Reply: r}
	w.add("response.created", `"response":%s`, w.response("in_progress").JSON())
	w.add("response.in_progress", `"response":%s`, w.response("in_progress").JSON())
	if r.Habit == script.KeepAlive {
		w.add("keepalive", "")
	}
	if len(r.Reasoning) > 0 {
		w.writeReasoning()
	}
	w.writeMessage()
	w.writeCalls()

	usage := script.JSON(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":0},"output_tokens":%d,`+
		`"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
		script.InputTokens, script.OutputTokens, script.InputTokens+script.OutputTokens)
	switch r.Ending {
	case script.Complete:
		w.add("response.completed", `"response":%s`, w.response("completed").Set("usage", usage).JSON())
	case script.TokenLimit:
		response := w.response("incomplete").Set("incomplete_details", script.JSON(`{"reason":"max_output_tokens"}`))
		w.add("response.incomplete", `"response":%s`, response.Set("usage", usage).JSON())
	case script.Failed:
		w.add("error", `"code":"server_error","message":%s,"param":null`, script.ErrorMessage)
		failure := script.JSON(`{"code":"server_error","message":%s}`, script.ErrorMessage)
		w.add("response.failed", `"response":%s`, w.response("failed").Set("error", failure).JSON())
	}
	return w.events
}

// add appends an event. The template holds its fields, without the braces.
func (w *scriptWriter) add(eventType, template string, values ...any) {
	event := new(payload.Members).SetText("type", eventType).Set("sequence_number", payload.Integer(len(w.events)))
	event.SetAll(payload.MembersOf(script.JSON("{"+template+"}", values...).Value()))
	w.events = append(w.events, event.JSON())
}

func (w *scriptWriter) response(status string) *payload.Members {
	const response = `{"id":%s,"object":"response","created_at":1790000000,"status":%s,"error":null,` +
		`"incomplete_details":null,"model":%s,"output":%s,"parallel_tool_calls":true,"tool_choice":"auto","tools":[],` +
		`"usage":null}`
	return payload.MembersOf(script.JSON(response, "resp_"+w.ID, status, w.Model, payload.List(w.output...)).Value())
}

func (w *scriptWriter) openItem(index int, item payload.JSON) {
	w.add("response.output_item.added", `"output_index":%d,"item":%s`, index, item)
}

func (w *scriptWriter) closeItem(item payload.JSON) {
	w.add("response.output_item.done", `"output_index":%d,"item":%s`, len(w.output), item)
	w.output = append(w.output, item)
}

func (w *scriptWriter) writeReasoning() {
	const place = `"item_id":%s,"output_index":0,"summary_index":0,`
	const part = `{"type":"summary_text","text":%s}`
	id := "rs_" + w.ID
	text := script.Join(w.Reasoning)
	w.openItem(0, script.JSON(`{"id":%s,"type":"reasoning","summary":[]}`, id))
	w.add("response.reasoning_summary_part.added", place+`"part":`+part, id, "")
	for _, delta := range w.Reasoning {
		w.add("response.reasoning_summary_text.delta", place+`"delta":%s`, id, delta)
	}
	w.add("response.reasoning_summary_text.done", place+`"text":%s`, id, text)
	w.add("response.reasoning_summary_part.done", place+`"part":`+part, id, text)
	const item = `{"id":%s,"type":"reasoning","summary":[` + part + `],"encrypted_content":%s}`
	w.closeItem(script.JSON(item, id, text, w.Signature))
}

func (w *scriptWriter) writeMessage() {
	const item = `{"id":%s,"type":"message","status":%s,"role":"assistant","content":%s}`
	const place = `"item_id":%s,"output_index":%d,"content_index":0,`
	const part = `{"type":"output_text","text":%s,"annotations":[],"logprobs":[]}`
	id := "msg_" + w.ID
	index := len(w.output)
	text := script.Join(w.Text)
	w.openItem(index, script.JSON(item, id, "in_progress", payload.List()))
	w.add("response.content_part.added", place+`"part":`+part, id, index, "")
	for _, delta := range w.Text {
		w.add("response.output_text.delta", place+`"delta":%s,"logprobs":[]`, id, index, delta)
	}
	if w.Ending == script.Truncated || w.Ending == script.Failed {
		return
	}
	w.add("response.output_text.done", place+`"text":%s,"logprobs":[]`, id, index, text)
	w.add("response.content_part.done", place+`"part":`+part, id, index, text)
	w.closeItem(script.JSON(item, id, "completed", payload.List(script.JSON(part, text))))
}

// writeCalls needs the calls to end in their order, even if their fragments alternate.
func (w *scriptWriter) writeCalls() {
	const place = `"item_id":%s,"output_index":%d,`
	firstIndex := len(w.output)
	for _, f := range w.Fragments() {
		call := w.Calls[f.Call]
		id := "fc_" + call.ID
		index := firstIndex + f.Call
		if f.IsFirst {
			w.openItem(index, scriptedCall(call, "in_progress", ""))
		}
		if f.Arguments != "" {
			w.add("response.function_call_arguments.delta", place+`"delta":%s`, id, index, f.Arguments)
		}
		if !f.IsLast {
			continue
		}
		status := "completed"
		if w.Ending == script.TokenLimit && f.Call == len(w.Calls)-1 {
			status = "incomplete"
		}
		arguments := script.Join(call.Arguments)
		w.add("response.function_call_arguments.done", place+`"name":%s,"arguments":%s`,
			id, index, call.Name, arguments)
		w.closeItem(scriptedCall(call, status, arguments))
	}
}

func scriptedCall(call script.Call, status, arguments string) payload.JSON {
	const template = `{"id":%s,"type":"function_call","status":%s,"call_id":%s,"name":%s,"arguments":%s}`
	item := script.JSON(template, "fc_"+call.ID, status, "call_"+call.ID, call.Name, arguments)
	if call.Namespace == "" {
		return item
	}
	return payload.MembersOf(item.Value()).SetText("namespace", call.Namespace).JSON()
}
