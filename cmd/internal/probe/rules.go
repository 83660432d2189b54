package probe

import (
	"path"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A ruleID names a rule of package validate, which does not export its values. A test holds that each exists.
type ruleID string

// The rules that a scenario weighs in its own way.
const (
	answerEmpty      ruleID = "answer-empty"
	argumentsBlank   ruleID = "tool-arguments-empty"
	argumentsInvalid ruleID = "tool-arguments-invalid"
	argumentsMisfit  ruleID = "request-tool-schema"
	choicesEmpty     ruleID = "choices-empty"
	choicesSeveral   ruleID = "choices-several"
	choiceCount      ruleID = "request-choice-count"
	formatUnmet      ruleID = "request-response-format"
	leakedMarkup     ruleID = "leak-tool-markup"
	leakedThinking   ruleID = "leak-think-tags"
	limitExceeded    ruleID = "request-token-limit"
	limitSuspected   ruleID = "request-limit-unreported"
	parallelUnmet    ruleID = "request-parallel-calls"
	stopInText       ruleID = "request-stop-sequence"
	textLoops        ruleID = "text-loop"
	timingBuffered   ruleID = "timing-buffered"
	timingStall      ruleID = "timing-stall"
	toolChoiceUnmet  ruleID = "request-tool-choice"
	toolUndeclared   ruleID = "request-tool-undeclared"
	usageEarly       ruleID = "usage-early"
	usageMissing     ruleID = "request-usage-missing"
)

// unmetDemands lists the rules which say that an option had no effect.
func unmetDemands() []ruleID {
	return []ruleID{choiceCount, formatUnmet, parallelUnmet, toolChoiceUnmet}
}

// A ruleGroup is some of the probe's own rules, with a scenario that can raise them.
type ruleGroup struct {
	scenario string
	rules    []*stream.Rule
}

func ruleGroups() []ruleGroup {
	group := func(scenario string, rules ...*stream.Rule) ruleGroup { return ruleGroup{scenario, rules} }
	return []ruleGroup{
		group("text", textDiffers, finishDiffers, usageDiffers, wrongDialect, charsetMissing),
		group("limit", limitIgnored, limitUnreported),
		group("stop", stopIgnored, stopLeaked, stopUnreported),
		group("pace", outputHeld),
		group("call", callsDiffer, serverError),
		group("marker", markerLost),
		group("no-arguments", argumentsEmpty),
		group("choice", noneIgnored, namedIgnored),
		group("round-trip", historyRefused, historyDropped),
		group("reasoning", reasoningDiffers),
		group("json", schemaIgnored),
		group("choices", usageNotSum),
		group("refusal", invalidAccepted, errorStatus, errorShape, errorHidden),
		group("reuse", keepAliveBroken, chunkedForOldHTTP),
		group("crowd", streamsMixed, idShared),
		group("overflow", promptCut),
	}
}

// Rules lists the checks that only a probe can make, because they need a request of its choosing or several replies.
func Rules() []*stream.Rule {
	var rules []*stream.Rule
	for _, group := range ruleGroups() {
		rules = append(rules, group.rules...)
	}
	return rules
}

// CommandFor returns a command that checks one of the probe's own rules, or "" for any other rule.
func CommandFor(rule *stream.Rule) string {
	for _, group := range ruleGroups() {
		if slices.Contains(group.rules, rule) {
			return "ssescope probe TARGET --only " + group.scenario
		}
	}
	return ""
}

// CounterpartOf returns the id of the rule of package validate that shows the same fault as one of the probe's own
// in a single saved exchange, or "" if there is none.
func CounterpartOf(rule *stream.Rule) string {
	return string(map[*stream.Rule]ruleID{
		limitIgnored:    limitExceeded,
		limitUnreported: limitSuspected,
		stopIgnored:     stopInText,
		stopLeaked:      stopInText,
		outputHeld:      timingBuffered,
		argumentsEmpty:  argumentsBlank,
		noneIgnored:     toolChoiceUnmet,
		namedIgnored:    toolChoiceUnmet,
		schemaIgnored:   formatUnmet,
	}[rule])
}

func matchesAny(patterns []string, id string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, err := path.Match(pattern, id)
		return matches && err == nil
	})
}

