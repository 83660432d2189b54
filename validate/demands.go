package validate

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/nearest"
	"github.com/ssescope/ssescope/internal/payload"
)

// checkRequest holds the reply to what its request demands.
func (r *review) checkRequest() {
	if r.request == nil {
		return
	}
	for _, choice := range r.Choices {
		for _, call := range choice.Calls {
			r.checkAgainstTools(call)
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

// toolsNamed returns the tools that a call may mean. Several namespaces may each have one of that name.
func toolsNamed(request *stream.Request, name string) []stream.Tool {
	var tools []stream.Tool
	for _, tool := range request.Tools {
		if tool.Name == name || (tool.Namespace != "" && tool.Namespace+"."+tool.Name == name) {
			tools = append(tools, tool)
		}
	}
	return tools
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
	for _, namesake := range tools[1:] {
		if namesake.Schema == nil || r.checker.schemas.Check(namesake.Schema, arguments).Misfit == "" {
			tool = namesake
		}
	}
	r.checkSchema(argumentsSchema, tool.Schema, arguments, call.Position, what)
}

func (r *review) flagUndeclared(call *stream.Call) {
	if r.request.OpenTools || !r.Complete { // in a stream that was cut, so may the name be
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
