package responses

import (
	"cmp"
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
	Fields:           shape.Declare("request", requestFields),
	ServesPath:       request.PathEndsIn("/responses"),
	Detect:           isRequest,
	Distinct:         isRequest,
	Read:             readRequest,
	ReadURL:          readRequestURL,
	WriteBody:        writeRequest,
	Address:          addressRequest,
	Compatible:       true,
	DefinedBy:        "openai-responses",
	MessageList:      "input",
	FindFlaws:        findFlaws,
	Results:          request.AnywhereLater,
	ArgumentsField:   "arguments",
	DefaultNamespace: "functions",
	FreeTextCall:     "custom_tool_call",
	BuiltIns: map[string]stream.PartKind{
		"computer_call": stream.PartCall, "computer_call_output": stream.PartResult,
		"shell_call": stream.PartCall, "shell_call_output": stream.PartResult,
		"local_shell_call": stream.PartCall, "local_shell_call_output": stream.PartResult,
		"apply_patch_call": stream.PartCall, "apply_patch_call_output": stream.PartResult,
		"tool_search_call": stream.PartCall, "tool_search_output": stream.PartResult,
		"mcp_approval_request": stream.PartCall, "mcp_approval_response": stream.PartResult,
	},
	AnsweredByID: "mcp_approval_request",
	Lacks: []request.Feature{
		request.SeveralChoices, request.SomeTools,
		{Name: "a stop sequence", IsAsked: func(r *stream.Request) bool { return len(r.Stop) > 0 }},
	},
}

// isRequest takes care to leave out embeddings and speech, which also have a model and an input.
func isRequest(body payload.Value) bool {
	if request.HasAny(body, "messages", "output") {
		return false
	}
	if request.HasAny(body, "previous_response_id") || body.Dig("prompt.id").NonEmpty() {
		return true
	}
	input := body.Get("input")
	if input.Kind() == payload.Array {
		return request.HasAny(input.First(), "role", "type")
	}
	hasOption := request.HasAny(body,
		"stream", "tools", "instructions", "max_output_tokens", "reasoning", "text", "store")
	return input.Kind() == payload.String && hasOption && !request.HasAny(body, "voice")
}

func readRequest(body payload.Value) *stream.Request {
	r := &stream.Request{
		Model:       body.Get("model").Str(),
		PreviousID:  body.Get("previous_response_id").Str(),
		ThreadID:    body.Dig("conversation.id").Or(body.Get("conversation")).Str(),
		NoStore:     request.IsFalse(body.Get("store")),
		Resumes:     request.HasAny(body, "starting_after"),
		WarmsUp:     request.IsFalse(body.Get("generate")),
		OneCall:     request.IsFalse(body.Get("parallel_tool_calls")),
		ManyCalls:   body.Get("parallel_tool_calls").True(),
		Stream:      body.Get("stream").True() || body.Get("type").Is("response.create"), // over a WebSocket
		Temperature: request.Number(body.Get("temperature")),
		Reasoning:   layout.ReasoningSwitch(body.Dig("reasoning.effort")),
		TokenLimit:  request.Count(body.Get("max_output_tokens")),
		Settings:    request.Settings(body, "input", "instructions", "tools"),
	}
	hasStoredPrompt := body.Get("prompt").NonEmpty()
	r.StoredHistory = r.PreviousID != "" || r.ThreadID != "" || hasStoredPrompt

	if instructions := body.Get("instructions"); instructions.NonEmpty() {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleSystem, instructions, "instructions"))
	}
	input := body.Get("input")
	if input.Kind() == payload.String {
		r.Messages = append(r.Messages, layout.TextMessage(stream.RoleUser, input, "input"))
	}
	layout.AddTools(r, body.Get("tools"), "tools")
	for path, item := range request.Elements(input, "input") {
		r.Messages = append(r.Messages, readInputItem(item, path))
		if tools := item.Get("tools"); tools.NonEmpty() {
			readAddedTools(r, tools, path+".tools")
		}
	}
	if hasStoredPrompt { // it has tools of its own
		r.OpenTools = true
	}
	layout.ReadToolChoice(r, body.Get("tool_choice"))
	layout.ReadFormat(r, body.Dig("text.format"))
	return r
}

// readAddedTools reads the list of an additional_tools or tool_search_output item, or the changes of a
// configuration_update.
func readAddedTools(r *stream.Request, tools payload.Value, path string) {
	layout.AddTools(r, tools, path)
	added := tools.Get("add").Or(tools.Get("replace"))
	for entryPath, entry := range request.Elements(added, path+"."+added.Name()) {
		if definition := entry.Get("definition"); definition.Exists() {
			layout.AddTool(r, definition, entryPath+".definition", "")
		}
	}
}

func readRequestURL(r *stream.Request, address *url.URL) {
	if address.Query().Has("starting_after") {
		r.Resumes = true
	}
}

