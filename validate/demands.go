package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

var requestRules = []*stream.Rule{undeclared, argumentsSchema, schemaUnread, toolChoice, parallelCalls, choiceCount,
	responseFormat, overLimit, limitUnreported, usageMissing, notStreamed}

var undeclared = &stream.Rule{
	ID: "request-tool-undeclared", Severity: stream.SeverityError, Blame: stream.Model, Needs: stream.HasTools,
	Summary: "A call names a tool that the request does not declare",
	Advice:  "The client has nothing to run. Answer the call with an error that lists the real tools.",
	Basis:   "The request's tools",
}

var argumentsSchema = &stream.Rule{
	ID: "request-tool-schema", Severity: stream.SeverityError, Blame: stream.Model, Needs: stream.HasTools,
	Summary: "A call's arguments do not fit the tool's schema",
	Advice:  "Validate arguments before running a tool, and turn on strict mode where the provider has one.",
	Basis:   "The tool's JSON Schema",
}

var schemaUnread = &stream.Rule{
	ID: "request-schema-unread", Severity: stream.SeverityWarning, Blame: stream.Caller, Needs: stream.HasTools,
	Summary: "A schema of the request cannot be used, so nothing was held against it",
	Advice:  "ssescope follows no $ref to a file or URL, and reads patterns as Go does. Put the definitions under $defs.",
	Basis:   "JSON Schema, drafts 7 and 2020-12",
}

var toolChoice = &stream.Rule{
	ID: "request-tool-choice", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasRequest | stream.HasAllEvents,
	Summary: "The reply ignores tool_choice",
	Advice:  "Code that counts on the call gets none, or another. Many servers accept the option and do not enforce it.",
	Basis:   "The request's tool_choice",
}

var parallelCalls = &stream.Rule{
	ID: "request-parallel-calls", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasRequest,
	Summary: "There are several calls, though the request allows one",
	Advice:  "A client that runs only the first leaves the others unanswered, and its next request is refused.",
	Basis:   "The request's parallel_tool_calls",
}

var choiceCount = &stream.Rule{
	ID: "request-choice-count", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasRequest | stream.HasAllEvents,
	Summary: "The number of choices is not the request's n",
	Advice:  "The server ignores n, or gives every choice index 0, which mixes their texts.",
	Basis:   "The request's n",
}

var responseFormat = &stream.Rule{
	ID: "request-response-format", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasRequest | wholeCapture,
	Summary: "The answer is not the JSON that the request asks for",
	Advice:  "The server does not enforce the format for this model. A code fence around the JSON counts, as parsers throw on it.",
	Basis:   "The request's response_format",
}

var overLimit = &stream.Rule{
	ID: "request-token-limit", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasRequest,
	Summary: "There are more output tokens than the request allows",
	Advice:  "The server may know the limit by its other name: max_tokens or max_completion_tokens. Reasoning is not held against it, as some providers leave it out.",
	Basis:   "The request's token limit",
}

var limitUnreported = &stream.Rule{
	ID: "request-limit-unreported", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasRequest,
	Summary: "The output is exactly the token limit, yet the finish reason does not say so",
	Advice:  "Unless by chance, the answer was cut, and clients take it for a whole one. The Responses endpoint of llama.cpp does this.",
	Basis:   "The request's token limit",
}

var usageMissing = &stream.Rule{
	ID: "request-usage-missing", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasRequest | stream.HasAllEvents,
	Summary: "The request asks for usage, and none comes",
	Advice:  "Clients report no tokens. A gateway may drop stream_options, or the chunk with no choices.",
	Basis:   "The request's stream_options.include_usage",
}

var notStreamed = &stream.Rule{
	ID: "request-not-streamed", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasRequest,
	Breaks: stream.Breaks{stream.Python: "throws", stream.Node: "throws", stream.Go: "sees no events, and no error",
		stream.AISDK: "emits an error part", stream.LangChain: "sees no events, and no error"},
	Summary: "The request asks for a stream, and gets a whole reply",
	Advice:  "A client that reads SSE finds no events in it. A gateway or a cache has dropped the stream option.",
	Basis:   "The request's stream",
}

