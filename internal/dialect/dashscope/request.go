package dashscope

import (
	"cmp"
	_ "embed"
	"net/http"
	"net/url"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

//go:embed request.fields
var requestFields string

var requests = &request.Format{
	Fields:            shape.Declare("request", requestFields, layout.RequestFields),
	ServesPath:        request.PathEndsIn("/text-generation/generation", "/multimodal-generation/generation"),
	Detect:            isRequest,
	Distinct:          isRequest,
	Read:              readRequest,
	Write:             writeRequest,
	Address:           addressRequest,
	Flaws:             layout.Flaws,
	DefinedBy:         "dashscope",
	Results:           request.InToolMessages,
	ArgumentsField:    "arguments",
	ResultIDsOptional: true,
}

func isRequest(body payload.Value) bool {
	return request.HasAny(body.Get("input"), "messages", "prompt")
}

// readRequest leaves Stream unset: a header asks for streaming, and the body does not show it.
func readRequest(body payload.Value) *stream.Request {
	parameters := body.Get("parameters")
	r := &stream.Request{
		Model:       body.Get("model").Str(),
		Messages:    layout.ReadMessages(body.Dig("input.messages"), "input.messages"),
		OneCall:     request.IsFalse(parameters.Get("parallel_tool_calls")),
		ManyCalls:   parameters.Get("parallel_tool_calls").True(),
		Choices:     request.Count(parameters.Get("n")),
		Temperature: request.Number(parameters.Get("temperature")),
		Reasoning:   layout.ReasoningSwitch(parameters.Get("enable_thinking")),
		TokenLimit:  request.Count(parameters.Get("max_completion_tokens").Or(parameters.Get("max_tokens"))),
		Stop:        request.Strings(parameters.Get("stop")),
		Settings:    request.Settings(body, "input", "parameters"),
	}
	others := request.Settings(parameters, "tools")
	request.SetObject(&r.Settings, "parameters", &others)
	if prompt := body.Dig("input.prompt"); prompt.NonEmpty() {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleUser, prompt, "input.prompt"))
	}
	r.ThreadID = body.Dig("input.session_id").Str()
	r.StoredHistory = r.ThreadID != ""
	layout.AddTools(r, parameters.Get("tools"), "parameters.tools")
	layout.ReadToolChoice(r, parameters.Get("tool_choice"))
	layout.ReadFormat(r, parameters.Get("response_format"))
	return r
}

func writeRequest(r *stream.Request) (*payload.Members, error) {
	parameters := new(payload.Members)
	if len(r.Tools) > 0 || r.Choices > 1 || r.Reasoning != "" {
		parameters.SetText("result_format", "message") // the older format holds only one text
	}
	layout.WriteFunctions(parameters, r.Tools)
	err := layout.WriteFunctionChoice(parameters, r, layout.FunctionReference)
	if err != nil {
		return nil, err
	}
	parameters.Set("max_tokens", request.Positive(r.TokenLimit))
	parameters.Set("temperature", request.Float(r.Temperature))
	parameters.Set("n", request.Positive(r.Choices))
	parameters.Set("stop", request.StringList(r.Stop))
	if r.Reasoning != "" {
		parameters.Set("enable_thinking", request.Bool(r.Reasoning != stream.ReasoningOff))
	}
	switch {
	case r.Schema != nil:
		format := layout.Typed("json_schema").Set("json_schema", layout.NamedSchema(r.Schema).JSON())
		parameters.Set("response_format", format.JSON())
	case r.WantsJSON:
		parameters.Set("response_format", layout.Typed("json_object").JSON())
	}
	if r.Stream {
		parameters.Set("incremental_output", request.Bool(true))
	}

	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	messages := request.WriteMessages(r.Messages, layout.Style{ReasoningField: "reasoning_content"}.Write)
	body.Set("input", new(payload.Members).Set("messages", messages).JSON())
	body.SetAll(&r.Settings)
	parameters.SetAll(payload.MembersOf(r.Settings.Get("parameters").Value()))
	request.SetObject(body, "parameters", parameters)
	return body, nil
}

func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	request.SetIfAny(body, "model", model)
	header := http.Header{}
	if streamed {
		header.Set("X-DashScope-SSE", "enable")
	}
	service := "text-generation"
	if provider.IsMultimodalQwen(cmp.Or(model, body.Get("model").Value().Str())) {
		service = "multimodal-generation"
	}
	return request.Join(base, "/services/aigc/"+service+"/generation"), header
}
