package chat

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var rules = []*stream.Rule{
	choicesMissing, choicesEmpty, choicesSeveral, choiceIndex, deltaMissing, messageForDelta, objectName,
	errorNull, roleMissing, roleLate, roleWrong, roleRepeated, contentArray, contentAfterCall,
	messageBesideDelta, messageDiffers, reasoningField, finishEmpty, finishErased, routingEarly, usageMisplaced,
	usageRepeated, usageErased, usageEarly, indexMissing, indexGap, indexReused, idChanged, idRepeated,
	idEmpty, indexOrder, typeNull, roleEmpty, listUnindexed, nameSplit, nameRepeated, typeMissing, typeEmpty,
	functionMissing, callsBatched, callsInterleaved, customTool, signatureOnCall,
}

const schema = "OpenAI's schema, CreateChatCompletionStreamResponse"

var choicesMissing = &stream.Rule{
	ID:       "choices-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks: stream.Breaks{
		stream.Python:          "throws",
		stream.Node:            "throws",
		stream.AISDK:           "emits an error part",
		stream.LoopFirstChoice: "throws",
	},
	Summary: "A chunk has no choices array",
	Advice:  "Send choices: [] on a chunk with no delta, and a comment for a keep-alive.",
	Basis:   schema,
}

var choicesEmpty = &stream.Rule{
	ID:       "choices-empty",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Needs:    stream.HasWireJSON,
	Breaks:   stream.Breaks{stream.LoopFirstChoice: "throws"},
	Summary:  "A chunk has choices: []",
	Advice: "Make the client check the length before it reads choices[0]. The usage chunk and Azure's filter " +
		"results look like this.",
	Basis: schema,
}

var choicesSeveral = &stream.Rule{
	ID:       "choices-several",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks: stream.Breaks{
		stream.AISDK:           "mixes the texts",
		stream.LangChain:       "mixes the texts",
		stream.LoopFirstChoice: "mixes the texts",
	},
	Summary: "The stream has several choices",
	Advice:  "Make the client file each delta by its index, not by its place in the array.",
	Basis:   schema,
}

var choiceIndex = &stream.Rule{
	ID:       "choice-index",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.Node: "loses or misplaces the choice"},
	Summary:  "A choice's index is missing or out of sequence",
	Advice:   "Number the choices from 0. Clients use the index as a position in an array.",
	Basis:    schema,
}

var deltaMissing = &stream.Rule{
	ID:       "delta-missing",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.LoopFirstChoice: "throws"},
	Summary:  "A choice has no delta",
	Advice:   `Send "delta": {} on a chunk that adds nothing. Clients read delta.content without looking.`,
	Basis:    schema,
}

var messageForDelta = &stream.Rule{
	ID:       "message-for-delta",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python:          "throws",
		stream.Go:              "loses the text",
		stream.AISDK:           "loses the text",
		stream.LangChain:       "loses the text",
		stream.LoopFirstChoice: "throws",
	},
	Summary: "A chunk has a message in place of a delta",
	Advice: "Rename message to delta, and give each tool call an index. A gateway has usually framed a " +
		"non-streaming response as one event.",
	Basis: schema,
}

var objectName = &stream.Rule{
	ID:       "object-name",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON | stream.HasMetadata,
	Breaks:   stream.Breaks{stream.Python: "skips the chunk"},
	Summary:  `A chunk's object is missing, or is not "chat.completion.chunk"`,
	Advice: `Send "object": "chat.completion.chunk" in every chunk. Most clients do not look, but openai-python ` +
		"skips any other chunk.",
	Basis: schema,
}

var errorNull = &stream.Rule{
	ID:       "error-null",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   stream.Breaks{stream.Go: "stops with an error", stream.AISDK: "emits an error part"},
	Summary:  "A good chunk has an empty error field",
	Advice:   "Leave the field out. Some clients test only whether it is there.",
	Basis:    schema,
}

var roleMissing = &stream.Rule{
	ID:       "role-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    stream.HasStart | stream.HasAllEvents | stream.HasRole,
	Breaks: stream.Breaks{
		stream.Node:      "throws",
		stream.Python:    "leaves the role null",
		stream.LangChain: "builds a generic message",
	},
	Summary: "No delta has a role",
	Advice: `Send "role": "assistant" in the first delta. If the start of the stream was left out, pass --input ` +
		"paste.",
	Basis: "openai-node requires one for every choice",
}

var roleLate = &stream.Rule{
	ID:       "role-late",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.LangChain: "builds a generic message"},
	Summary:  "The role comes after output",
	Advice:   "Send the role first. Clients that open the message on the role lose what came before.",
	Basis:    "Kimi and LLMEU document the role chunk as the first",
}

var roleWrong = &stream.Rule{
	ID:       "role-wrong",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python:    "keeps the role",
		stream.Node:      "throws",
		stream.AISDK:     "emits an error part",
		stream.LangChain: "builds a message of another type",
	},
	Summary: `The role is not "assistant"`,
	Advice: `Send "assistant"; a gateway from Gemini must rename "model". A client that copies another role ` +
		"into the next request is refused.",
	Basis: "Not seen in 2,050 healthy recorded streams",
}

var roleRepeated = &stream.Rule{
	ID:       "role-repeated",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Python: `builds the role "assistantassistant"`},
	Summary:  "The role comes more than once",
	Advice:   "Make the client set the role, not append to it. OpenRouter, GLM and Together repeat it.",
	Basis:    "openai-python concatenates every string of a delta",
}

