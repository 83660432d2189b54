package responses

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{createdMissing, memberMissing, sequenceBroken, itemIndex, notAdded, afterDone, itemNotDone, doneMismatch, outputMismatch,
	itemID, incomplete, resumed}

const (
	specification = "The Open Responses specification"
	whole         = stream.HasStart | stream.HasAllEvents
)

var createdMissing = &stream.Rule{
	ID: "responses-created-missing", Severity: stream.SeverityError, Blame: stream.ServerOrCapture, Needs: whole,
	Summary: "The stream has no response.created",
	Advice:  "OpenAI's SDKs throw on any other first event. If the start of the stream was left out, pass --input paste.",
	Basis:   specification,
}

var memberMissing = &stream.Rule{
	ID: "responses-member-missing", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasWireJSON,
	Summary: "Members or events that the schema requires are missing",
	Advice:  "The SDKs find their place by output_index and content_index, and openai-node throws if response.created has no output. Send them all. If only sequence_number is missing, as in some of OpenAI's own streams, this is a note.",
	Basis:   "OpenAI's schema, ResponseStreamEvent",
}

var sequenceBroken = &stream.Rule{
	ID: "responses-sequence", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasAllEvents,
	Summary: "sequence_number does not count up by one",
	Advice:  "A gap means that an event was lost. Clients that order or resume by it mishandle a repeat.",
	Basis:   "OpenAI's recorded streams",
}

var itemIndex = &stream.Rule{
	ID: "responses-item-index", Severity: stream.SeverityError, Blame: stream.Server, Needs: whole,
	Summary: "Output indexes do not run 0, 1, 2",
	Advice:  "The SDKs append each item and then find it by output_index, so deltas reach the wrong one.",
	Basis:   "OpenAI's SDKs keep the output in an array",
}

var notAdded = &stream.Rule{
	ID: "responses-not-added", Severity: stream.SeverityError, Blame: stream.Server, Needs: whole,
	Summary: "An event names an item or part that was never added",
	Advice:  "The SDKs have nowhere to put it, and throw. Send output_item.added, and content_part.added for text, before any delta.",
	Basis:   specification,
}

var afterDone = &stream.Rule{
	ID: "responses-after-done", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "An event changes an item that is done",
	Advice:  "Clients have acted on the item by then. Send output_item.done last.",
	Basis:   specification,
}

var itemNotDone = &stream.Rule{
	ID: "responses-item-not-done", Severity: stream.SeverityError, Blame: stream.Server, Needs: whole,
	Summary: "An item of a completed response is never done",
	Advice:  "Agents run a tool, and store a message, on output_item.done. Send it for every item.",
	Basis:   specification,
}

var doneMismatch = &stream.Rule{
	ID: "responses-done-mismatch", Severity: stream.SeverityError, Blame: stream.Server, Needs: whole,
	Summary: "A .done event differs from its deltas",
	Advice:  "A client shows one text and stores another. The deltas are what is shown here; --format message gives the item as it was done.",
	Basis:   "OpenAI's schema: the .done event repeats the joined deltas",
}

var outputMismatch = &stream.Rule{
	ID: "responses-output-mismatch", Severity: stream.SeverityError, Blame: stream.Server, Needs: whole,
	Summary: "The final response differs from what was streamed",
	Advice:  "The SDKs return the final object, so the user gets something else than was shown. Put every item in its output.",
	Basis:   specification,
}

var itemID = &stream.Rule{
	ID: "responses-item-id", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasAllEvents,
	Summary: "An item's id changes, or two items have the same id",
	Advice: "Give each item its own id, and use it in all of the item's events. " +
		"Clients that find an item by its id, and not by output_index, throw or mix two items.",
	Basis: "OpenAI's schema: item_id is the id of the item that the event belongs to",
}

var incomplete = &stream.Rule{
	ID: "responses-incomplete", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The response is incomplete, and not for the token limit or a filter",
	Advice:  "Treat the answer as partial, and look up the reason in the provider's docs.",
	Basis:   "The response's incomplete_details",
}

var resumed = &stream.Rule{
	ID: "responses-resumed", Severity: stream.SeverityNote, Blame: stream.Caller,
	Summary: "The stream goes on from an earlier one",
	Advice: "That is what starting_after asks for. The message is read from the final response, which holds all of it. " +
		"If no such request was made, the first events were lost.",
	Basis: "OpenAI's schema for retrieving a response as a stream",
}
