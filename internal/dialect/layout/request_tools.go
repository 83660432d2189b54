package layout

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// AddTools reads a list of tools into a request. A tool is {name, parameters}, perhaps wrapped in
// a field named function or custom, or a namespace that holds more tools.
func AddTools(r *stream.Request, list payload.Value, path string) {
	for toolPath, entry := range request.Elements(list, path) {
		AddTool(r, entry, toolPath, "")
	}
}

// AddTool reads one entry of such a list.
func AddTool(r *stream.Request, entry payload.Value, path, namespace string) {
	definition := entry
	if !entry.Get("name").Exists() { // with a name of its own, what it wraps is ignored
		definition = entry.Get("function").Or(entry.Get("custom")).Or(entry)
	}
	name := definition.Get("name").Str()
	if nested := definition.Get("tools"); nested.Kind() == payload.Array {
		for nestedPath, tool := range request.Elements(nested, path+".tools") {
			AddTool(r, tool, nestedPath, name)
		}
		return
	}
	schema := definition.Get("parameters").Or(definition.Get("input_schema"))
	r.Tools = append(r.Tools, stream.Tool{
		Name:        name,
		Type:        entry.Get("type").Str(),
		Description: definition.Get("description").Str(),
		Namespace:   namespace,
		Schema:      request.Object(schema),
		Strict:      definition.Get("strict").True(),
		FreeText:    entry.Get("type").Is("custom") && !schema.Exists(),
		Path:        path,
		Raw:         entry.Raw(),
	})
	if bringsMoreTools(entry.Get("type").Str()) {
		r.OpenTools = true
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
	definition := format.Get("json_schema").Or(format)
	r.Schema = request.Object(definition.Get("schema"))
	r.StrictSchema = definition.Get("strict").True()
	r.WantsJSON = r.Schema != nil || strings.HasPrefix(format.Get("type").Str(), "json_")
}

// Declaration writes a tool's name, description and schema. A tool with no schema takes no arguments.
func Declaration(tool stream.Tool, schemaField string) *payload.Members {
	declaration := new(payload.Members).SetText("name", tool.Name)
	request.SetIfAny(declaration, "description", tool.Description)
	declaration.Set("strict", request.TrueIf(tool.Strict))
	if tool.Schema == nil {
		return declaration.Set(schemaField, payload.JSON(`{"type":"object","properties":{}}`))
	}
	return declaration.Set(schemaField, tool.Schema)
}

// WriteFunctions adds tools to a body in the form {type: "function", function: {…}}.
func WriteFunctions(body *payload.Members, tools []stream.Tool) {
	for _, tool := range tools {
		body.Add("tools", Typed("function").Set("function", Declaration(tool, "parameters").JSON()).JSON())
	}
}

// WriteFunctionChoice adds tool_choice and parallel_tool_calls to a body. The function reference
// writes how the dialect names one tool.
func WriteFunctionChoice(body *payload.Members, r *stream.Request, reference func(name string) payload.JSON) {
	request.SetIfAny(body, "tool_choice", string(r.ToolChoice))
	if forced := request.ForcedTool(r); forced != "" {
		body.Set("tool_choice", reference(forced))
	}
	if r.OneCall || r.ManyCalls {
		body.Set("parallel_tool_calls", request.Bool(!r.OneCall))
	}
}
