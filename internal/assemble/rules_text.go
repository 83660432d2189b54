package assemble

import "github.com/ssescope/ssescope/inspect/stream"

const deltasAppend = "Every client library appends deltas"

// TextCumulative is the rule for deltas that each hold all the text so far.
var TextCumulative = &stream.Rule{
	ID:       "text-cumulative",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   Libraries("shows the text many times over"),
	Summary:  "Each delta holds all the text so far",
	Advice: "Send only what is new. In front of DashScope, set incremental_output. The repair needs three or " +
		"more deltas that each extend the one before. If they make only one short word, this is a note.",
	Basis: deltasAppend,
}

// TextResent is the rule for a last delta that holds the whole text again.
var TextResent = &stream.Rule{
	ID:       "text-resent",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   Libraries("shows the text twice"),
	Summary:  "The last delta holds the whole text again",
	Advice:   "Drop the last delta. A gateway has usually made it from an event that only sums up the text.",
	Basis:    deltasAppend,
}

// SurrogateLone is the rule for half of a surrogate pair.
var SurrogateLone = &stream.Rule{
	ID:       "surrogate-lone",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Breaks:   stream.Breaks{stream.Python: "gets text that cannot be encoded"},
	Summary:  "Text holds half of a surrogate pair",
	Advice: "Cut text between characters, not by UTF-16 length. The half is shown as U+FFFD, and clients that " +
		"keep it throw when they encode the text.",
	Basis: "RFC 8259, section 8.2",
}

var surrogateSplit = &stream.Rule{
	ID:       "surrogate-split",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python: "gets two halves that cannot be encoded",
		stream.Go:     "gets two U+FFFD",
	},
	Summary: "The two escapes of one character are in different chunks",
	Advice: "Cut text between characters. The halves join in JavaScript, but not where each chunk is decoded to " +
		"UTF-8 by itself.",
	Basis: "RFC 8259, section 8.2",
}

// ArgumentsInvalid is the rule for arguments that are not a JSON object.
var ArgumentsInvalid = &stream.Rule{
	ID:       "tool-arguments-invalid",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrModel,
	Needs:    stream.HasAllEvents | stream.HasStart,
	Breaks: stream.Breaks{
		stream.LangChain: "runs the tool on the part that parses, or reports an invalid call",
	},
	Summary: "A call's arguments are not a JSON object",
	Advice: "Do not run the tool. Send the request with streaming off, or straight to the model's server: " +
		"if the arguments are then sound, a tool-call parser or a gateway lost or changed a fragment.",
	Basis: "Function arguments are JSON text, though OpenAI's schema does not promise that the model gets them right",
}

// ArgumentsCut is the rule for arguments that the token limit cut short.
var ArgumentsCut = &stream.Rule{
	ID:       "tool-arguments-cut",
	Severity: stream.SeverityWarning,
	Blame:    stream.Caller,
	Breaks: stream.Breaks{
		stream.Python:    "throws",
		stream.LangChain: "closes the JSON and runs the tool on part of its input",
	},
	Summary: "The token limit cut a call's arguments short",
	Advice:  "Raise the token limit, and do not run the tool.",
	Basis:   "OpenAI's schema for the finish reason length",
}

var argumentsEmpty = &stream.Rule{
	ID:       "tool-arguments-empty",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Summary:  `A call's arguments are ""`,
	Advice:   `Make the client read "" as {}. Several providers send this for a tool with no parameters.`,
	Basis:    "Recorded from Mistral, Databricks and DeepSeek",
}

var argumentsObject = &stream.Rule{
	ID:       "tool-arguments-object",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python:    "leaves an object where a string is promised",
		stream.Node:      `gets "[object Object]"`,
		stream.AISDK:     "emits an error part",
		stream.LangChain: "reports an invalid call",
	},
	Summary: "Arguments are sent as JSON, not as a string",
	Advice: "Encode them as a string. A gateway from Gemini or Ollama, which send objects, has usually passed " +
		"them through.",
	Basis: "OpenAI's schema",
}

var argumentsEncodedTwice = &stream.Rule{
	ID:       "tool-arguments-encoded-twice",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   Libraries("gets a string").With(stream.LangChain, "reports an invalid call"),
	Summary:  "Arguments are JSON-encoded twice",
	Advice:   "Do not encode what is already text. Parsing these gives a string where the tool needs an object.",
	Basis:    "OpenAI's schema",
}

var doubledArguments = Libraries("gets arguments that are not JSON")

// ArgumentsCumulative is the rule for fragments that each hold all the arguments so far.
var ArgumentsCumulative = &stream.Rule{
	ID:       "tool-arguments-cumulative",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   doubledArguments,
	Summary:  "Each fragment holds all the arguments so far",
	Advice: "Send only what is new. The repair is made only if the joined text is not JSON and the last " +
		"fragment is.",
	Basis: deltasAppend,
}

// ArgumentsResent is the rule for whole arguments after their fragments.
var ArgumentsResent = &stream.Rule{
	ID:       "tool-arguments-resent",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   doubledArguments,
	Summary:  "The complete arguments follow their fragments",
	Advice:   "Drop the last fragment. A gateway has usually made it from an event that only sums up the call.",
	Basis:    deltasAppend,
}

// ArgumentsPlaceholder is the rule for a {} beside the real arguments.
var ArgumentsPlaceholder = &stream.Rule{
	ID:       "tool-arguments-placeholder",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   doubledArguments,
	Summary:  "A placeholder {} is sent beside the real arguments",
	Advice: `Open a call with "". A gateway from Anthropic has usually passed on the empty input of the block's ` +
		"start.",
	Basis: deltasAppend,
}

// IdentityLate is the rule for a call that opens without its id or name.
var IdentityLate = &stream.Rule{
	ID:       "tool-identity-late",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Summary:  "A call's id or name is not in its first fragment",
	Advice: "Send the id and the name in the event that opens the call. Clients that take them from there get " +
		"none.",
	Basis: "Kimi's streaming guide; OpenAI's recorded streams",
}

// StartRepeated is the rule for text that is both in the event that opens a part and in its deltas.
var StartRepeated = &stream.Rule{
	ID:       "text-start-repeated",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A block opens with text that its deltas send again",
	Advice: "Open the block with an empty text. Clients append the deltas to what it opens with, and show that " +
		"text twice.",
	Basis: deltasAppend,
}
