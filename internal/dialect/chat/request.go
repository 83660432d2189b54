package chat

import (
	"cmp"
	_ "embed"
	"net/http"
	"net/url"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

//go:embed request.fields
var requestFields string

var requests = &request.Format{
	Fields:          shape.Declare("request", requestFields, layout.RequestFields),
	ServesPath:      request.PathEndsIn("/completions"),
	Detect:          isRequest,
	Distinct:        isDistinctRequest,
	Read:            readRequest,
	WriteBody:       writeRequest,
	Address:         addressRequest,
	AskForUsage:     askForUsage,
	TokenLimitNames: []string{"max_tokens", "max_completion_tokens"},
	Compatible:      true,
	MessageList:     "messages",
	FindFlaws:       layout.FindFlaws,
	Results:         request.InToolMessages,
	ToolList:        "tools",
	ContentField:    "content",
	FreeTextCall:    "custom",
	LegacyCall:      legacyCall,
	ArgumentsField:  "arguments",
	Lacks:           []request.Feature{request.SomeTools},
}

func isRequest(body payload.Value) bool {
	isTextCompletion := body.Get("prompt").NonNull() && body.Get("prompt").Kind() != payload.Object &&
		request.HasAny(body, "model", "max_tokens", "stream")
	return body.Get("messages").Kind() == payload.Array || isTextCompletion
}

func isDistinctRequest(body payload.Value) bool {
	return request.HasAny(body, "stream_options", "max_completion_tokens", "reasoning_effort", "parallel_tool_calls")
}

func readRequest(body payload.Value) *stream.Request {
	r := layout.ReadOptions(body, "tools")
	r.Model = body.Get("model").Str()
	r.Messages = layout.ReadMessages(body.Get("messages"), "messages")
	r.Stream = body.Get("stream").True()
	r.WantsUsage = body.Dig("stream_options.include_usage").True()
	r.Reasoning = readReasoningSwitch(body)
	r.TokenLimitName = layout.TokenLimit(body).Name()
	r.Settings = request.Settings(body, "messages", "prompt", "tools", "functions")
	// vLLM and llama.cpp can be asked to keep the stop sequence in the text.
	if request.HasAny(body, "include_stop_str_in_output", "no_stop_trim") {
		r.Stop = nil
	}
	if len(r.Messages) == 0 {
		readPrompts(r, body.Get("prompt"))
	}
	layout.AddTools(r, body.Get("functions"), "functions")
	for path, message := range request.Elements(body.Get("messages"), "messages") {
		if tools := message.Get("tools"); tools.NonEmpty() { // Kimi loads tools in a system message
			layout.AddTools(r, tools, path+".tools")
		}
	}
	return r
}

// readPrompts reads the prompt of a text completion. An array is a batch of prompts, each with its
// own choices, unless it holds the token ids of one prompt.
func readPrompts(r *stream.Request, prompt payload.Value) {
	isBatch := prompt.Kind() == payload.Array && prompt.First().Kind() != payload.Number
	if !isBatch {
		if prompt.NonNull() {
			r.Messages = append(r.Messages, layout.TextMessage(stream.RoleUser, prompt, "prompt"))
		}
		return
	}
	for path, each := range request.Elements(prompt, "prompt") {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleUser, each, path))
	}
	r.Choices = max(1, r.Choices) * len(r.Messages)
}

// readReasoningSwitch tries the switches of Kimi and DeepSeek, Qwen, self-hosted servers, OpenRouter and OpenAI.
func readReasoningSwitch(body payload.Value) stream.ReasoningMode {
	return layout.ReasoningSwitch(body.Dig("thinking.type").
		Or(body.Get("enable_thinking")).
		Or(body.Dig("chat_template_kwargs.enable_thinking")).
		Or(body.Dig("chat_template_kwargs.thinking")).
		Or(body.Dig("reasoning.enabled")).
		Or(body.Dig("reasoning.effort")).
		Or(body.Get("reasoning_effort")))
}

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	body.Set("messages", request.WriteMessages(r.Messages, layout.Style{ReasoningField: "reasoning_content"}.Write))
	layout.WriteOptions(body, r, cmp.Or(r.TokenLimitName, "max_tokens"))
	request.SetIfAny(body, "reasoning_effort", layout.Effort(r.Reasoning))
	body.Set("stream", request.TrueIf(r.Stream))
	if r.Stream && r.WantsUsage { // OpenAI refuses stream_options with streaming off
		askForUsage(body)
	}
	return body.SetAll(&r.Settings)
}

func askForUsage(body *payload.Members) {
	options := payload.MembersOf(body.Get("stream_options").Value())
	if options.Get("include_usage") == nil {
		body.Set("stream_options", options.Set("include_usage", request.Bool(true)).JSON())
	}
}

func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	layout.SetModelAndStream(body, model, streamed)
	if body.Get("messages") == nil && body.Get("prompt") != nil {
		return request.Join(base, "/completions"), http.Header{}
	}
	return request.Join(base, "/chat/completions"), http.Header{}
}
