package assemble

import "github.com/ssescope/ssescope/inspect/stream"

// Refused is the rule for an HTTP error in place of a stream.
var Refused = &stream.Rule{
	ID:       "response-error",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "The response is an error, not a stream",
	Advice: "Start from the server's own message. A status from 400 to 499 usually points at the request or the " +
		"key.",
	Basis: "RFC 9110, section 15",
}

// StreamError is the rule for an error inside a stream.
var StreamError = &stream.Rule{
	ID:       "stream-error",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: Libraries("throws").
		With(stream.AISDK, "emits an error part").
		With(stream.LoopFirstChoice, "throws without showing the cause"),
	Summary: "The server sent an error inside the stream",
	Advice: "Treat the answer as partial. The response had begun as a success, and its last event may still " +
		"follow, so a client must look for an error in every event.",
	Basis: "OpenAI's SDKs raise on a top-level error field",
}

// StreamCut is the rule for a stream that stops before its end.
var StreamCut = &stream.Rule{
	ID:       "stream-cut",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Breaks: stream.Breaks{
		stream.Python:    "takes it for a whole answer",
		stream.Node:      "throws",
		stream.Go:        "takes it for a whole answer",
		stream.AISDK:     "emits an error part",
		stream.LangChain: "takes it for a whole answer",
	},
	Summary: "The stream stops before its end",
	Advice: "Check that the server is up, and look for a read timeout in a proxy. The answer is partial, so a " +
		"client should treat a missing finish reason as a failure.",
	Basis: "Each dialect's grammar",
}

// Abandoned is the rule for a stream whose reader left.
var Abandoned = &stream.Rule{
	ID:       "stream-abandoned",
	Severity: stream.SeverityError,
	Blame:    stream.Caller,
	Summary:  "The reader left before the stream ended",
	Advice: "If that was not meant, look at the client's timeout. The answer is partial, through no fault of " +
		"the server.",
	Basis: "The recording says who closed the connection",
}

// TerminatorMissing is the rule for a finished stream without its last event.
var TerminatorMissing = &stream.Rule{
	ID:       "terminator-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Summary:  "The stream finishes, but its terminator never comes",
	Advice: "Send the last event, or a client cannot know that nothing was lost. Perplexity never sends one: " +
		"pass --provider perplexity if the stream does not show that it is theirs.",
	Basis: "Kimi and LLMEU define a reply without [DONE] as incomplete",
}

var terminatorRepeated = &stream.Rule{
	ID:       "terminator-repeated",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The terminator comes twice",
	Advice: "Send it once. A gateway usually forwards one and adds its own, and a client that reads to the end " +
		"of the body then finishes twice.",
	Basis: "LLMEU promises exactly one",
}

// DataAfterEnd is the rule for output after the terminator.
var DataAfterEnd = &stream.Rule{
	ID:       "data-after-end",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   Libraries("ignores it").With(stream.AISDK, ""),
	Summary:  "Output or usage follows the terminator",
	Advice:   "Send the terminator last. Clients have stopped reading by then.",
	Basis:    "OpenAI's SDKs stop at [DONE]",
}

// EventAfterEnd is the rule for an empty event after the terminator.
var EventAfterEnd = &stream.Rule{
	ID:       "event-after-end",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "An event with no output follows the terminator",
	Advice:   "Send the terminator last. Most clients never see this event, and strict ones reject it.",
	Basis:    "Each dialect's grammar",
}

// FinishMissing is the rule for a choice with no finish reason.
var FinishMissing = &stream.Rule{
	ID:       "finish-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasAllEvents,
	Breaks:   stream.Breaks{stream.Node: "throws", stream.AISDK: "emits an error part"},
	Summary:  "The stream ends with no finish reason",
	Advice: "Give each choice a finish reason. Without one a client cannot tell a complete answer from a " +
		"truncated one.",
	Basis: "openai-node requires one for every choice",
}

var finishRepeated = &stream.Rule{
	ID:       "finish-repeated",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.LangChain: "concatenates the reasons"},
	Summary:  "The finish reason comes twice",
	Advice: "Send it once. A client that acts on it runs its tools twice, so it should act when the stream " +
		"ends.",
	Basis: "OpenAI sends one for each choice; OpenRouter sends two",
}

// FinishConflict is the rule for a choice with two finish reasons.
var FinishConflict = &stream.Rule{
	ID:       "finish-conflict",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.LangChain: "concatenates the reasons"},
	Summary:  "A choice has two different finish reasons",
	Advice: `Send one finish reason. Most clients keep the last, as ssescope does, so a closing "stop" that a ` +
		"gateway adds hides the real one.",
	Basis: "Not seen in 2,050 healthy recorded streams",
}

// FinishUnknown is the rule for a finish reason that the dialect does not define.
var FinishUnknown = &stream.Rule{
	ID:       "finish-unknown",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The finish reason is not one that the dialect defines",
	Advice: "Map it to a reason that the dialect defines. Clients that read it into an enumeration throw on the " +
		"last chunk.",
	Basis: "The dialect's schema",
}

// OutputAfterFinish is the rule for output after the finish reason.
var OutputAfterFinish = &stream.Rule{
	ID:       "output-after-finish",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "Output follows the finish reason",
	Advice:   "Send the finish reason with or after the last delta. Clients that stop at it lose the rest.",
	Basis:    "Kimi and LLMEU document the finish chunk as a choice's last",
}

var usageFalls = &stream.Rule{
	ID:       "usage-falls",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A running count of output tokens goes down",
	Advice: "Check whether the answer starts again at this place, as after a gateway's retry. If not, the server " +
		"may be counting each chunk by itself: send totals, as each report replaces the one before.",
	Basis: "Not seen in 2,050 healthy recorded streams",
}

// Restarted is the rule for a second attempt at an answer in one response.
var Restarted = &stream.Rule{
	ID:       "stream-restarted",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   Libraries("joins both attempts"),
	Summary:  "The answer starts again in the middle of a stream",
	Advice: "Make the gateway retry only before it has sent any output; after that, it should end the stream " +
		"with an error. Clients join the two attempts, so the user sees the start of the answer twice.",
	Basis: "A stream has one opening, and every client library appends deltas",
}
