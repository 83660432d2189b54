package responses

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var rules = []*stream.Rule{
	createdMissing, createdLate, fieldMissing, sequenceBroken, itemIndex, notAdded, afterDone, itemNotDone,
	doneMismatch, outputMismatch, itemID, incomplete, resumed,
}

const (
	specification = "The Open Responses specification"
	allEvents     = stream.HasStart | stream.HasAllEvents
)

var createdMissing = &stream.Rule{
	ID:       "responses-created-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Summary:  "The stream has no response.created",
	Advice: "Send response.created first, as OpenAI's SDKs throw on any other first event. If the start of the " +
		"stream was left out, pass --input paste.",
	Basis: specification,
}

var fieldMissing = &stream.Rule{
	ID:       "responses-member-missing",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Summary:  "Fields or events that the schema requires are missing",
	Advice: "Send all that the message names. The SDKs find their place by output_index and content_index, and " +
		"throw without them. If only sequence_number is missing, as in some of OpenAI's own streams, this " +
		"is a note.",
	Basis: "OpenAI's schema, ResponseStreamEvent",
}

var sequenceBroken = &stream.Rule{
	ID:       "responses-sequence",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Summary:  "sequence_number does not count up by one",
	Advice: "Number the events in order. A gap means that one was lost, and clients that order or resume by the " +
		"number mishandle a repeat.",
	Basis: "OpenAI's recorded streams",

	ExplainedBy: []*stream.Rule{assemble.EventDuplicated},
}

var itemIndex = &stream.Rule{
	ID:       "responses-item-index",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "The indexes of items or parts do not hold together",
	Advice: "Number the items from 0, and keep an item's indexes in all its events. The SDKs append each item " +
		"or part and then find it by index, so deltas reach the wrong one.",
	Basis: "OpenAI's SDKs keep the output in an array",
}

var notAdded = &stream.Rule{
	ID:       "responses-not-added",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Breaks:   both("throws"),
	Summary:  "An event names an item or part that was never added",
	Advice: "Send output_item.added, and content_part.added for text, before any delta. The SDKs have nowhere " +
		"to put the delta, and throw.",
	Basis: specification,
}

var afterDone = &stream.Rule{
	ID:       "responses-after-done",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "An event changes an item or a part that is done",
	Advice:   "Send each .done event after the last delta. Clients have acted on the item or part by then.",
	Basis:    specification,
}

var itemNotDone = &stream.Rule{
	ID:       "responses-item-not-done",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "An item of a completed response, or a part of an item, is never done",
	Advice: "Send output_item.done for every item: that is when agents run a tool or store a message. " +
		"For a part of the content or the summary, this is a note.",
	Basis: specification,
}

var doneMismatch = &stream.Rule{
	ID:       "responses-done-mismatch",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Breaks:   both("shows one text and returns another"),
	Summary:  "A .done event differs from its deltas",
	Advice: "Make the .done event repeat the joined deltas, or a client shows one text and stores another. The " +
		"deltas are what is shown here; --format message gives the item as it was done.",
	Basis: "OpenAI's schema: the .done event repeats the joined deltas",
}

var outputMismatch = &stream.Rule{
	ID:       "responses-output-mismatch",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Breaks:   both("returns the final output, not what was streamed"),
	Summary:  "The final response differs from what was streamed",
	Advice: "Put every item in the final output. The SDKs return that object, so the user gets something other " +
		"than what was shown.",
	Basis: specification,
}

var itemID = &stream.Rule{
	ID:       "responses-item-id",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Summary:  "An item's id changes, or two items have the same id",
	Advice: "Give each item its own id, and use it in all of the item's events. Clients that find an item by " +
		"its id, and not by output_index, throw or mix two items.",
	Basis: "OpenAI's schema: item_id is the id of the item that the event belongs to",
}

var incomplete = &stream.Rule{
	ID:       "responses-incomplete",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The response is incomplete, and not for the token limit or a filter",
	Advice:   "Treat the answer as partial, and look up the reason in the provider's docs.",
	Basis:    "The response's incomplete_details",
}

var resumed = &stream.Rule{
	ID:       "responses-resumed",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Summary:  "The stream goes on from an earlier one",
	Advice: "That is what starting_after asks for. The message is read from the final response, which holds all " +
		"of it. If no such request was made, the first events were lost.",
	Basis: "OpenAI's schema for retrieving a response as a stream",
}

var createdLate = &stream.Rule{
	ID:       "responses-created-late",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasFraming,
	Breaks:   stream.Breaks{stream.Python: "throws", stream.Node: "throws"},
	Summary:  "Another event comes before response.created",
	Advice:   "Send a vendor's own events after it. OpenAI's SDKs throw on any other first event.",
	Basis:    specification,
}