func (r *review) checkRequest() {
	q := r.request
	if q == nil {
		return
	}
	for _, c := range r.Choices {
		for _, call := range c.Calls {
			r.checkAgainstTools(call)
		}
		r.checkToolChoice(c)
		r.checkFormat(c)
	}
	if q.streamed && r.Whole {
		r.flag(notStreamed, stream.Position{Line: r.Line, Column: 1}, `the request has "stream": true, but the reply is one JSON object`)
	}
	if !r.Complete || r.Reply == nil {
		return
	}
	if want := max(1, q.choices); len(r.Choices) != want && len(r.Choices) > 0 && len(r.Exchange.RequestBody) > 0 {
		r.flag(choiceCount, r.end(), fmt.Sprintf("the number of choices is %d, and the request asks for %d", len(r.Choices), want))
	}
	if u := r.Usage; u == nil && q.wantsUsage {
		r.flag(usageMissing, r.end(), "the request sets include_usage, but no usage came")
	} else if u != nil && q.limit.Value > 0 && u.AllOutput().Value-u.Reasoning.Value > q.limit.Value*float64(max(1, len(r.Choices))) {
		r.flag(overLimit, u.Position, fmt.Sprintf("the output is %s tokens, and the request's limit is %s", u.Output, q.limit))
	} else if u != nil && u.Output == q.limit && q.limit.Value > 1 && len(r.Choices) == 1 && !r.has("tool-arguments-invalid") {
		if c := r.Choices[0]; c.Outcome == stream.Stopped || c.Outcome == stream.CalledTools {
			r.flag(limitUnreported, c.FinishAt, fmt.Sprintf("the output is the limit of %s tokens, yet the finish reason is %q", q.limit, c.Finish))
		}
	}
}

func (r *review) checkAgainstTools(call *stream.Call) {
	q := r.request
	schema, declared := q.tools[call.Name]
	switch arguments := payload.JSON(call.Arguments.Bytes()); {
	case !declared:
		if call.Name == "" || q.open || !r.Complete || r.has(toolMarkup.ID, nameInvalid.ID) {
			return
		}
		message := excerpt.Quote(call.Name) + " is called, and the request declares no tools"
		if len(q.tools) > 0 {
			message = excerpt.Quote(call.Name) + " is not among the declared tools; the nearest is " + excerpt.Quote(Nearest(call.Name, slices.Sorted(maps.Keys(q.tools))))
		}
		r.flag(undeclared, call.Position, message)
	case call.FreeText:
	case len(arguments) == 0 && r.Complete:
		r.checkSchema(argumentsSchema, schema, payload.JSON("{}"), call.Position, "the empty arguments of "+excerpt.Quote(call.Name))
	case arguments.Value().Kind() == payload.Object:
		r.checkSchema(argumentsSchema, schema, arguments, call.Position, "the arguments of "+excerpt.Quote(call.Name))
	}
}

func (r *review) checkSchema(rule *stream.Rule, schema payload.Value, instance payload.JSON, where stream.Position, what string) {
	if schema.Kind() != payload.Object {
		return
	}
	if compiled, err := r.checker.schemas.compile(schema); err != nil {
		r.flag(schemaUnread, where, "the schema for "+what+" cannot be used: "+excerpt.Shorten(err.Error(), 200))
	} else if misfit := misfitOf(compiled, instance); misfit != "" {
		r.flag(rule, where, "the schema rejects "+what+": "+excerpt.Shorten(misfit, 300))
	}
}

func (r *review) checkToolChoice(c *stream.Choice) {
	q := r.request
	if len(c.Calls) == 0 {
		if q.mustCall && c.Outcome == stream.Stopped && len(c.Others)+c.Refusal.Len() == 0 && !r.has(toolMarkup.ID) {
			r.flag(toolChoice, c.FinishAt, "tool_choice requires a call, but the model stopped with none")
		}
		return
	}
	for _, call := range c.Calls {
		if q.noCalls {
			r.flag(toolChoice, call.Position, `tool_choice is "none", but `+excerpt.Quote(call.Name)+" is called")
		} else if len(q.allowed) > 0 && !slices.Contains(q.allowed, call.Name) && !r.has(undeclared.ID, toolMarkup.ID) {
			r.flag(toolChoice, call.Position, fmt.Sprintf("tool_choice allows only %q, but %s is called", q.allowed, excerpt.Quote(call.Name)))
		}
	}
	if q.oneCall && len(c.Calls) > 1 {
		r.flag(parallelCalls, c.Calls[1].Position, fmt.Sprintf("the request turns parallel calls off, but there are %d", len(c.Calls)))
	}
}

func (r *review) checkFormat(c *stream.Choice) {
	if !r.request.wantsJSON || c.Outcome != stream.Stopped || c.Content.Len() == 0 || len(c.Calls) > 0 || r.has(thinkTags.ID) {
		return
	}
	if _, syntax := payload.Parse(c.Content.Bytes()); syntax != nil {
		r.flagText(responseFormat, &c.Content, syntax.Offset, "the request asks for JSON, and the content is not: "+syntax.Error())
	} else {
		r.checkSchema(responseFormat, r.request.schema, c.Content.Bytes(), c.Content.Locate(0), "the content")
	}
}