func newRule(id string, severity stream.Severity, summary, required, advice string) *stream.Rule {
	return &stream.Rule{
		ID:       id,
		Severity: severity,
		Blame:    stream.Server,
		Summary:  summary,
		Basis:    required,
		Advice:   advice,
	}
}

var textDiffers = newRule("probe-text-differs", stream.SeverityError,
	"The streamed text differs from the non-streaming response",
	"The pieces of text join up to what the server sends with streaming off",
	"Every client shows the wrong text. Look at the code that cuts the output into chunks, or that rewrites them.")

var reasoningDiffers = newRule("probe-reasoning-differs", stream.SeverityError,
	"The streamed reasoning differs from the non-streaming response",
	"A stream carries the same reasoning and signatures as the non-streaming response",
	"Clients lose reasoning that the next turn may need. Look at the streaming half of the reasoning parser.")

var callsDiffer = newRule("probe-calls-differ", stream.SeverityError,
	"The streamed tool calls differ from the non-streaming response",
	"The fragments join up to the calls that the server sends with streaming off",
	"Every client runs the wrong call, or none. Look at the streaming half of the tool parser, and at any gateway.")

var finishDiffers = newRule("probe-finish-differs", stream.SeverityError,
	"The streamed finish reason differs from the non-streaming response",
	"The same output has the same finish reason, streamed or not",
	"An agent decides by the finish reason whether to run tools or to go on. Send the same one in both forms.")

var usageDiffers = newRule("probe-usage-differs", stream.SeverityError,
	"The streamed usage differs from the non-streaming response",
	"The same request and output count the same tokens, streamed or not",
	"Bills and context budgets go wrong. A gateway should pass on the server's counts, and not estimate its own.")

var limitIgnored = newRule("probe-limit-ignored", stream.SeverityWarning,
	"The token limit has no effect",
	"The output stops at the token limit, under each name of the option",
	"A client cannot bound its cost or its wait. Apply the limit, or refuse the option.")

var limitUnreported = newRule("probe-limit-unreported", stream.SeverityError,
	"A reply that the token limit truncated ends as if it were complete",
	"The finish reason says that the token limit was reached",
	"Every client takes half an answer for all of it, and may run half a call. Report the limit.")

var stopIgnored = newRule("probe-stop-ignored", stream.SeverityWarning,
	"A stop sequence has no effect",
	"The text ends before the first stop sequence",
	"Clients get text that they asked not to have. Apply the option, or refuse it.")

var stopLeaked = newRule("probe-stop-leaked", stream.SeverityError,
	"A stop sequence, or its start, is in the streamed text",
	"No part of the stop sequence is sent",
	"Hold back text that could begin a stop sequence until the next token shows that it does not.")

var stopUnreported = newRule("probe-stop-unreported", stream.SeverityError,
	"A reply that a stop sequence ended has another finish reason",
	"The finish reason says that the model stopped",
	"Clients take the answer for cut or failed, and may ask again. Report a stop.")

var outputHeld = newRule("probe-output-held", stream.SeverityError,
	"The output is held back, and sent all at once",
	"Each piece of output is sent when it is made",
	"Users see nothing until the answer is done. Flush each event, and turn off buffering in each proxy.")

var usageNotSum = newRule("probe-usage-not-sum", stream.SeverityError,
	"The usage of several choices is not their sum",
	"The last usage counts the output of all the choices",
	"Clients keep the last usage, and so get the cost wrong. Send one, after every choice has finished.")

var markerLost = newRule("probe-marker-lost", stream.SeverityError,
	"A chat template's marker inside an argument is taken for markup",
	"Text inside a JSON string stays data, whatever it looks like",
	"A call that quotes such a marker is cut or lost. The tool parser must know when it is inside a string.")

var argumentsEmpty = newRule("probe-arguments-empty", stream.SeverityError,
	"A call with no arguments has an empty string for them",
	"The arguments are a JSON object, which is {} if there are none",
	"A client that parses the arguments throws. Send {}.")

var noneIgnored = newRule("probe-no-tools-ignored", stream.SeverityWarning,
	"A tool choice of none has no effect",
	"With a tool choice of none, no tool is called",
	"An agent cannot make the model stop calling and answer. Apply the option, or refuse it.")

