package aisdk

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{
	eventInvalid, typeUnknown, versionNeeded, oldFormat,
	partNotOpen, partNotEnded, callNotEnded, callUnknown, inputDiffers, afterFinish,
}

const (
	schemaBasis = "uiMessageChunkSchema in the package ai"
	clientBasis = "processUIMessageStream in the package ai"
)

var eventInvalid = &stream.Rule{
	ID:       "ui-event-invalid",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   everyVersion("throws"),
	Summary:  "An event of the AI SDK lacks a field, or has a value that is not allowed",
	Advice: "Write fields in camel case, leave out optional ones instead of sending null, and use the SDK's own " +
		"finish reasons, such as tool-calls. The chat checks every event, and stops at the first that does not fit.",
	Basis: schemaBasis,
}

var typeUnknown = &stream.Rule{
	ID:       "ui-type-unknown",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   everyVersion("throws"),
	Summary:  "An event is of a type that the AI SDK does not know",
	Advice: `Give your own events a type that begins with "data-", and send keep-alives as SSE comments. ` +
		"The chat stops at any other type. If this is not the AI SDK's protocol, pass --dialect sse.",
	Basis: schemaBasis,
}

var versionNeeded = &stream.Rule{
	ID:       "ui-version",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   throws(stream.AI5, stream.AI6),
	Summary:  "An event is one that only some versions of the AI SDK accept",
	Advice:   "Use the same major version of the package ai in the browser as on the server.",
	Basis:    schemaBasis + ", versions 5, 6 and 7",
}

var oldFormat = &stream.Rule{
	ID:       "ui-old-format",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   everyVersion("shows nothing, and does not throw"),
	Summary:  "The stream is in the format of the AI SDK before version 5",
	Advice: "If the browser has version 5 or later, send the UI message stream instead: " +
		"on the SDK's server, toUIMessageStreamResponse in place of toDataStreamResponse.",
	Basis: "processDataStream in @ai-sdk/ui-utils",
}

var partNotOpen = &stream.Rule{
	ID:       "ui-part-not-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Breaks:   everyVersion("throws"),
	Summary:  "A delta or an end names a part that is not open",
	Advice: "Send the start event before a part's first delta. " +
		"When text goes on after a tool call, start a new part for it: the old one has ended.",
	Basis: clientBasis,
}

var partNotEnded = &stream.Rule{
	ID:       "ui-part-not-ended",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Breaks:   everyVersion("shows it as still streaming"),
	Summary:  "A text or reasoning part never ends",
	Advice:   "Send text-end or reasoning-end for each part, before finish-step and before its id is used again.",
	Basis:    clientBasis,
}

var callNotEnded = &stream.Rule{
	ID:       "ui-call-not-ended",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Breaks:   everyVersion("never runs the tool"),
	Summary:  "A tool call's input never becomes available",
	Advice: "Send tool-input-available, or tool-input-error, after the call's last delta. " +
		"Until then the chat shows the call as loading, and does not run it.",
	Basis: clientBasis,
}

var callUnknown = &stream.Rule{
	ID:       "ui-call-unknown",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Breaks:   everyVersion("throws, unless the message that it continues has the call"),
	Summary:  "A tool's result names a call that the stream does not have",
	Advice: "Send tool-input-available with the same toolCallId before the result. If the call is in the message " +
		"that this stream continues, pass --request and that is allowed for.",
	Basis: clientBasis,
}

var inputDiffers = &stream.Rule{
	ID:       "ui-input-differs",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Breaks:   everyVersion("shows one input and then uses another"),
	Summary:  "A call's final input differs from its deltas",
	Advice: "Send as input the parsed JSON of the deltas, not a string that holds it. " +
		"The difference is harmless if the tool's schema only filled in defaults.",
	Basis: clientBasis,
}

var afterFinish = &stream.Rule{
	ID:       "ui-after-finish",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "More of the answer follows the end of the message",
	Advice: "Send finish once, last; when merging streams, pass sendFinish: false for all but the last. " +
		"The chat reads on, but code that stops at finish loses the rest.",
	Basis: "The UI message stream protocol: finish marks the completion of a message",
}
