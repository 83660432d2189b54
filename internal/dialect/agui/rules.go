package agui

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{
	eventInvalid, versionNeeded, doneMarker, crlf,
	startMissing, afterRun, runIDDiffers,
	notOpen, alreadyOpen, leftOpen, subagentWrong, callUnknown,
}

const (
	schemaBasis = "The event schemas of @ag-ui/core"
	orderBasis  = "verifyEvents in @ag-ui/client"
	parserBasis = "parseSSEStream in @ag-ui/client"

	allEvents = stream.HasStart | stream.HasAllEvents
)

var eventInvalid = &stream.Rule{
	ID:       "agui-event-invalid",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Breaks:   throws(versions...),
	Summary:  "An AG-UI event lacks a field, or has a value that is not allowed",
	Advice: "Write fields in camel case, and leave out optional ones instead of sending null: with Pydantic, " +
		"by_alias=True and exclude_none=True. The client checks every event, and stops at the first that does not fit.",
	Basis: schemaBasis,
}

var versionNeeded = &stream.Rule{
	ID:       "agui-version",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Breaks:   throws(stream.AGUI0),
	Summary:  "An event is one that older AG-UI clients reject",
	Advice:   "Upgrade @ag-ui/client to version 1, or do not send this to older clients.",
	Basis:    "@ag-ui/client 0.0.42 rejects it, and 1.0.5 accepts it",
}

var doneMarker = &stream.Rule{
	ID:       "agui-done-marker",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   throws(versions...),
	Summary:  "An AG-UI stream has [DONE]",
	Advice: "Remove it: RUN_FINISHED ends a run. " +
		"The client parses every payload as JSON, so a good run fails at its end.",
	Basis: parserBasis,
}

var crlf = &stream.Rule{
	ID:       "agui-crlf",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    stream.HasFraming,
	Breaks:   throws(versions...),
	Summary:  "The lines of an AG-UI stream end in CR LF",
	Advice: `End lines with LF alone; in sse-starlette, pass sep="\n". ` +
		"SSE allows CR LF, but the client looks for two LFs between events and so finds none.",
	Basis: parserBasis,
}

var startMissing = &stream.Rule{
	ID:       "agui-start-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Breaks:   throws(versions...),
	Summary:  "A run does not begin with RUN_STARTED",
	Advice:   "Send RUN_STARTED before any other event. If the start was left out of this file, pass --input paste.",
	Basis:    orderBasis,
}

var afterRun = &stream.Rule{
	ID:       "agui-after-run",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   throws(versions...),
	Summary:  "An event follows the end of its run",
	Advice: "Send nothing after RUN_FINISHED or RUN_ERROR, unless RUN_STARTED begins another run. " +
		"A common cause is a finally block that sends RUN_FINISHED after an error.",
	Basis: orderBasis,
}

var runIDDiffers = &stream.Rule{
	ID:       "agui-run-id",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A run finishes under another id than it started with",
	Advice: "Send the runId of RUN_STARTED in RUN_FINISHED. " +
		"The client does not notice, but anything that stores runs by id sees one that never ends.",
	Basis: "Both events name the run",
}

var notOpen = &stream.Rule{
	ID:       "agui-not-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Breaks:   throws(versions...),
	Summary:  "An event continues or ends a message, call or step that is not open",
	Advice: "Send the start event first. " +
		"When text goes on after a tool call, send TEXT_MESSAGE_START again: the old message has ended.",
	Basis: orderBasis,
}

var alreadyOpen = &stream.Rule{
	ID:       "agui-already-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Breaks:   throws(versions...),
	Summary:  "A run, message, call or step starts while it is open",
	Advice:   "Send each start event once, and not with every delta. Things that overlap need ids of their own.",
	Basis:    orderBasis,
}

var leftOpen = &stream.Rule{
	ID:       "agui-left-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Breaks:   throws(versions...),
	Summary:  "A run finishes while a message, call or step is open",
	Advice:   "Send the end event of everything that was started, and then RUN_FINISHED.",
	Basis:    orderBasis,
}

var subagentWrong = &stream.Rule{
	ID:       "agui-subagent",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Breaks:   throws(stream.AGUI1),
	Summary:  "An event names the wrong subagent",
	Advice: "Give each use of a subagent a new subagentRunId, " +
		"and send the same one in every event of the messages and calls that it starts.",
	Basis: orderBasis,
}

var callUnknown = &stream.Rule{
	ID:       "agui-call-unknown",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A tool's result names a call that the run does not have",
	Advice: "Check the toolCallId, unless the call is from an earlier run; pass --request and that is allowed for. " +
		"The client keeps the result, and a model may refuse the next request for it.",
	Basis: "A tool message names its call by id",
}