var namedIgnored = newRule("probe-named-tool-ignored", stream.SeverityWarning,
	"A tool choice that names a tool has no effect",
	"The named tool is called, and no other",
	"Clients that force a tool to get structured output get none. Apply the option, or refuse it.")

var schemaIgnored = newRule("probe-schema-ignored", stream.SeverityWarning,
	"A JSON schema for the answer has no effect",
	"The answer is JSON that fits the request's schema",
	"A client that parses the answer throws. Constrain the output to the schema, or refuse the option.")

var historyRefused = newRule("probe-history-refused", stream.SeverityError,
	"The server refuses its own message when it is sent back",
	"The streamed message, with a result for each call, is accepted as the next request's history",
	"No agent gets past its first tool call. Accept what was streamed, or stream what the next request needs.")

var historyDropped = newRule("probe-history-dropped", stream.SeverityError,
	"A call and its result never reach the model",
	"The second turn's prompt holds the call and its result, and so counts more tokens than the first",
	"An agent repeats its call for ever. Check that the chat template, and any gateway, keep calls and results.")

var wrongDialect = newRule("probe-wrong-dialect", stream.SeverityError,
	"The reply is not in the dialect of the request",
	"An endpoint answers in its own dialect",
	"No client of this endpoint can read the reply. A gateway must translate the stream as well as the request.")

var serverError = newRule("probe-server-error", stream.SeverityError,
	"A legal request fails with status 500, and again when it is repeated",
	"A legal request is answered, or refused with a status from 400 to 499",
	"Clients retry a 500 in vain. The server's log should show the cause.")

var invalidAccepted = newRule("probe-invalid-accepted", stream.SeverityError,
	"A request with an invalid message is answered as if it were valid",
	"An invalid request is refused with a status from 400 to 499",
	"The model answers without part of the conversation, and the client cannot know. Refuse the request.")

var errorStatus = newRule("probe-error-status", stream.SeverityError,
	"An invalid request fails with the wrong status",
	"An invalid request is refused with a status from 400 to 499, before any stream begins",
	"Clients take the error for the server's, and retry it. Check the request before sending the status.")

var errorShape = newRule("probe-error-shape", stream.SeverityError,
	"The body of an error is not in the dialect's form",
	"The body of an error is a JSON object that holds the error and its message",
	"Clients cannot show why the request failed. Send the dialect's own error object, also if a stream was asked for.")

var errorHidden = newRule("probe-error-hidden", stream.SeverityError,
	"A request that fails gives a stream with a normal end",
	"A stream whose generation fails ends in an error event",
	"Every client takes a failure for a short answer. A gateway must pass on an error that comes in mid-stream.")

var promptCut = newRule("probe-prompt-cut", stream.SeverityError,
	"A prompt that is too long is cut in silence",
	"A prompt that does not fit the context is refused with an error",
	"The model answers without part of the prompt, and the client cannot know. Refuse the request.")

var streamsMixed = newRule("probe-streams-mixed", stream.SeverityError,
	"Streams that run at the same time disturb each other",
	"Each stream holds its own output, and only that",
	"Users can see each other's data. Look for a parser or a buffer that requests share.")

var idShared = newRule("probe-id-shared", stream.SeverityError,
	"Every reply has the same id",
	"Each reply has an id of its own",
	"Clients that store messages by id overwrite them, and logs cannot be told apart. Make a new id for each reply.")

var keepAliveBroken = newRule("probe-keep-alive", stream.SeverityWarning,
	"The connection is closed after a stream, though it was to be kept alive",
	"A response that does not say Connection: close leaves its connection open",
	"A client's next request can meet the closing connection, and fail. Keep it open, or send Connection: close.")

var chunkedForOldHTTP = newRule("probe-http10-chunked", stream.SeverityWarning,
	"The answer to an HTTP/1.0 request is chunked",
	"Transfer-Encoding is sent only in answer to HTTP/1.1 or later (RFC 9112, section 6.1)",
	"An HTTP/1.0 client reads the chunk sizes as part of the stream. End such a body by closing the connection.")

var charsetMissing = newRule("probe-charset-missing", stream.SeverityNote,
	"The content type names no charset, and the stream is not ASCII",
	"SSE is always UTF-8, so the charset is optional",
	"Python's requests decodes such a body as Latin-1. Send text/event-stream; charset=utf-8.")
