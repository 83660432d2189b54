package dashscope

import "github.com/ssescope/ssescope/inspect/stream"

const guide = "Model Studio's guide to streaming"

var cumulative = &stream.Rule{
	ID:       "dashscope-cumulative",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Summary:  "Each event seems to hold all the text so far",
	Advice: "Set incremental_output if the client appends. This is DashScope's default, and no field says so: " +
		"it is inferred from each text extending the one before. Pass --request to settle it.",
	Basis: guide,
}

var modeWrong = &stream.Rule{
	ID:       "dashscope-mode",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasRequest,
	Summary:  "The text comes in pieces, though the request turned incremental_output off",
	Advice: "Set incremental_output and append, since some models can only stream in pieces. A client that " +
		"keeps only the last event shows only the last piece.",
	Basis: guide,
}

var eventNumber = &stream.Rule{
	ID:       "dashscope-event-number",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    stream.HasFraming | stream.HasAllEvents,
	Summary:  "The ids of the events do not count up by one",
	Advice:   "Look for a proxy or a logger that lost, repeated or moved an event. Its text went with it.",
	Basis:    "DashScope numbers its events from 1 in their id: lines, in every recorded stream",
}
