package ollama

import (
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
	ServesPath:      request.PathEndsIn("/api/chat", "/api/generate"),
	Detect:          isRequest,
	Distinct:        isDistinctRequest,
	Read:            readRequest,
	WriteBody:       writeRequest,
	Address:         addressRequest,
	FindFlaws:       layout.FindJoiningFlaws,
	Results:         request.InToolMessages,
	ArgumentsField:  "arguments",
	ObjectArguments: true,
	Lacks: []request.Feature{
		request.SeveralChoices, request.OneCall,
		{Name: "a choice of tool", IsAsked: func(r *stream.Request) bool {
			return r.ToolChoice == stream.ToolsRequired || r.ToolChoice == stream.ToolsNone || len(r.AllowedTools) > 0
		}},
	},
}

func isRequest(body payload.Value) bool {
	hasInput := body.Get("messages").Kind() == payload.Array || body.Get("prompt").Kind() == payload.String
	return hasInput && body.Get("model").Kind() == payload.String
}

func isDistinctRequest(body payload.Value) bool {
	namesToolOfResult := request.AnyElement(body.Get("messages"), func(message payload.Value) bool {
		return message.Get("tool_name").Exists()
	})
	return namesToolOfResult || request.HasAny(body, "options", "keep_alive", "think", "format")
}

func readRequest(body payload.Value) *stream.Request {
	options := body.Get("options")
	r := &stream.Request{
		Model:       body.Get("model").Str(),
		Messages:    layout.ReadMessages(body.Get("messages"), "messages"),
		Temperature: request.Number(options.Get("temperature")),
		Reasoning:   layout.ReasoningSwitch(body.Get("think")),
		TokenLimit:  request.Count(options.Get("num_predict")),
		Stop:        request.Strings(options.Get("stop")),
		Schema:      request.Object(body.Get("format")),
		Settings:    request.Settings(body, "messages", "system", "prompt", "tools"),
	}
	r.WantsJSON = r.Schema != nil || body.Get("format").Is("json")
	if system := body.Get("system"); system.NonEmpty() {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleSystem, system, "system"))
	}
	if prompt := body.Get("prompt"); prompt.NonEmpty() {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleUser, prompt, "prompt"))
	}
	// Streaming is the default, but a request with no messages only loads the model, and gets one object.
	r.Stream = len(r.Messages) > 0 && !request.IsFalse(body.Get("stream"))
	layout.AddTools(r, body.Get("tools"), "tools")
	return r
}

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	style := layout.Style{ReasoningField: "thinking", ObjectArguments: true, ResultName: "tool_name"}
	body.Set("messages", request.WriteMessages(r.Messages, style.Write))
	layout.WriteFunctions(body, r.Tools)

	options := new(payload.Members)
	options.Set("num_predict", request.Positive(r.TokenLimit))
	options.Set("temperature", request.Float(r.Temperature))
	options.Set("stop", request.StringList(r.Stop))
	request.SetObject(body, "options", options)

	if r.Reasoning != "" {
		body.Set("think", request.Bool(r.Reasoning != stream.ReasoningOff))
	}
	if r.WantsJSON {
		body.SetText("format", "json")
	}
	body.Set("format", r.Schema)
	body.Set("stream", request.Bool(r.Stream))
	return body.SetAll(&r.Settings)
}

func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	layout.SetModelAndStream(body, model, streamed)
	if body.Get("messages") == nil && body.Get("prompt") != nil {
		return request.Join(base, "/api/generate"), http.Header{}
	}
	return request.Join(base, "/api/chat"), http.Header{}
}
