package cohere

import (
	_ "embed"
	"net/http"
	"net/url"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

//go:embed request.fields
var requestFields string

// These are the requests of version 2. Version 1's have another layout, and are not read.
var requests = &request.Format{
	Fields:         shape.Declare("request", requestFields, layout.RequestFields),
	ServesPath:     request.PathEndsIn("/v2/chat"),
	Detect:         isRequest,
	Distinct:       isDistinctRequest,
	Read:           readRequest,
	WriteBody:      writeRequest,
	Address:        addressRequest,
	DefinedBy:      "cohere",
	Results:        request.InToolMessages,
	ArgumentsField: "arguments",
	Lacks: []request.Feature{
		request.SeveralChoices, request.OneCall,
		{Name: "a tool by its name", IsAsked: func(r *stream.Request) bool { return len(r.AllowedTools) > 0 }},
	},
}

func isRequest(body payload.Value) bool { return body.Get("messages").Kind() == payload.Array }

func isDistinctRequest(body payload.Value) bool {
	hasPlan := request.AnyElement(body.Get("messages"), func(message payload.Value) bool {
		return message.Get("tool_plan").Exists()
	})
	return hasPlan || request.HasAny(body, "strict_tools", "citation_options", "safety_mode", "k", "p")
}

func readRequest(body payload.Value) *stream.Request {
	format := body.Get("response_format")
	r := &stream.Request{
		Model:       body.Get("model").Str(),
		Messages:    layout.ReadMessages(body.Get("messages"), "messages"),
		Stream:      body.Get("stream").True(),
		Temperature: request.Number(body.Get("temperature")),
		Reasoning:   layout.ReasoningSwitch(body.Dig("thinking.type")),
		TokenLimit:  request.Count(body.Get("max_tokens")),
		Stop:        request.Strings(body.Get("stop_sequences")),
		WantsJSON:   format.Get("type").Is("json_object"),
		Schema:      request.Object(format.Get("json_schema")),
		Settings:    request.Settings(body, "messages", "tools"),
	}
	layout.AddTools(r, body.Get("tools"), "tools")
	for i := range r.Tools {
		r.Tools[i].Strict = body.Get("strict_tools").True()
	}
	layout.ReadToolChoice(r, body.Get("tool_choice"))
	return r
}

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	body.Set("messages", request.WriteMessages(r.Messages, layout.Style{ReasoningField: toolPlan}.Write))
	writeTools(body, r)
	body.Set("max_tokens", request.Positive(r.TokenLimit))
	body.Set("temperature", request.Float(r.Temperature))
	body.Set("stop_sequences", request.StringList(r.Stop))
	switch r.Reasoning {
	case stream.ReasoningOn, stream.ReasoningAdaptive:
		body.Set("thinking", layout.Typed("enabled").JSON())
	case stream.ReasoningOff:
		body.Set("thinking", layout.Typed("disabled").JSON())
	}
	if r.WantsJSON || r.Schema != nil {
		body.Set("response_format", layout.Typed("json_object").Set("json_schema", r.Schema).JSON())
	}
	body.Set("stream", request.TrueIf(r.Stream))
	return body.SetAll(&r.Settings)
}

// writeTools makes all the tools strict if any is, as the API has one switch for them.
func writeTools(body *payload.Members, r *stream.Request) {
	for _, tool := range r.Tools {
		if tool.Strict {
			body.Set("strict_tools", request.Bool(true))
		}
		tool.Strict = false
		layout.WriteFunctions(body, []stream.Tool{tool})
	}
	if r.ToolChoice == stream.ToolsRequired || r.ToolChoice == stream.ToolsNone {
		body.SetText("tool_choice", strings.ToUpper(string(r.ToolChoice)))
	}
}

// addressRequest takes a base URL with or without /v2.
func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	layout.SetModelAndStream(body, model, streamed)
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"), "/v2")
	return request.Join(base, "/v2/chat"), http.Header{}
}
