package chat

import "github.com/ssescope/ssescope/inspect/stream"

var indexMissing = &stream.Rule{
	ID:       "tool-index-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.Node: "drops the calls, or from version 7 throws"},
	Summary:  "A tool call has no index",
	Advice: "Number the calls from 0, in every fragment. Clients file fragments by the index. Gemini's OpenAI " +
		"endpoint is reported to leave it out.",
	Basis: schema + ": index is a fragment's only required field",
}

var indexGap = &stream.Rule{
	ID:       "tool-index-gap",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.Node: "throws", stream.Go: "adds an empty call"},
	Summary:  "Tool indexes do not run 0, 1, 2",
	Advice: "Number the calls 0, 1, 2, as clients use the index as a position in an array. A gateway from " +
		"Anthropic must not pass on the index of the content block.",
	Basis: "OpenAI's SDKs keep calls in an array",
}

var indexReused = &stream.Rule{
	ID:       "tool-index-reused",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python: "merges the calls into one",
		stream.Node:   "merges the calls into one",
		stream.Go:     "merges the calls into one",
	},
	Summary: "Two calls have the same index",
	Advice: "Give each call its own index. Clients merge the two into one call, with two JSON objects for " +
		"arguments.",
	Basis: "The index is the key by which fragments merge",
}

var idChanged = &stream.Rule{
	ID:       "tool-id-changed",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python:       "concatenates the ids",
		stream.Node:         "keeps the last id",
		stream.Go:           "keeps the last id",
		stream.LangChain:    "splits the call in two",
		stream.LoopAssignID: "keeps the last id",
		stream.LoopConcatID: "concatenates the ids",
	},
	Summary: "A call's id changes between its fragments",
	Advice:  "Send the id once, in the first fragment. Clients disagree on which id the result must quote.",
	Basis:   "Not seen in 2,050 healthy recorded streams",
}

var idRepeated = &stream.Rule{
	ID:       "tool-id-repeated",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Python: "concatenates the ids", stream.LoopConcatID: "concatenates the ids"},
	Summary:  "Later fragments repeat the call's id",
	Advice:   "Make the client set the id, not append to it. Some Qwen models repeat it.",
	Basis:    "OpenAI sends the id once",
}

var idEmpty = &stream.Rule{
	ID:       "tool-id-empty",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   stream.Breaks{stream.LoopAssignID: "loses the id"},
	Summary:  `Later fragments have "id": ""`,
	Advice: `Make the client take an id only when it is not empty, and never begin a call on "". Qwen sends ` +
		"this where OpenAI leaves the field out.",
	Basis: "Every recorded Qwen stream with tool calls",
}

var nameSplit = &stream.Rule{
	ID:       "tool-name-split",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Node:      "keeps only the last piece",
		stream.AISDK:     "makes two calls",
		stream.LangChain: "keeps only the last piece",
	},
	Summary: "A function's name comes in pieces",
	Advice: "Hold the first fragment until the name is complete. Otherwise the client calls a tool that does " +
		"not exist.",
	Basis: "OpenAI sends the name in one piece",
}

var nameRepeated = &stream.Rule{
	ID:       "tool-name-repeated",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Python: "concatenates the names", stream.Go: "concatenates the names"},
	Summary:  "Later fragments repeat the function's name",
	Advice:   "Send the name once. Clients that join the names call a tool that does not exist.",
	Basis:    "Not seen in 2,050 healthy recorded streams",
}

var typeMissing = &stream.Rule{
	ID:       "tool-type-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Breaks:   stream.Breaks{stream.Node: "throws"},
	Summary:  "A tool call has no type",
	Advice: `Send "type": "function" in the first fragment. Mistral leaves it out, and its own SDK does not ` +
		"mind.",
	Basis: "OpenAI's schema requires it of the final message",
}

var typeEmpty = &stream.Rule{
	ID:       "tool-type-empty",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Python: "throws"},
	Summary:  `Later fragments have "type": ""`,
	Advice:   "Leave the field out. A server written in Go usually lacks omitempty.",
	Basis:    schema,
}

var functionMissing = &stream.Rule{
	ID:       "tool-function-missing",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.AISDK: "emits an error part"},
	Summary:  "A later fragment has no function",
	Advice: "Make the client look before it reads function.arguments, as only the index is required. A server " +
		`can send "function": {}.`,
	Basis: "OpenAI's schema, ChatCompletionMessageToolCallChunk",
}

var callsBatched = &stream.Rule{
	ID:       "tool-calls-batched",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   stream.Breaks{stream.LoopFirstCall: "loses the other entries"},
	Summary:  "One chunk holds several tool_calls entries",
	Advice:   "Make the client read the whole array. Qwen and Mistral send several entries at once.",
	Basis:    schema,
}

var callsInterleaved = &stream.Rule{
	ID:       "tool-calls-interleaved",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   stream.Breaks{stream.LoopLatestCall: "mixes up the arguments"},
	Summary:  "Fragments of several calls alternate",
	Advice:   "Make the client file each fragment by its index.",
	Basis:    schema,
}

var customTool = &stream.Rule{
	ID:       "tool-custom",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks: stream.Breaks{
		stream.Python:    "throws",
		stream.Node:      "throws before version 7",
		stream.Go:        "gets an empty call",
		stream.AISDK:     "emits an error part",
		stream.LangChain: "gets an empty call",
	},
	Summary: "A call is to a custom tool",
	Advice:  "Make the client join custom.input itself. Most libraries' accumulators know only functions.",
	Basis:   "OpenAI's schema has custom tools in the final message, but not in the chunk",
}

var signatureOnCall = &stream.Rule{
	ID:       "tool-signature",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   stream.Breaks{stream.Go: "drops it"},
	Summary:  "A call carries a thought signature",
	Advice: "Send the signature back on the same call, as --format message gives it. Gemini refuses the next " +
		"request without it.",
	Basis: "Google's guide to thought signatures",
}

var indexOrder = &stream.Rule{
	ID:       "tool-index-order",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.LangChain: "gives the calls in the order they came"},
	Summary:  "Tool calls do not open in the order of their indexes",
	Advice: "Open call 0 before call 1. A client that appends each new call to a list looks for it at its " +
		"index, and does not find it.",
	Basis: "openai-python keeps calls in a list",
}

var typeNull = &stream.Rule{
	ID:       "tool-type-null",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   stream.Breaks{stream.Python: "throws"},
	Summary:  `Later fragments have "type": null`,
	Advice:   "Leave the field out. A server written in Python usually lacks exclude_none or exclude_unset.",
	Basis:    "openai-python lets each fragment's type replace the one before",
}
