package anthropic

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{
	startMissing, startRepeated, blockIndex, blockNotOpen, blockNotStopped, blockOverlap, deltaMisfit,
	inputMissing, inputInStart, signatureMissing, usageMissing, blockWithdrawn,
}

const (
	grammar   = "Anthropic's event grammar, as its SDKs enforce it"
	allEvents = stream.HasStart | stream.HasAllEvents
)

var startMissing = &stream.Rule{
	ID:       "anthropic-start-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Summary:  "The stream has no message_start",
	Advice: "Send message_start first, as Anthropic's SDKs throw on any other first event. If the start of the " +
		"stream was left out, pass --input paste.",
	Basis: grammar,
}

var startRepeated = &stream.Rule{
	ID:       "anthropic-start-repeated",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "message_start comes twice",
	Advice: "Send one message_start; Anthropic's SDKs throw on a second. A gateway that retries, or that writes " +
		"its own start, is the usual cause.",
	Basis: grammar,
}

var blockIndex = &stream.Rule{
	ID:       "anthropic-block-index",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "Block indexes do not run 0, 1, 2",
	Advice: "Count blocks of every kind together, from 0. The SDKs append each block and then find it by index, " +
		"so deltas reach the wrong one.",
	Basis: grammar,
}

var blockNotOpen = &stream.Rule{
	ID:       "anthropic-block-not-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "An event names a block that is not open",
	Advice: "Send content_block_start first and content_block_stop last. The SDKs drop the event or throw, and " +
		"a tool call so made has no id or name.",
	Basis: grammar,
}

var blockNotStopped = &stream.Rule{
	ID:       "anthropic-block-not-stopped",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A block has no content_block_stop",
	Advice: "Stop every block before message_delta. Clients that act when a block stops never show its text or " +
		"run its tool.",
	Basis: grammar,
}

var blockOverlap = &stream.Rule{
	ID:       "anthropic-block-overlap",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Summary:  "A block starts while another is open",
	Advice: "Stop each block before the next starts. The final message is right, but @anthropic-ai/sdk reports " +
		"the last block at every stop.",
	Basis: "Anthropic's own streams never overlap; its Go SDK allows it",
}

var deltaMisfit = &stream.Rule{
	ID:       "anthropic-delta-misfit",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "A delta's type does not fit its block",
	Advice: "Start a new block when the kind of output changes, and use its own type of delta, such as " +
		"text_delta. The SDKs drop any other without a word.",
	Basis: grammar,
}

var inputMissing = &stream.Rule{
	ID:       "anthropic-input-missing",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A tool_use block starts without an input",
	Advice: `Start the block with "input": {}. Typed clients require the field, and a call with no arguments ` +
		"ends with none.",
	Basis: "Anthropic's type ToolUseBlock",
}

var inputInStart = &stream.Rule{
	ID:       "anthropic-input-in-start",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Summary:  "A call's input is only in content_block_start",
	Advice: `Start the block with "input": {}, and send the input in input_json_delta. A client that builds the ` +
		"input from the deltas alone runs the tool with none.",
	Basis: "Anthropic's own streams start a model's call with an empty input",
}

var signatureMissing = &stream.Rule{
	ID:       "anthropic-signature-missing",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A thinking block has no signature",
	Advice: "Make the gateway pass on signature_delta. With tools, Anthropic wants the block back with its " +
		"signature.",
	Basis: "Anthropic's type ThinkingBlock",
}

var usageMissing = &stream.Rule{
	ID:       "anthropic-usage-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "message_start or message_delta has no usage",
	Advice: "Send usage in both events. The SDKs copy the counts of the second into the first, and do not " +
		"expect either to be absent.",
	Basis: "Anthropic's types Message and RawMessageDeltaEvent",
}

var blockWithdrawn = &stream.Rule{
	ID:       "anthropic-block-withdrawn",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Summary:  "The server withdraws a block that it had begun",
	Advice: `A client must drop a block that stops with "incomplete": true, and must not run its tool. It is ` +
		"kept under extensions.incomplete_content.",
	Basis: "Anthropic's type BetaRawContentBlockStopEvent",
}
