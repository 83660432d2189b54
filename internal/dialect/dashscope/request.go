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
	WriteBody:         writeRequest,
	Address:           addressRequest,
	FindFlaws:         layout.FindFlaws,
	DefinedBy:         "dashscope",
	Results:           request.InToolMessages,
	ContentField:      "content",
	ArgumentsField:    "arguments",
	ResultIDsOptional: true,
	Lacks:             []request.Feature{request.SomeTools},
}

func isRequest(body payload.Value) bool {
	return request.HasAny(body.Get("input"), "messages", "prompt")
}

// readRequest leaves Stream unset: a header asks for streaming, and the body does not show it.
func readRequest(body payload.Value) *stream.Request {
	parameters := body.Get("parameters")
	r := layout.ReadOptions(parameters, "parameters.tools")
	r.Model = body.Get("model").Str()
	r.Messages = layout.ReadMessages(body.Dig("input.messages"), "input.messages")
	r.Reasoning = layout.ReasoningSwitch(parameters.Get("enable_thinking"))
	r.Settings = request.Settings(body, "input", "parameters")
	others := request.Settings(parameters, "tools")
	request.SetObject(&r.Settings, "parameters", &others)
	if prompt := body.Dig("input.prompt"); prompt.NonEmpty() {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleUser, prompt, "input.prompt"))
	}
	r.ThreadID = body.Dig("input.session_id").Str()
	r.StoredHistory = r.ThreadID != ""
	return r
}

func writeRequest(r *stream.Request) *payload.Members {
	parameters := new(payload.Members)
	if len(r.Tools) > 0 || r.Choices > 1 || r.Reasoning != "" {
		parameters.SetText("result_format", "message") // the older format holds only one text
	}
	layout.WriteOptions(parameters, r, "max_tokens")
	if r.Reasoning != "" {
		parameters.Set("enable_thinking", request.Bool(r.Reasoning != stream.ReasoningOff))
	}
	parameters.Set("incremental_output", request.TrueIf(r.Stream))

	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	messages := request.WriteMessages(r.Messages, layout.Style{ReasoningField: "reasoning_content"}.Write)
	body.Set("input", new(payload.Members).Set("messages", messages).JSON())
	body.SetAll(&r.Settings)
	parameters.SetAll(payload.MembersOf(r.Settings.Get("parameters").Value()))
	request.SetObject(body, "parameters", parameters)
	return body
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
