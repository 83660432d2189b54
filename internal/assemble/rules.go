package assemble

import (
	"github.com/ssescope/ssescope/inspect/stream"
)

// Rules lists the rules that are checked while a stream of any dialect is built.
func Rules() []*stream.Rule {
	return []*stream.Rule{
		comment, noSpace, InvalidUTF8, NotObject, MemberType, eventName, EventUnknown, IDChanged, modelChanged,
		DialectUnknown, TypeMissing, keyEchoed, Restarted, IdentityLate, StartRepeated, Unread, Lossy,
		startsLate, EndsEarly, ambiguous, Refused, StreamError, StreamCut, Abandoned, TerminatorMissing,
		terminatorRepeated, DataAfterEnd, EventAfterEnd, FinishMissing, finishRepeated, FinishConflict,
		FinishUnknown, OutputAfterFinish, usageFalls, TextCumulative, TextResent, SurrogateLone, surrogateSplit,
		ArgumentsInvalid, ArgumentsCut, argumentsEmpty, argumentsObject, argumentsEncodedTwice,
		ArgumentsCumulative, ArgumentsResent, ArgumentsPlaceholder, EmptyDeltas, Omitted,
		MemberMissing, fieldNotInteger, fieldStrayed, EventDuplicated, textInterrupted,
	}
}

// Libraries says that every client library goes wrong in the same way.
func Libraries(how string) stream.Breaks {
	return Each(how, stream.Python, stream.Node, stream.Go, stream.AISDK, stream.LangChain)
}

var comment = &stream.Rule{
	ID:       "sse-comment",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Needs:    stream.HasFraming,
	Breaks:   stream.Breaks{stream.LoopEveryLine: "throws"},
	Summary:  "The stream holds comment lines",
	Advice:   "Make the client skip lines that begin with a colon. They are legal keep-alives.",
	Basis:    "HTML Standard 9.2.6; OpenRouter and DeepSeek send them",
}

var noSpace = &stream.Rule{
	ID:       "sse-no-space",
	Severity: stream.SeverityNote,
	Blame:    stream.Caller,
	Needs:    stream.HasFraming,
	Breaks:   stream.Breaks{stream.LoopEveryLine: "skips every event"},
	Summary:  `No space follows "data:"`,
	Advice:   `Make the client match "data:" and then drop one space if it is there. The space is optional.`,
	Basis:    "HTML Standard 9.2.6",
}

// InvalidUTF8 is the rule for a payload with bytes that are not UTF-8.
var InvalidUTF8 = &stream.Rule{
	ID:       "utf8-invalid",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Breaks:   stream.Breaks{stream.Python: "throws"},
	Summary:  "A payload is not valid UTF-8",
	Advice: "If the file was saved in another charset, convert it to UTF-8 with iconv; ssescope guesses none. " +
		"Otherwise make the server hold back a token that ends inside a character.",
	Basis: "HTML Standard 9.2.5: an event stream is always UTF-8",
}

// NotObject is the rule for a payload that is not a JSON object.
var NotObject = &stream.Rule{
	ID:       "payload-not-object",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks: stream.Breaks{
		stream.Python:    "throws",
		stream.Node:      "throws",
		stream.Go:        "stops with an error",
		stream.AISDK:     "emits an error part",
		stream.LangChain: "throws",
	},
	Summary: "A payload is empty, or is JSON but not an object",
	Advice: "Send one JSON object in each event, encoded once, and a comment as a keep-alive. Clients look for " +
		"fields in every payload.",
	Basis: "Every dialect puts one JSON object in an event",
}

// MemberType is the rule for a field of the wrong JSON type.
var MemberType = &stream.Rule{
	ID:       "member-type",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "A field has the wrong JSON type, or a value that it cannot have",
	Advice: "Send the type that the schema gives. Typed clients reject the event, and untyped ones build " +
		"something else from it.",
	Basis: "The dialect's schema",
}

var eventName = &stream.Rule{
	ID:       "sse-event-name",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasFraming,
	Summary:  `The "event:" line is missing, or differs from the payload's type`,
	Advice: `Send an "event:" line with the same value as "type". Clients that act on the name skip or misread ` +
		"the event.",
	Basis: "anthropic-sdk-python acts on the name; Open Responses requires that the two agree",
}

// EventUnknown is the rule for an event that the dialect does not define.
var EventUnknown = &stream.Rule{
	ID:       "event-unknown",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Summary:  "An event is of a type that the dialect does not define",
	Advice: "Make the client skip events that it does not know. This one is kept under " +
		"extensions.unknown_events, and --events shows it.",
	Basis: "Providers add event types without notice",
}

// IDChanged is the rule for a stream with more than one id.
var IDChanged = &stream.Rule{
	ID:       "id-changed",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.Go: "refuses the chunks with another id"},
	Summary:  "The id changes within a stream",
	Advice: "Use one id for the entire reply; the first is shown here. If these are two streams that a capture " +
		"ran together, split the file at this line.",
	Basis: "OpenAI's schema: each chunk has the same id",
}

var modelChanged = &stream.Rule{
	ID:       "model-changed",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The model changes within a stream",
	Advice: "Check whether a gateway fell back to another model half-way, and joined two answers. The last name " +
		"is shown here.",
	Basis: "Not seen in 2,050 healthy recorded streams",
}

// DialectUnknown is the rule for a stream whose payloads mean nothing to ssescope.
var DialectUnknown = &stream.Rule{
	ID:       "dialect-unknown",
	Severity: stream.SeverityWarning,
	Blame:    stream.Capture,
	Summary:  "The stream is of no known dialect",
	Advice: "Pass --text-path to name where its text is, or --dialect sse to check only the framing and end " +
		"this warning. Without a dialect ssescope cannot tell whether the answer is complete, or whether the " +
		"server failed.",
	Basis: "No payload has the shape of a dialect's events",
}

// TypeMissing is the rule for a payload that only its "event:" line names.
var TypeMissing = &stream.Rule{
	ID:       "event-type-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  `A payload has no type, and only its "event:" line says what it is`,
	Advice:   `Send "type" in every payload. Clients act on that field, so they skip or reject the event.`,
	Basis:    "The dialect's schema",
}

var keyEchoed = &stream.Rule{
	ID:       "key-echoed",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The response repeats a credential of the request",
	Advice: "Change the key if the response was logged or shown to anyone. ssescope hides it wherever it " +
		"stands, so the answer shown here differs from the one sent in that place.",
	Basis: "The request's own credentials",
}
