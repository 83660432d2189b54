package validate

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var requestRules = slices.Concat(replyRules, definitionRules, messageRules, reasoningRules,
	[]*stream.Rule{unreadableRequest, callChanged, textChanged, turnSplit, cacheLost})

// These hold a reply to its request.
var replyRules = []*stream.Rule{
	undeclared, argumentsSchema, schemaUnread, toolChoice, parallelCalls, choiceCount, responseFormat,
	stopSequence, overLimit, limitUnreported, usageMissing, notStreamed, callKind,
}

// These are the rules for which servers refuse a request. A server may word one fault as another of the same group.
var (
	definitionRules = []*stream.Rule{requestMalformed, toolDefinition, schemaInvalid, schemaUnsupported, optionRefused}
	messageRules    = []*stream.Rule{
		resultMissing, resultUnmatched, resultMisplaced, callIDIllegal, argumentsIllegal,
		historyEmpty, historyMalformed, itemRepeated, itemIDIllegal, messageOrder,
	}
	reasoningRules = []*stream.Rule{reasoningMissing, reasoningUnwanted, signatureMissing, reasoningChanged}
)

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
	Needs:   stream.HasRequest | fullCapture,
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
	Advice: "Unless by chance, the answer is truncated, and clients take it as complete. " +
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
	Needs: stream.HasRequest | stream.HasWireJSON,
	Breaks: stream.Breaks{stream.Python: "throws", stream.Node: "throws", stream.Go: "sees no events, and no error",
		stream.AISDK: "emits an error part", stream.LangChain: "sees no events, and no error"},
	Summary: "The request asks for a stream, and gets a non-streaming response",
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

var callKind = &stream.Rule{
	ID: "request-tool-kind", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasTools | fullCapture,
	Summary: "A call is not of the kind or namespace that its tool is declared in",
	Advice: "A gateway that turns custom tools and namespaces into plain functions must turn the calls back. " +
		"A client finds a tool by its kind, namespace and name, so it does not run this call.",
	Basis: "The request's tools",

	ExplainedBy: []*stream.Rule{toolMarkup},
}

// These rules are about the request itself, apart from its history.

var requestMalformed = &stream.Rule{
	ID: "request-malformed", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "An option or a tool is missing, of the wrong type, or of another dialect",
	Advice: "Write it as the dialect of this endpoint does. A server either refuses the request, or ignores " +
		"the field without a word.",
	Basis: "The types in the protocol's official SDK",
}

var toolDefinition = &stream.Rule{
	ID: "request-tool-definition", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "The provider refuses a tool's name, or the number of tools",
	Advice: "Give each tool a name of its own, of letters, digits, _ and -, and map it back when it is called. " +
		"Tools from MCP servers often have dots in their names, or the same name twice.",
	Basis: "OpenAI, Anthropic, Kimi and DeepSeek answer 400",
}

var schemaInvalid = &stream.Rule{
	ID: "request-schema-invalid", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A schema is not valid JSON Schema, or a $ref in it leads nowhere",
	Advice: "Fix the schema, or leave the tool out: one bad schema fails the whole request. Code that cleans " +
		"schemas often strips $defs and keeps the references to them.",
	Basis: "JSON Schema, from draft 4 to 2020-12",
}

var schemaUnsupported = &stream.Rule{
	ID: "request-schema-unsupported", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A schema is outside the subset that the provider accepts",
	Advice: "Rewrite the schema for this provider, or turn strict mode off for the tool. Say in a description " +
		"what the schema can no longer enforce, and validate the arguments yourself.",
	Basis: "The structured output guides of OpenAI and Anthropic, Kimi's validator, and Gemini's Schema type",
}

var optionRefused = &stream.Rule{
	ID: "request-option-refused", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "The model refuses an option, or two options together",
	Advice:  "Change the option for this model, or leave it out. A framework may set it without being asked.",
	Basis:   "OpenAI, Anthropic, Kimi and Qwen answer 400",
}
