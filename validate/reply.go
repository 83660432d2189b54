package validate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/nearest"
	"github.com/ssescope/ssescope/internal/payload"
)

// checkAgainstRequest holds the reply to what its request asks for.
func (r *review) checkAgainstRequest() {
	if r.request == nil {
		return
	}
	for _, choice := range r.Choices {
		for _, call := range choice.Calls {
			if !isCutBeforeArguments(choice, call) {
				r.checkAgainstTools(call)
			}
		}
		r.checkToolChoice(choice)
		r.checkFormat(choice)
		r.checkStopSequences(choice)
	}
	if r.request.Stream && r.NonStreaming {
		r.flag(notStreamed, startOfLine(r.Line), "the request asks for a stream, but the reply is one JSON object")
	}
	if r.Complete && r.sent != nil && r.dialect != unknownDialect {
		r.checkChoiceCount()
		r.checkTokenLimit()
		if r.Usage == nil && r.request.WantsUsage {
			r.flag(usageMissing, r.end(), "the request sets include_usage, but no usage came")
		}
	}
}

func (r *review) checkChoiceCount() {
	got := len(r.Choices)
	want := max(1, r.request.Choices)
	if got > 0 && got != want {
		r.flag(choiceCount, r.end(), fmt.Sprintf("the number of choices is %d, and the request asks for %d", got, want))
	}
}

func (r *review) checkTokenLimit() {
	usage := r.Usage
	limit := r.request.TokenLimit
	if usage == nil || limit == 0 {
		return
	}
	// The limit bounds each call of the model, and a server that runs a tool makes several.
	hasOther := slices.ContainsFunc(r.Choices, func(c *stream.Choice) bool { return len(c.Others) > 0 })
	if hasOther || usage.ToolInput.Value > 0 || r.dialect.Application {
		return
	}
	answerTokens := usage.AllOutput().Value - usage.Reasoning.Value
	if answerTokens > float64(limit*max(1, len(r.Choices))) {
		message := fmt.Sprintf("the output is %s tokens, and the request's limit is %d", usage.Output, limit)
		r.flag(overLimit, usage.Position, message)
		return
	}
	if usage.Output.Value != float64(limit) || limit == 1 || len(r.Choices) != 1 {
		return
	}
	choice := r.Choices[0]
	if choice.Outcome == stream.Stopped || choice.Outcome == stream.CalledTools {
		message := fmt.Sprintf("the output is the limit of %d tokens, yet the finish reason is %q",
			limit, choice.Finish)
		r.flag(limitUnreported, choice.FinishAt, message)
	}
}

// isCutBeforeArguments reports whether the reply was stopped between a call's name and its arguments.
func isCutBeforeArguments(choice *stream.Choice, call *stream.Call) bool {
	wasStopped := slices.Contains([]stream.Outcome{stream.HitLimit, stream.Filtered, stream.Aborted}, choice.Outcome)
	isEmpty := call.Arguments.Len() == 0 || string(call.Arguments.Bytes()) == "{}"
	return wasStopped && isEmpty && call == choice.Calls[len(choice.Calls)-1]
}

// toolsNamed returns the tools that a call may mean. Several namespaces may each have one of that name.
func toolsNamed(request *stream.Request, name string) []stream.Tool {
	var tools []stream.Tool
	for i := range request.Tools {
		if tool := &request.Tools[i]; tool.Name == name || (tool.Namespace != "" && isFlattened(name, tool)) {
			tools = append(tools, *tool)
		}
	}
	return tools
}

// isFlattened reports whether a name joins a tool's namespace and its own name, as in "files.read" or "files__read".
func isFlattened(name string, tool *stream.Tool) bool {
	rest, hasNamespace := strings.CutPrefix(name, tool.Namespace)
	separator, hasName := strings.CutSuffix(rest, tool.Name)
	return hasNamespace && hasName && strings.Trim(separator, "._-:/") == ""
}

// checkCallKind finds a call that a client cannot route to any of the tools with its name.
func (r *review) checkCallKind(call *stream.Call, tools []stream.Tool) {
	var complaint string
	for _, tool := range tools {
		complaint = r.kindComplaint(call, tool)
		if complaint == "" {
			return
		}
	}
	r.flag(callKind, call.Position, complaint)
}

func (r *review) kindComplaint(call *stream.Call, tool stream.Tool) string {
	format := r.dialect.Requests
	hasNamespaces := format != nil && format.DefaultNamespace != ""
	needsNamespace := hasNamespaces && tool.Namespace != "" && tool.Namespace != format.DefaultNamespace
	name := excerpt.Quote(call.Name)
	namespace := excerpt.Quote(tool.Namespace)
	switch {
	case needsNamespace && call.Name != tool.Name:
		return fmt.Sprintf("the name %s has the namespace in it; the call needs the name %s and the namespace %s",
			name, excerpt.Quote(tool.Name), namespace)
	case needsNamespace && call.Namespace == "":
		return fmt.Sprintf("the call of %s has no namespace, and the tool is declared only in %s", name, namespace)
	case needsNamespace && call.Namespace != tool.Namespace:
		return fmt.Sprintf("the call of %s has the namespace %s, and the tool is declared in %s",
			name, excerpt.Quote(call.Namespace), namespace)
	case tool.FreeText && !call.FreeText:
		return name + " is declared as a custom tool, and is called as a function"
	case call.FreeText && tool.Schema != nil:
		return name + " is declared as a function, and is called as a custom tool"
	}
	return ""
}

