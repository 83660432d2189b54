package interactions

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

var requests = &request.Format{
	Fields:          shape.Declare("request", requestFields, replyFields),
	ServesPath:      request.PathEndsIn("/interactions"),
	Detect:          isRequest,
	Distinct:        isDistinctRequest,
	Read:            readRequest,
	ReadURL:         func(r *stream.Request, address *url.URL) { r.Resumes = address.Query().Has("last_event_id") },
	WriteBody:       writeRequest,
	Address:         addressRequest,
	KeyHeader:       "x-goog-api-key",
	MessageList:     "input",
	Results:         request.AnywhereLater,
	ArgumentsField:  "arguments",
	ObjectArguments: true,
	Lacks: []request.Feature{
		request.SeveralChoices, request.OneCall,
		{Name: "no reasoning", IsAsked: func(r *stream.Request) bool { return r.Reasoning == stream.ReasoningOff }},
	},
}

// isRequest leaves out embeddings and speech, which also have a model and an input.
func isRequest(body payload.Value) bool {
	input := body.Get("input")
	isTextOrList := input.Kind() == payload.String || request.HasAny(input.First(), "role", "type")
	hasOption := request.HasAny(body, "stream", "tools", "store") && !request.HasAny(body, "voice", "messages", "output")
	return isDistinctRequest(body) || (isTextOrList && hasOption)
}

// isDistinctRequest tells a request from one of OpenAI's Responses.
func isDistinctRequest(body payload.Value) bool {
	if !body.Get("input").Exists() {
		return false
	}
	hasOwnStep := request.AnyElement(body.Get("input"), func(step payload.Value) bool {
		kind := step.Get("type")
		return kind.Is(inputStep) || kind.Is(outputStep) || kind.Is(resultStep)
	})
	return hasOwnStep || request.HasAny(body, "previous_interaction_id", "generation_config", "system_instruction")
}

func readRequest(body payload.Value) *stream.Request {
	config := body.Get("generation_config")
	r := &stream.Request{
		Model:       body.Get("model").Or(body.Get("agent")).Str(),
		PreviousID:  body.Get("previous_interaction_id").Str(),
		NoStore:     request.IsFalse(body.Get("store")),
		Stream:      body.Get("stream").True(),
		Temperature: request.Number(config.Get("temperature")),
		Reasoning:   layout.ReasoningSwitch(config.Get("thinking_level")),
		TokenLimit:  request.Count(config.Get("max_output_tokens")),
		Stop:        request.Strings(config.Get("stop_sequences")),
		OpenTools:   body.Get("agent").NonEmpty(),
		Settings:    request.Settings(body, "input", "system_instruction", "tools"),
	}
	r.StoredHistory = r.PreviousID != "" || request.HasAny(body, "cached_content", "continuation_token")
	if system := body.Get("system_instruction"); system.NonEmpty() {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleSystem, system, "system_instruction"))
	}
	r.Messages = append(r.Messages, readInput(body.Get("input"))...)
	readTools(r, body.Get("tools"), config.Get("tool_choice"))
	readFormat(r, body)
	return r
}

// readInput reads text, one entry of content, or a list of steps or of entries. Each becomes a message of its own.
func readInput(input payload.Value) []stream.Message {
	switch input.Kind() {
	case payload.String:
		return []stream.Message{layout.TextMessage(stream.RoleUser, input, "input")}
	case payload.Object:
		return []stream.Message{readStep(input, "input")}
	}
	var messages []stream.Message
	for path, step := range request.Elements(input, "input") {
		messages = append(messages, readStep(step, path))
	}
	return messages
}

func readStep(step payload.Value, path string) stream.Message {
	message := stream.Message{Role: stream.RoleAssistant, Path: path, Raw: step.Raw()}
	kind := step.Get("type").Str()
	switch {
	case kind == resultStep:
		message.Role = stream.RoleTool
	case kind == inputStep, isContent(kind), step.Get("role").Is("user"):
		message.Role = stream.RoleUser
	}
	if kind == inputStep || kind == outputStep || kind == "" {
		message.Parts = layout.Content(step.Get("content"), path+".content", readPart)
		return message
	}
	part := readPart(step)
	part.Path = path
	part.Raw = step.Raw()
	message.Parts = []stream.Part{part}
	return message
}