// readInputItem reads an item as a message of its own, with the role of whoever made it.
func readInputItem(item payload.Value, path string) stream.Message {
	message := stream.Message{Role: stream.RoleAssistant, Path: path, Raw: item.Raw()}
	part := stream.Part{
		Kind:   stream.PartOther,
		Type:   item.Get("type").Str(),
		ID:     item.Get("id").Str(),
		CallID: item.Get("call_id").Str(),
		Name:   item.Get("name").Str(),
		Async:  item.Get("async").True(),
		Raw:    item.Raw(),
		Path:   path,
	}
	if item.Get("execution").Is("server") { // the client need not answer it
		part.CallID = ""
	}
	if role := item.Get("role"); role.NonEmpty() {
		message.Role = layout.Role(role.Str())
	}
	switch {
	case part.Type == "message", part.Type == "" && item.Get("role").Exists():
		message.Parts = layout.Content(item.Get("content"), path+".content", layout.Block)
		for i := range message.Parts {
			message.Parts[i].ID = part.ID
		}
		return message
	case part.Type == "":
		part.Type = "item_reference" // the one other type that may be left out
	case part.Type == "reasoning":
		part.Kind = stream.PartReasoning
		part.Text = joinReasoning(item)
		part.Signature = item.Get("encrypted_content").Str()
	case part.Type == "function_call", part.Type == "custom_tool_call":
		part.Kind = stream.PartCall
		part.Text = request.TextOrJSON(item.Get("arguments").Or(item.Get("input")))
	case part.Type == "function_call_output", part.Type == "custom_tool_call_output":
		message.Role = stream.RoleTool
		part.Kind = stream.PartResult
		part.Text = layout.JoinText(item.Get("output"))
	case part.Type == "local_shell_call_output":
		message.Role = stream.RoleTool
		part.CallID = cmp.Or(part.CallID, part.ID) // the SDKs' type for it has only an id
	case part.Type == "mcp_approval_request":
		part.CallID = part.ID
	case part.Type == "mcp_approval_response":
		message.Role = stream.RoleTool
		part.CallID = item.Get("approval_request_id").Str()
	case strings.HasSuffix(part.Type, "_output"):
		message.Role = stream.RoleTool
	}
	message.Parts = []stream.Part{part}
	return message
}

func joinReasoning(item payload.Value) string {
	var text []byte
	for _, list := range [...]string{"summary", "content"} {
		for block := range item.Get(list).Children() {
			text = append(text, block.Get("text").Bytes()...)
		}
	}
	return string(text)
}

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	request.SetIfAny(body, "previous_response_id", r.PreviousID)
	body.Set("input", writeInput(r.Messages))
	for _, tool := range r.Tools {
		body.Add("tools", layout.Typed("function").SetAll(layout.Declaration(tool, "parameters")).JSON())
	}
	layout.WriteFunctionChoice(body, r, func(name string) payload.JSON {
		return layout.Typed("function").SetText("name", name).JSON()
	})
	body.Set("max_output_tokens", request.Positive(r.TokenLimit))
	body.Set("temperature", request.Float(r.Temperature))

	reasoning := new(payload.Members)
	request.SetIfAny(reasoning, "effort", layout.Effort(r.Reasoning))
	if r.Reasoning == stream.ReasoningOn {
		reasoning.SetText("summary", "auto") // without it, OpenAI streams no reasoning
	}
	request.SetObject(body, "reasoning", reasoning)

	text := new(payload.Members)
	switch {
	case r.Schema != nil:
		text.Set("format", layout.Typed("json_schema").SetAll(layout.NamedSchema(r.Schema)).JSON())
	case r.WantsJSON:
		text.Set("format", layout.Typed("json_object").JSON())
	}
	request.SetObject(body, "text", text)

	if r.NoStore {
		body.Set("store", request.Bool(false))
	}
	if r.NoStore || r.Reasoning == stream.ReasoningOn {
		body.Add("include", payload.Quote("reasoning.encrypted_content"))
	}
	body.Set("stream", request.TrueIf(r.Stream))
	return body.SetAll(&r.Settings)
}

func writeInput(messages []stream.Message) payload.JSON {
	if len(messages) == 1 && messages[0].Role == stream.RoleUser && messages[0].Raw == nil {
		return payload.Quote(request.TextOf(messages[0].Parts, stream.PartText))
	}
	return request.WriteMessages(messages, writeInputItems)
}

func writeInputItems(message stream.Message) []payload.JSON {
	var items []payload.JSON
	for _, part := range message.Parts {
		switch part.Kind {
		case stream.PartText:
			item := layout.Typed("message").SetText("role", message.Role).SetText("content", part.Text)
			items = append(items, item.JSON())
		case stream.PartCall:
			item := layout.Typed("function_call").SetText("call_id", part.CallID).SetText("name", part.Name)
			items = append(items, item.SetText("arguments", part.Text).JSON())
		case stream.PartResult:
			item := layout.Typed("function_call_output").SetText("call_id", part.CallID)
			items = append(items, item.SetText("output", part.Text).JSON())
		default:
			if part.Raw != nil {
				items = append(items, part.Raw)
			}
		}
	}
	return items
}

func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	layout.SetModelAndStream(body, model, streamed)
	return request.Join(base, "/responses"), http.Header{}
}
