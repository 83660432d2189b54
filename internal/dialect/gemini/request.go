package gemini

import (
	_ "embed"
	"iter"
	"net/url"
	"path"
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
	Fields:          shape.Declare("request", requestFields),
	ServesPath:      request.PathEndsIn(":streamGenerateContent", ":generateContent"),
	Detect:          isRequest,
	Distinct:        isRequest,
	Read:            readRequest,
	ReadURL:         readRequestURL,
	WriteBody:       writeRequest,
	Address:         addressRequest,
	KeyHeader:       "x-goog-api-key",
	DefinedBy:       "gemini",
	ToolList:        "tools",
	MessageList:     "contents",
	FindFlaws:       findFlaws,
	Results:         request.InOneMessage,
	ArgumentsField:  "args",
	ObjectArguments: true,
	Lacks:           []request.Feature{request.OneCall},
}

func isRequest(body payload.Value) bool {
	contents := body.Get("contents")
	isEmptyList := contents.Kind() == payload.Array && !contents.NonEmpty()
	return isEmptyList || contents.Get("parts").Exists() || contents.First().Get("parts").Exists()
}

// repeated yields the elements of a list with their paths. The API takes one object for a list of one.
func repeated(list payload.Value, listPath string) iter.Seq2[string, payload.Value] {
	if list.Kind() != payload.Object {
		return request.Elements(list, listPath)
	}
	return func(yield func(string, payload.Value) bool) { yield(listPath, list) }
}

// enumName returns the name of an enum's value, in capitals. The wire may have its number, an index into names.
func enumName(v payload.Value, names ...string) string {
	number, isNumber := v.Int()
	if isNumber && number >= 0 && number < len(names) {
		return names[number]
	}
	return strings.ToUpper(v.Str())
}

func readRequest(body payload.Value) *stream.Request {
	config := shape.Get(body, "generationConfig")
	r := &stream.Request{
		Model:         body.Get("model").Str(),
		StoredHistory: shape.Get(body, "cachedContent").NonEmpty(),
		Choices:       request.Count(shape.Get(config, "candidateCount")),
		Temperature:   request.Number(config.Get("temperature")),
		Reasoning:     readThinkingConfig(shape.Get(config, "thinkingConfig")),
		TokenLimit:    request.Count(shape.Get(config, "maxOutputTokens")),
		Stop:          request.Strings(shape.Get(config, "stopSequences")),
		Settings:      request.Settings(body, "contents", "tools", "systemInstruction", "system_instruction"),
	}
	r.OpenTools = r.StoredHistory // cached content holds its own tools
	r.WantsJSON = shape.Get(config, "responseMimeType").Is("application/json")
	if r.WantsJSON { // with text/x.enum, a schema describes bare text
		r.Schema = readSchema(config, "response")
	}

	if system := shape.Get(body, "systemInstruction"); system.NonEmpty() {
		message := readContent(system, system.Name())
		message.Role = stream.RoleSystem
		r.Messages = append(r.Messages, message)
	}
	for contentPath, content := range repeated(body.Get("contents"), "contents") {
		r.Messages = append(r.Messages, readContent(content, contentPath))
	}
	for toolPath, tool := range repeated(body.Get("tools"), "tools") {
		readTool(r, tool, toolPath)
	}
	readCallingConfig(r, shape.Get(shape.Get(body, "toolConfig"), "functionCallingConfig"))
	return r
}

// readRequestURL leaves Stream unset, as a stream of one event looks just like a non-streaming response.
func readRequestURL(r *stream.Request, address *url.URL) {
	model, _, hasMethod := strings.Cut(path.Base(address.Path), ":")
	if hasMethod {
		r.Model = model
	}
}

func readThinkingConfig(config payload.Value) stream.ReasoningMode {
	budget, hasBudget := shape.Get(config, "thinkingBudget").Int()
	switch {
	case hasBudget && budget == 0:
		return stream.ReasoningOff
	case config.NonEmpty():
		return stream.ReasoningOn
	default:
		return ""
	}
}

func readContent(content payload.Value, contentPath string) stream.Message {
	if content.Kind() == payload.String {
		return layout.TextMessage(stream.RoleUser, content, contentPath)
	}
	message := stream.Message{Role: stream.RoleUser, Path: contentPath, Raw: content.Raw()}
	if role := strings.ToLower(content.Get("role").Str()); role == "model" || role == "assistant" {
		message.Role = stream.RoleAssistant
	}
	for partPath, entry := range repeated(content.Get("parts"), contentPath+".parts") {
		part := readRequestPart(entry)
		part.Signature = shape.Get(entry, "thoughtSignature").Str()
		part.Raw = entry.Raw()
		part.Path = partPath
		message.Parts = append(message.Parts, part)
	}
	return message
}

func readRequestPart(entry payload.Value) stream.Part {
	if text := entry.Get("text"); text.NonNull() {
		if entry.Get("thought").True() {
			return stream.Part{Kind: stream.PartReasoning, Type: "thought", Text: text.Str()}
		}
		return stream.Part{Kind: stream.PartText, Type: "text", Text: text.Str()}
	}
	if call := shape.Get(entry, "functionCall"); call.NonNull() {
		return functionPart(stream.PartCall, call, "args")
	}
	if result := shape.Get(entry, "functionResponse"); result.NonNull() {
		return functionPart(stream.PartResult, result, "response")
	}
	return stream.Part{Kind: stream.PartOther, Type: entry.First().Name()}
}

func functionPart(kind stream.PartKind, function payload.Value, dataField string) stream.Part {
	return stream.Part{
		Kind:   kind,
		Type:   function.Name(),
		CallID: function.Get("id").Str(),
		Name:   function.Get("name").Str(),
		Text:   request.TextOrJSON(function.Get(dataField)),
	}
}

func readTool(r *stream.Request, tool payload.Value, toolPath string) {
	// These tools make function calls whose names the request does not give.
	if shape.Get(tool, "computerUse").NonNull() || shape.Get(tool, "mcpServers").NonEmpty() {
		r.OpenTools = true
	}
	declarations := shape.Get(tool, "functionDeclarations")
	if !declarations.NonNull() {
		r.Tools = append(r.Tools, stream.Tool{Type: tool.First().Name(), Path: toolPath, Raw: tool.Raw()})
	}
	for declarationPath, declaration := range repeated(declarations, toolPath+"."+declarations.Name()) {
		r.Tools = append(r.Tools, stream.Tool{
			Name:        declaration.Get("name").Str(),
			Description: declaration.Get("description").Str(),
			Schema:      readSchema(declaration, "parameters"),
			Path:        declarationPath,
			Raw:         declaration.Raw(),
		})
	}
}

func readCallingConfig(r *stream.Request, config payload.Value) {
	switch enumName(config.Get("mode"), "MODE_UNSPECIFIED", "AUTO", "ANY", "NONE", "VALIDATED") {
	case "AUTO", "VALIDATED":
		r.ToolChoice = stream.ToolsAuto
	case "ANY":
		r.ToolChoice = stream.ToolsRequired
	case "NONE":
		r.ToolChoice = stream.ToolsNone
	}
	r.AllowedTools = request.Strings(shape.Get(config, "allowedFunctionNames"))
}
