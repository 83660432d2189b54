package cohere

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{startMissing, blockNotOpen}

const (
	chatEvents = "The type V2ChatStreamResponse of Cohere's SDK, and recorded streams"
	allEvents  = stream.HasStart | stream.HasAllEvents
)

var startMissing = &stream.Rule{
	ID:       "cohere-start-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Summary:  "The stream has no message-start",
	Advice: "It is the only event with the reply's id and role; version 1 calls it stream-start. " +
		"If the start of the stream was left out, pass --input paste.",
	Basis: chatEvents,
}

var blockNotOpen = &stream.Rule{
	ID:       "cohere-block-not-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A delta names content or a call that is not open",
	Advice: "Only the start says whether content is thinking, and only it has a call's id and name. " +
		"Send content-start or tool-call-start first, and the end last.",
	Basis: chatEvents,
}

var textDiffers = &stream.Rule{
	ID:       "cohere-text-differs",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Summary:  "The last event has another text than the one that was streamed",
	Advice:   "Look for a lost or altered event. The user saw one answer, and the chat history will hold another.",
	Basis:    "The type ChatStreamEndEvent of Cohere's SDK, which repeats the entire reply",
}
