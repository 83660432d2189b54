package request

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// AddTools reads a list of tools into a request. A tool is {name, parameters}, perhaps wrapped in
// a member named function or custom, or a namespace that holds more tools.
func AddTools(r *stream.Request, list payload.Value, path string) {
	addTools(r, list, path, "")
}

func addTools(r *stream.Request, list payload.Value, path, namespace string) {
	for toolPath, entry := range Elements(list, path) {
		definition := entry.Get("function").Or(entry.Get("custom")).Or(entry)
		name := definition.Get("name").Str()
		if nested := definition.Get("tools"); nested.Kind() == payload.Array {
			addTools(r, nested, toolPath+".tools", name)
			continue
		}
		r.Tools = append(r.Tools, stream.Tool{
			Name:        name,
			Description: definition.Get("description").Str(),
			Namespace:   namespace,
			Schema:      Object(definition.Get("parameters").Or(definition.Get("input_schema"))),
			Strict:      definition.Get("strict").True(),
			Path:        toolPath,
			Raw:         entry.Raw(),
		})
		if bringsMoreTools(entry.Get("type").Str()) {
			r.OpenTools = true
		}
	}
}

// bringsMoreTools reports whether a type of tool stands for tools whose names the request does not give.
func bringsMoreTools(toolType string) bool {
	return strings.Contains(toolType, "tool_search") || strings.Contains(toolType, "toolset") || toolType == "mcp"
}

// ReadToolChoice reads a tool_choice: a word, a tool's name in an object, or a list of allowed tools.
func ReadToolChoice(r *stream.Request, choice payload.Value) {
	choice = choice.Get("allowed_tools").Or(choice)
	switch strings.ToLower(choice.Get("mode").Or(choice.Get("type")).Or(choice).Str()) {
	case "auto":
		r.ToolChoice = stream.ToolsAuto
	case "none":
		r.ToolChoice = stream.ToolsNone
	case "required", "any":
		r.ToolChoice = stream.ToolsRequired
	}
	if name := toolName(choice); name != "" {
		r.ToolChoice = stream.ToolsRequired
		r.AllowedTools = []string{name}
	}
	for entry := range choice.Get("tools").Children() {
		name := toolName(entry)
		if name == "" || entry.Get("type").Is("namespace") {
			// The calls of a built-in tool or a namespace have names that the list does not give.
			r.AllowedTools = nil
			return
		}
		r.AllowedTools = append(r.AllowedTools, name)
	}
}

func toolName(entry payload.Value) string {
	return entry.Get("function").Or(entry.Get("custom")).Or(entry).Get("name").Str()
}

// ReadFormat reads a response format: a type that begins with json_, perhaps with a schema.
func ReadFormat(r *stream.Request, format payload.Value) {
	r.Schema = Object(format.Get("json_schema").Or(format).Get("schema"))
	r.WantsJSON = r.Schema != nil || strings.HasPrefix(format.Get("type").Str(), "json_")
}

// Declaration writes a tool's name, description and schema. A tool with no schema takes no arguments.
func Declaration(tool stream.Tool, schemaMember string) *payload.Members {
	declaration := new(payload.Members).SetText("name", tool.Name)
	SetIfAny(declaration, "description", tool.Description)
	if tool.Strict {
		declaration.Set("strict", Bool(true))
	}
	if tool.Schema == nil {
		return declaration.Set(schemaMember, payload.JSON(`{"type":"object","properties":{}}`))
	}
	return declaration.Set(schemaMember, tool.Schema)
}

// WriteFunctions adds tools to a body in the form {type: "function", function: {…}}.
func WriteFunctions(body *payload.Members, tools []stream.Tool) {
	for _, tool := range tools {
		body.Add("tools", Typed("function").Set("function", Declaration(tool, "parameters").JSON()).JSON())
	}
}

// ForcedTool returns the name of the one tool that a request makes the model call, or "".
func ForcedTool(r *stream.Request) string {
	if r.ToolChoice == stream.ToolsRequired && len(r.AllowedTools) == 1 {
		return r.AllowedTools[0]
	}
	return ""
}

// WriteFunctionChoice adds tool_choice and parallel_tool_calls to a body. The function reference
// writes how the dialect names one tool.
func WriteFunctionChoice(body *payload.Members, r *stream.Request, reference func(name string) payload.JSON) error {
	switch {
	case ForcedTool(r) != "":
		body.Set("tool_choice", reference(ForcedTool(r)))
	case len(r.AllowedTools) > 0:
		return Unsupported("a choice among some of the tools")
	default:
		SetIfAny(body, "tool_choice", string(r.ToolChoice))
	}
	if r.OneCall || r.ManyCalls {
		body.Set("parallel_tool_calls", Bool(!r.OneCall))
	}
	return nil
}

// FunctionReference names a tool in the form {type: "function", function: {name}}.
func FunctionReference(name string) payload.JSON {
	return Typed("function").Set("function", new(payload.Members).SetText("name", name).JSON()).JSON()
}
