package bedrock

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

// These are the requests of Converse and ConverseStream. InvokeModel's are in the model's own dialect.
var requests = &request.Format{
	Fields:          shape.Declare("request", requestFields),
	ServesPath:      request.PathEndsIn("/converse-stream", "/converse"),
	Detect:          isRequest,
	Distinct:        isDistinctRequest,
	Read:            readRequest,
	ReadURL:         readURL,
	WriteBody:       writeRequest,
	Address:         addressRequest,
	DefinedBy:       "bedrock",
	FindFlaws:       findFlaws,
	Results:         request.InOneMessage,
	ArgumentsField:  "input",
	ObjectArguments: true,
	Lacks: []request.Feature{
		request.SeveralChoices, request.AnyJSON, request.SomeTools, request.OneCall,
		{Name: "no call of a tool", IsAsked: func(r *stream.Request) bool { return r.ToolChoice == stream.ToolsNone }},
		{Name: "reasoning, which each of its models asks for in its own way", IsAsked: func(r *stream.Request) bool {
			return r.Reasoning != ""
		}},
	},
}

func isRequest(body payload.Value) bool {
	return body.Get("messages").Kind() == payload.Array || body.Get("promptVariables").Kind() == payload.Object
}

func isDistinctRequest(body payload.Value) bool {
	// Other dialects give each block a type.
	hasOwnBlock := request.AnyElement(body.Get("messages"), func(message payload.Value) bool {
		return request.AnyElement(message.Get("content"), func(block payload.Value) bool {
			return !block.Get("type").Exists() && request.HasAny(block, "text", toolUse, toolResult)
		})
	})
	return hasOwnBlock || request.HasAny(body, "inferenceConfig", "toolConfig", "guardrailConfig",
		"additionalModelRequestFields", "promptVariables", "modelId")
}

func readRequest(body payload.Value) *stream.Request {
	inference := body.Get("inferenceConfig")
	modelFields := body.Get("additionalModelRequestFields")
	thinking := modelFields.Get("thinking").Or(modelFields.Get("reasoningConfig")) // Claude's, or Nova's
	r := &stream.Request{
		Model:         body.Get("modelId").Str(), // where the body is an SDK's arguments
		Messages:      layout.BlockMessages(body, readBlock),
		StoredHistory: body.Get("promptVariables").Exists(),
		OpenTools:     body.Get("promptVariables").Exists() || modelFields.Get("tools").Exists(),
		Temperature:   request.Number(inference.Get("temperature")),
		Reasoning:     layout.ReasoningSwitch(thinking.Get("type")),
		TokenLimit:    request.Count(inference.Get("maxTokens")),
		Stop:          request.Strings(inference.Get("stopSequences")),
		Settings:      request.Settings(body, "system", "messages", "toolConfig"),
	}
	for message := range body.Get("messages").Children() {
		addsTool := func(block payload.Value) bool { return block.Get("toolAddition").Exists() }
		if request.AnyElement(message.Get("content"), addsTool) { // it may be one of an MCP server
			r.OpenTools = true
		}
	}
	readTools(r, body.Get("toolConfig"))
	if schema := body.Dig("outputConfig.textFormat.structure.jsonSchema.schema"); schema.NonEmpty() {
		r.WantsJSON = true
		r.Schema = request.Object(payload.JSON(schema.Bytes()).Value()) // it is JSON inside a string
	}
	return r
}

// readBlock reads a content block, which is an object whose one field names its type.
func readBlock(block payload.Value) stream.Part {
	content := block.First()
	part := stream.Part{Kind: stream.PartOther, Type: content.Name()}
	isServersOwn := content.Get("type").NonEmpty() // a call that the server ran itself, or its result
	switch {
	case part.Type == "text":
		part.Kind = stream.PartText
		part.Text = content.Str()
	case part.Type == citationsContent:
		part.Kind = stream.PartText
		part.Text = layout.JoinText(content.Get("content"))
	case part.Type == reasoningContent && content.Get(redactedContent).Exists():
		part.Kind = stream.PartReasoning
		part.Type = redactedContent
		part.Signature = content.Get(redactedContent).Str()
	case part.Type == reasoningContent:
		part.Kind = stream.PartReasoning
		part.Text = content.Dig("reasoningText.text").Str()
		part.Signature = content.Dig("reasoningText.signature").Str()
	case part.Type == toolUse && !content.Get("type").Is(serverToolUse):
		part.Kind = stream.PartCall
		part.CallID = content.Get("toolUseId").Str()
		part.Name = content.Get("name").Str()
		part.Text = request.TextOrJSON(content.Get("input"))
	case part.Type == toolResult && !isServersOwn:
		part.Kind = stream.PartResult
		part.CallID = content.Get("toolUseId").Str()
		part.Text = layout.JoinText(content.Get("content"))
	}
	return part
}

func readTools(r *stream.Request, config payload.Value) {
	for path, entry := range request.Elements(config.Get("tools"), "toolConfig.tools") {
		definition := entry.Get("toolSpec").Or(entry.Get("systemTool"))
		if !definition.Exists() { // a cache point
			continue
		}
		r.Tools = append(r.Tools, stream.Tool{
			Name:        definition.Get("name").Str(),
			Description: definition.Get("description").Str(),
			Schema:      request.Object(definition.Dig("inputSchema.json")),
			Strict:      definition.Get("strict").True(),
			Path:        path,
			Raw:         entry.Raw(),
		})
	}
	switch choice := config.Get("toolChoice").First(); choice.Name() {
	case "auto":
		r.ToolChoice = stream.ToolsAuto
	case "any":
		r.ToolChoice = stream.ToolsRequired
	case "tool":
		r.ToolChoice = stream.ToolsRequired
		r.AllowedTools = []string{choice.Get("name").Str()}
	}
}

// modelIn reads a path such as /model/ID/converse-stream. An id that is an ARN has slashes of its own.
func modelIn(path string) string {
	_, rest, _ := strings.Cut(path, "/model/")
	return rest[:max(0, strings.LastIndexByte(rest, '/'))]
}

func readURL(r *stream.Request, address *url.URL) {
	r.Model = cmp.Or(modelIn(address.Path), r.Model)
	r.Stream = strings.HasSuffix(address.Path, "-stream")
}

// addressRequest leaves the body alone, as the path names both the model and streaming.
func addressRequest(base url.URL, _ *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	operation := "/converse"
	if streamed {
		operation = "/converse-stream"
	}
	escapedBase := strings.TrimSuffix(base.EscapedPath(), "/")
	address := request.Join(base, "/model/"+model+operation)
	address.RawPath = escapedBase + "/model/" + url.PathEscape(model) + operation
	return address, http.Header{}
}
