package validate

import "github.com/ssescope/ssescope/inspect/stream"

// These rules are about how a client sends earlier replies back.

var unreadableRequest = &stream.Rule{
	ID: "history-unreadable", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "The request's body is not a JSON object",
	Advice:  "Nothing in it could be checked. Build the body with a JSON encoder, and not by joining strings.",
	Basis:   "RFC 8259",
}

var resultMissing = &stream.Rule{
	ID: "history-result-missing", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A call is sent back with no result",
	Advice: "Answer every call, even one that failed or was cancelled. When you shorten a history, drop a call " +
		"and its result together.",
	Basis: "OpenAI, Anthropic, Gemini, Kimi, Qwen and DeepSeek answer 400",
}

var resultUnmatched = &stream.Rule{
	ID: "history-result-unmatched", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A result answers no call",
	Advice: "Send the assistant's message with its calls first, and give each result the id that was streamed. " +
		"When you shorten a history, drop a call and its result together.",
	Basis: "OpenAI, Anthropic, Gemini and Qwen answer 400",
}

var resultMisplaced = &stream.Rule{
	ID: "history-result-misplaced", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A result is not where the dialect wants it",
	Advice: "Put all the results of a message's calls straight after it, and anything else that you have to say" +
		" after them.",
	Basis: "OpenAI, Anthropic and Gemini answer 400",
}

var callIDIllegal = &stream.Rule{
	ID: "history-call-id", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A call's id is empty, repeated or of a form that the provider refuses",
	Advice: "Keep the id that was streamed. If a conversation moves to another provider, map each id to a legal" +
		" one, in its call and its result alike.",
	Basis: "OpenAI limits an id's length, Anthropic its characters, and Anthropic and DeepSeek want each " +
		"unique",
}

var argumentsIllegal = &stream.Rule{
	ID: "history-arguments", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A call's arguments are of the wrong type, or are not JSON",
	Advice: "Chat and Responses want the string that was streamed, with all its fragments. The other dialects " +
		"want an object.",
	Basis: "OpenAI, Anthropic and Qwen answer 400",
}

var historyEmpty = &stream.Rule{
	ID: "history-empty", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "An empty message, block or list of calls is sent back",
	Advice: "A loop that starts with empty values and fills them from the stream must leave out those that stay" +
		" empty.",
	Basis: "OpenAI and DeepSeek refuse tool_calls: [], Kimi an empty message, and Anthropic an empty block of " +
		"text",
}

var historyMalformed = &stream.Rule{
	ID: "history-malformed", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A part of the history has a shape that the dialect does not define",
	Advice: "Send each part back as the finished reply has it. ssescope inspect --format message prints that " +
		"form.",
	Basis: "The dialect's reference for requests",
}

var reasoningMissing = &stream.Rule{
	ID: "history-reasoning-missing", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "Reasoning that the provider wants back is not there",
	Advice: "Keep the reasoning with the calls that it led to, in the field or block that it was streamed in. " +
		"Many SDKs and gateways drop it when they rebuild a message.",
	Basis: "Kimi, DeepSeek, Anthropic and OpenAI's Responses API refuse the request",
}

var reasoningUnwanted = &stream.Rule{
	ID: "history-reasoning-unwanted", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "Reasoning is sent back in a field that the provider refuses",
	Advice:  "Leave the field out for this provider, though others require it.",
	Basis:   "Groq answers 400",
}

var signatureMissing = &stream.Rule{
	ID: "history-signature-missing", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "Reasoning or a call is sent back without its signature",
	Advice:  "Keep each signature on the part that it came with. It often comes last, in an event with no text.",
	Basis:   "Anthropic and Gemini 3 answer 400",
}

var reasoningChanged = &stream.Rule{
	ID: "history-reasoning-changed", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "Reasoning or a signature does not come back as it was streamed",
	Advice: "Append every fragment of the reasoning, the first one too, and send it back unchanged. " +
		"A signature covers the exact text and its place, so do not trim, merge or reorder signed blocks.",
	Basis: "Anthropic and Gemini answer 400",
}

var callChanged = &stream.Rule{
	ID: "history-call-changed", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A call does not come back as it was streamed",
	Advice: "The model is shown a call that it did not make, and may copy it or stop calling tools. Set the id " +
		"and the name once, and append only the arguments, by index.",
	Basis: "The earlier stream",

	ExplainedBy: []*stream.Rule{resultMissing, resultUnmatched, argumentsIllegal, historyMalformed, callIDIllegal},
}

var textChanged = &stream.Rule{
	ID: "history-text-changed", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "The answer does not come back as it was streamed",
	Advice: "The model is shown words that it did not say. Unless you mean to edit them, append each delta " +
		"once, and skip those that are null.",
	Basis: "The earlier stream",

	ExplainedBy: []*stream.Rule{historyEmpty, historyMalformed},
}

var itemRepeated = &stream.Rule{
	ID: "history-item-repeated", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "An item is sent that the server already has",
	Advice:  "With previous_response_id, send only what is new. Without it, send each item once.",
	Basis:   "OpenAI's Responses API answers 400",
}

var itemIDIllegal = &stream.Rule{
	ID: "history-item-id", Severity: stream.SeverityError, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "An item has an id that the provider cannot have given it",
	Advice: "Keep the id that was streamed. Leave out the id of an item that came from another provider, or that " +
		"a gateway made up.",
	Basis: "OpenAI's Responses API answers 400",
}

var messageOrder = &stream.Rule{
	ID: "history-order", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A message stands where the model allows none of its role",
	Advice: "Join the system messages into one at the start, and let the user and the assistant take turns. " +
		"A later instruction can go in a user's message.",
	Basis: "Qwen's chat template raises an error, and Mistral answers 400",
}

var turnSplit = &stream.Rule{
	ID: "history-turn-split", Severity: stream.SeverityNote, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "One reply is sent back as several messages",
	Advice: "Send a reply's reasoning, text and calls in one message. Otherwise the model is shown a turn that " +
		"ends before its calls, and may learn to stop there. If the reasoning is sent twice, this is a warning.",
	Basis: "The earlier stream",
}

var cacheLost = &stream.Rule{
	ID: "history-cache-lost", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Needs:   stream.HasRequest,
	Summary: "A request changes its earlier part, and so loses cached tokens",
	Advice: "A cache matches a prompt from its start. Keep the tools, the system prompt and earlier messages " +
		"the same, down to the order of keys, and put what changes at the end.",
	Basis: "The request before, and the usage of both",
}