func (r *review) checkAgainstTools(call *stream.Call) {
	if call.Name == "" {
		return
	}
	tools := toolsNamed(r.request, call.Name)
	if len(tools) == 0 {
		r.flagUndeclared(call)
		return
	}
	r.checkCallKind(call, tools)
	arguments := payload.JSON(call.Arguments.Bytes()).Value()
	what := "the arguments of " + excerpt.Quote(call.Name)
	if call.Arguments.Len() == 0 && r.Complete {
		arguments = payload.JSON("{}").Value()
		what = "the empty arguments of " + excerpt.Quote(call.Name)
	}
	if call.FreeText || arguments.Kind() != payload.Object {
		return
	}
	tool := tools[0]
	for _, other := range tools[1:] {
		if other.Schema == nil || r.checker.schemas.Check(other.Schema, arguments).Misfit == "" {
			tool = other
		}
	}
	r.checkSchema(argumentsSchema, tool.Schema, arguments, call.Position, what)
	misfit := r.found.Of(argumentsSchema)
	if misfit != nil && misfit.Position == call.Position && !arguments.NonEmpty() { // a parser may have lost them
		misfit.Blame = stream.ServerOrModel
	}
}

// isServersCall reports whether the call of a custom tool may be one that the server has run itself. xAI reports its
// searches so, under names that the request does not give.
func isServersCall(request *stream.Request, name string) bool {
	return hasServerTool(request) && len(toolsNamed(request, name)) == 0
}

func hasServerTool(request *stream.Request) bool {
	return slices.ContainsFunc(request.Tools, func(tool stream.Tool) bool { return tool.Name == "" })
}

func (r *review) flagUndeclared(call *stream.Call) {
	// The server may have stored tools of earlier turns.
	mayBeStored := r.request.StoredHistory && (len(r.request.Tools) == 0 || r.stored == nil || r.stored.mayAddTools)
	if r.request.OpenTools || mayBeStored || !r.Complete { // a truncated stream may hold half a name
		return
	}
	if call.FreeText && isServersCall(r.request, call.Name) {
		return
	}
	if first := r.found.Of(undeclared); first != nil { // only the first is worded, which takes a search of the tools
		first.Count++
		return
	}
	name := excerpt.Quote(call.Name)
	declared := toolNames(r.request)
	if len(declared) == 0 {
		r.flag(undeclared, call.Position, name+" is called, and the request declares no tools")
		return
	}
	closest := excerpt.Quote(nearest.Name(call.Name, declared))
	r.flag(undeclared, call.Position, name+" is not among the declared tools; the nearest is "+closest)
}

func (r *review) checkSchema(rule *stream.Rule, schema payload.JSON, v payload.Value, at stream.Position, what string) {
	if schema == nil {
		return
	}
	result := r.checker.schemas.Check(schema, v)
	if result.Skipped != "" {
		reason := excerpt.Shorten(result.Skipped, 200)
		r.flag(schemaUnread, at, "the schema for "+what+" was not checked in full: "+reason)
	}
	if result.Misfit != "" {
		r.flag(rule, at, "the schema rejects "+what+": "+excerpt.Shorten(result.Misfit, 300))
	}
}

func (r *review) checkToolChoice(choice *stream.Choice) {
	request := r.request
	// Other output may be the call of a server's own tool, which meets the demand.
	onlyText := len(choice.Calls) == 0 && len(choice.Others) == 0 && choice.Refusal.Len() == 0
	if request.ToolChoice == stream.ToolsRequired && onlyText && choice.Outcome == stream.Stopped {
		r.flag(toolChoice, choice.FinishAt, "tool_choice requires a call, but the model stopped with none")
	}
	for _, call := range choice.Calls {
		name := excerpt.Quote(call.Name)
		switch {
		case request.ToolChoice == stream.ToolsNone:
			r.flag(toolChoice, call.Position, `tool_choice is "none", but `+name+" is called")
		case len(request.AllowedTools) > 0 && !slices.Contains(request.AllowedTools, call.Name):
			message := fmt.Sprintf("tool_choice allows only %q, but %s is called", request.AllowedTools, name)
			r.flag(toolChoice, call.Position, message)
		}
	}
	if request.OneCall && len(choice.Calls) > 1 {
		message := fmt.Sprintf("the request turns parallel calls off, but there are %d", len(choice.Calls))
		r.flag(parallelCalls, choice.Calls[1].Position, message)
	}
}

func (r *review) checkFormat(choice *stream.Choice) {
	isAnswer := choice.Outcome == stream.Stopped && choice.Content.Len() > 0 && len(choice.Calls) == 0
	if !r.request.WantsJSON || !isAnswer {
		return
	}
	content, syntax := payload.Parse(choice.Content.Bytes())
	if syntax != nil {
		message := "the request asks for JSON, and the content is not: " + syntax.Error()
		r.flagText(responseFormat, &choice.Content, syntax.Offset, message)
		return
	}
	r.checkSchema(responseFormat, r.request.Schema, content, choice.Content.Locate(0), "the content")
}

func (r *review) checkStopSequences(choice *stream.Choice) {
	text := choice.Content.Bytes()
	for _, stop := range r.request.Stop {
		start := bytes.Index(text, []byte(stop))
		if start < 0 || stop == "" {
			continue
		}
		end := start + len(stop)
		message := "the content holds the stop sequence " + excerpt.Quote(stop)
		if choice.Content.Locate(start).Line != choice.Content.Locate(end-1).Line {
			message += ", split between chunks"
		}
		if end < len(text) {
			message += ", and goes on past it"
		}
		r.flagText(stopSequence, &choice.Content, start, message)
		return
	}
}

// toolNames lists the names that a request's tools can be called by, in order.
func toolNames(request *stream.Request) []string {
	var names []string
	for _, tool := range request.Tools {
		if tool.Name != "" {
			names = append(names, tool.Name)
		}
	}
	slices.Sort(names)
	return names
}