func readPart(v payload.Value) stream.Part {
	part := stream.Part{
		Kind:      stream.PartOther,
		Type:      v.Get("type").Str(),
		CallID:    v.Get("call_id").Or(v.Get("id")).Str(),
		Name:      v.Get("name").Str(),
		Signature: v.Get("signature").Str(),
	}
	switch part.Type {
	case "text":
		part.Kind = stream.PartText
		part.Text = v.Get("text").Str()
	case thoughtStep:
		part.Kind = stream.PartReasoning
		for entry := range v.Get("summary").Children() {
			part.Text += entry.Get("text").Str()
		}
	case callStep:
		part.Kind = stream.PartCall
		part.Text = request.TextOrJSON(v.Get("arguments"))
	case resultStep:
		part.Kind = stream.PartResult
		part.Text = layout.JoinText(v.Get("result"))
	}
	return part
}

func readTools(r *stream.Request, tools, choice payload.Value) {
	layout.AddTools(r, tools, "tools")
	// The client runs the functions of computer use, whose names the request does not give.
	if request.AnyElement(tools, func(tool payload.Value) bool { return tool.Get("type").Is("computer_use") }) {
		r.OpenTools = true
	}
	allowed := choice.Get("allowed_tools")
	layout.ReadToolChoice(r, allowed.Get("mode").Or(choice))
	r.AllowedTools = request.Strings(allowed.Get("tools"))
}

// readFormat reads a format of text. In the API's first revision response_format is the schema itself.
func readFormat(r *stream.Request, body payload.Value) {
	format := body.Get("response_format")
	for entry := range format.Children() {
		if entry.Get("mime_type").Is(jsonType) {
			format = entry
		}
	}
	switch {
	case format.Get("mime_type").Is(jsonType):
		r.WantsJSON = true
		r.Schema = request.Object(format.Get("schema"))
	case body.Get("response_mime_type").Is(jsonType):
		r.WantsJSON = true
		r.Schema = request.Object(format)
	}
}

const jsonType = "application/json"

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	request.SetIfAny(body, "previous_interaction_id", r.PreviousID)
	system, messages := request.SplitSystem(r.Messages)
	request.SetIfAny(body, "system_instruction", system)
	body.Set("input", request.WriteMessages(messages, writeMessage))
	for _, tool := range r.Tools {
		tool.Strict = false // The API has no such field.
		body.Add("tools", layout.Typed("function").SetAll(layout.Declaration(tool, "parameters")).JSON())
	}
	request.SetObject(body, "generation_config", writeConfig(r))
	if r.WantsJSON || r.Schema != nil {
		body.Set("response_format", layout.Typed("text").SetText("mime_type", jsonType).Set("schema", r.Schema).JSON())
	}
	body.Set("stream", request.TrueIf(r.Stream))
	return body.SetAll(&r.Settings)
}

func writeMessage(message stream.Message) []payload.JSON {
	if message.Role == stream.RoleAssistant {
		return writeSteps(message.Parts, outputStep)
	}
	return writeSteps(message.Parts, inputStep)
}

func writeConfig(r *stream.Request) *payload.Members {
	config := new(payload.Members)
	config.Set("max_output_tokens", request.Positive(r.TokenLimit))
	config.Set("temperature", request.Float(r.Temperature))
	config.Set("stop_sequences", request.StringList(r.Stop))
	if r.Reasoning != "" {
		config.SetText("thinking_level", "low").SetText("thinking_summaries", "auto")
	}
	mode := string(r.ToolChoice)
	if r.ToolChoice == stream.ToolsRequired {
		mode = "any"
	}
	if len(r.AllowedTools) == 0 {
		request.SetIfAny(config, "tool_choice", mode)
		return config
	}
	allowed := new(payload.Members).Set("tools", request.StringList(r.AllowedTools))
	request.SetIfAny(allowed, "mode", mode)
	return config.Set("tool_choice", new(payload.Members).Set("allowed_tools", allowed.JSON()).JSON())
}

func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	if body.Get("agent") != nil { // It takes the place of the model.
		model = ""
	}
	layout.SetModelAndStream(body, strings.TrimPrefix(model, "models/"), streamed)
	return request.Join(base, "/interactions"), http.Header{}
}