var contentArray = &stream.Rule{
	ID:       "content-array",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python:    "drops it",
		stream.Node:      `gets "[object Object]"`,
		stream.Go:        "gets its JSON text",
		stream.LangChain: "drops it",
	},
	Summary: "A delta's content is an array",
	Advice: "Flatten the parts to a string, unless the client is Mistral's own SDK. Mistral sends its reasoning " +
		"so.",
	Basis: schema,
}

var contentAfterCall = &stream.Rule{
	ID:       "content-after-call",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Summary:  "Text follows the start of a tool call",
	Advice: "Make the client accept text after a call; one that closes the text at the first call loses it. " +
		"From Kimi, which promises that text comes first, this is a warning.",
	Basis: "Kimi's streaming guide",
}

var messageBesideDelta = &stream.Rule{
	ID:       "message-beside-delta",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Node: "builds the text from it, or throws for a lost call"},
	Summary:  "A choice has a message beside its delta that is not the answer up to that delta",
	Advice:   "Leave the message out of chunks. Only the deltas count.",
	Basis:    "openai-node copies unknown fields of a choice over its own",

	ExplainedBy: []*stream.Rule{messageDiffers},
}

var messageDiffers = &stream.Rule{
	ID:       "message-text-differs",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    stream.HasAllEvents,
	Summary:  "The answer so far, which comes beside each delta, is not what the deltas make",
	Advice:   "Look for a chunk that was lost, repeated or moved, between this one and the last that agreed.",
	Basis:    "Perplexity's chunks have the answer so far in choices[].message",
}

var reasoningField = &stream.Rule{
	ID:       "reasoning-field",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks: stream.Breaks{
		stream.Node:      "keeps only the last piece",
		stream.Go:        "drops it",
		stream.LangChain: "joins it, but does not send it back",
	},
	Summary: "Reasoning comes in a vendor's own field",
	Advice: "Make the client join the reasoning itself. Kimi and DeepSeek want it back beside tool calls, as " +
		"--format message gives it.",
	Basis: "OpenAI's schema has no field for reasoning",
}

var finishEmpty = &stream.Rule{
	ID:       "finish-empty",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  `An unfinished chunk has finish_reason "" or "null"`,
	Advice: "Send null until the choice finishes. Clients that test for null stop at the first chunk, and those " +
		"with an enumeration throw.",
	Basis: schema,
}

var finishErased = &stream.Rule{
	ID:       "finish-erased",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Go: "loses the finish reason"},
	Summary:  "A choice comes again after its finish, with no finish reason",
	Advice: "Make the client keep the last finish reason that is not empty. A server avoids this by sending " +
		"usage with choices: [].",
	Basis: "openai-go assigns the finish reason of every chunk",
}

var routingEarly = &stream.Rule{
	ID:       "llmeu-block-early",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "LLMEU's routing block is not on the last frame",
	Advice:   "Send it once, beside the finish reason, where clients look for it.",
	Basis:    "LLMEU's streaming guide",
}

var usageMisplaced = &stream.Rule{
	ID:       "usage-misplaced",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks:   assemble.Libraries("reports no usage"),
	Summary:  "Usage is only in a vendor's own place",
	Advice: "Set stream_options.include_usage to get usage at the top level too. Kimi puts it in the choice, " +
		"and Groq in x_groq.",
	Basis: schema,
}

var usageRepeated = &stream.Rule{
	ID:       "usage-repeated",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Go: "adds the reports up"},
	Summary:  "Usage comes more than once",
	Advice: "Make the client keep the last report, and never add them up: each is a total. Running totals are " +
		"an option of some servers; final usage that merely comes twice is a warning.",
	Basis: "vLLM's continuous_usage_stats; Perplexity",
}

var usageErased = &stream.Rule{
	ID:       "usage-erased",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   stream.Breaks{stream.Python: "loses the usage", stream.Node: "loses the usage"},
	Summary:  "A chunk with no usage follows the real usage",
	Advice: "Send usage in the last chunk. Clients that copy each chunk's fields end with none. If the later " +
		"chunk only lacks the field, this is a note.",
	Basis: "OpenAI's schema: null on all chunks but the last",
}

var usageEarly = &stream.Rule{
	ID:       "usage-early",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A usage chunk comes before every choice has finished",
	Advice: "Send one usage chunk, after every choice has finished. An earlier one cannot hold the totals, and " +
		"clients that take it for the end stop there. llama.cpp sends one for each choice, and none with " +
		"the sum.",
	Basis: "OpenAI's schema: one usage chunk, for the whole request",
}

var roleEmpty = &stream.Rule{
	ID:       "role-empty",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Summary:  `A delta has "role": ""`,
	Advice: "Leave the field out. Clients that read the role into an enumeration reject the chunk. A server " +
		"written in Go usually lacks omitempty.",
	Basis: schema,
}

var listUnindexed = &stream.Rule{
	ID:       "delta-list-unindexed",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   stream.Breaks{stream.Python: "throws"},
	Summary:  "A list comes in several deltas, and its entries have no index",
	Advice: "Give each entry an index, or send the whole list in one delta. A client that joins the list itself " +
		"should append the entries.",
	Basis: "openai-python merges every list of objects by index, as it does tool_calls",
}

// unseenError is what clients do with an error that is not in the field "error", the only place where they look.
var unseenError = stream.Breaks{
	stream.Python:    "never sees the error",
	stream.Go:        "never sees the error",
	stream.LangChain: "never sees the error",
	stream.Node:      "fails without showing the cause",
	stream.AISDK:     "emits an error part",
}
