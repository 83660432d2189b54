package validate

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var requestRules = []*stream.Rule{
	undeclared, argumentsSchema, schemaUnread, toolChoice, parallelCalls, choiceCount, responseFormat,
	stopSequence, overLimit, limitUnreported, usageMissing, notStreamed,

	unreadableRequest, resultMissing, resultUnmatched, resultMisplaced, callIDIllegal, argumentsIllegal,
	historyEmpty, historyMalformed, reasoningMissing, reasoningUnwanted, signatureMissing, reasoningChanged,
	callChanged, textChanged, itemRepeated, cacheLost,
}

var undeclared = &stream.Rule{
	ID: "request-tool-undeclared", Severity: stream.SeverityError, Blame: stream.Model,
	Needs:   stream.HasTools,
	Summary: "A call names a tool that the request does not declare",
	Advice:  "The client has nothing to run. Answer the call with an error that lists the real tools.",
	Basis:   "The request's tools",

	ExplainedBy: []*stream.Rule{toolMarkup, nameInvalid},
}

var argumentsSchema = &stream.Rule{
	ID: "request-tool-schema", Severity: stream.SeverityError, Blame: stream.Model,
	Needs:   stream.HasTools,
	Summary: "A call's arguments do not fit the tool's schema",
	Advice:  "Validate arguments before running a tool, and turn on strict mode where the provider has one.",
	Basis:   "The tool's JSON Schema",
}

var schemaUnread = &stream.Rule{
	ID: "request-schema-unread", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Needs:   stream.HasTools,
	Summary: "A part of a request's schema cannot be used, so it was not checked",
	Advice: "The rest of the schema still holds. ssescope follows no $ref to a file or URL: " +
		"put the definitions under $defs.",
	Basis: "JSON Schema, from draft 4 to 2020-12",
}

var toolChoice = &stream.Rule{
	ID: "request-tool-choice", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasRequest | stream.HasAllEvents,
	Summary: "The reply ignores tool_choice",
	Advice: "Code that counts on the call gets none, or another. " +
		"Many servers accept the option and do not enforce it.",
	Basis: "The request's tool_choice",

	ExplainedBy: []*stream.Rule{undeclared, toolMarkup, nameInvalid},
}

var parallelCalls = &stream.Rule{
	ID: "request-parallel-calls", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasRequest,
	Summary: "There are several calls, though the request allows one",
	Advice:  "A client that runs only the first leaves the others unanswered, and its next request is refused.",
	Basis:   "The request's parallel_tool_calls",
}

var choiceCount = &stream.Rule{
	ID: "request-choice-count", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasRequest | stream.HasAllEvents,
	Summary: "The number of choices is not the request's n",
	Advice:  "The server ignores n, or gives every choice index 0, which mixes their texts.",
	Basis:   "The request's n",
}

var responseFormat = &stream.Rule{
	ID: "request-response-format", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasRequest | wholeCapture,
	Summary: "The answer is not the JSON that the request asks for",
	Advice: "The server does not enforce the format for this model. " +
		"A code fence around the JSON counts, as parsers throw on it.",
	Basis: "The request's response_format",

	ExplainedBy: []*stream.Rule{thinkTags},
}

var overLimit = &stream.Rule{
	ID: "request-token-limit", Severity: stream.SeverityWarning, Blame: stream.Server,
	Needs:   stream.HasRequest,
	Summary: "There are more output tokens than the request allows",
	Advice: "The server may know the limit by its other name: max_tokens or max_completion_tokens. " +
		"Reasoning is not held against it, as some providers leave it out.",
	Basis: "The request's token limit",
}

var limitUnreported = &stream.Rule{
	ID: "request-limit-unreported", Severity: stream.SeverityWarning, Blame: stream.Server,
	Needs:   stream.HasRequest,
	Summary: "The output is exactly the token limit, yet the finish reason does not say so",
	Advice: "Unless by chance, the answer was cut, and clients take it for a whole one. " +
		"The Responses endpoint of llama.cpp does this.",
	Basis: "The request's token limit",

	ExplainedBy: []*stream.Rule{assemble.ArgumentsInvalid},
}

var usageMissing = &stream.Rule{
	ID: "request-usage-missing", Severity: stream.SeverityWarning, Blame: stream.Server,
	Needs:   stream.HasRequest | stream.HasAllEvents,
	Summary: "The request asks for usage, and none comes",
	Advice:  "Clients report no tokens. A gateway may drop stream_options, or the chunk with no choices.",
	Basis:   "The request's stream_options.include_usage",
}

var notStreamed = &stream.Rule{
	ID: "request-not-streamed", Severity: stream.SeverityError, Blame: stream.Server,
	Needs: stream.HasRequest,
	Breaks: stream.Breaks{stream.Python: "throws", stream.Node: "throws", stream.Go: "sees no events, and no error",
		stream.AISDK: "emits an error part", stream.LangChain: "sees no events, and no error"},
	Summary: "The request asks for a stream, and gets a whole reply",
	Advice:  "A client that reads SSE finds no events in it. A gateway or a cache has dropped the stream option.",
	Basis:   "The request's stream",
}

var stopSequence = &stream.Rule{
	ID: "request-stop-sequence", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasRequest,
	Summary: "The text holds one of the request's stop sequences",
	Advice: "The text must end before it. A server that looks for it in each chunk misses one that spans two, " +
		"and must hold back any text that could be its start.",
	Basis: "The request's stop sequences",
}
