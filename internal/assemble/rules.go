package assemble

import (
	"github.com/ssescope/ssescope/inspect/stream"
)

// Rules lists the rules that are checked while a stream of any dialect is built.
func Rules() []*stream.Rule {
	return []*stream.Rule{comment, noSpace, InvalidUTF8, NotObject, MemberType, eventName, EventUnknown, IDChanged, modelChanged,
		DialectUnknown, TypeMissing, keyEchoed, Restarted, IdentityLate, StartRepeated,
		Unread, Lossy, startsLate, EndsEarly, ambiguous,
		Refused, StreamError, StreamCut, Abandoned, TerminatorMissing, terminatorRepeated, DataAfterEnd, EventAfterEnd,
		FinishMissing, finishRepeated, FinishConflict, FinishUnknown, OutputAfterFinish, usageFalls,
		textCumulative, textResent, SurrogateLone, surrogateSplit,
		ArgumentsInvalid, ArgumentsCut, argumentsEmpty, argumentsObject, argumentsEncodedTwice, argumentsCumulative,
		argumentsResent, argumentsPlaceholder}
}

// Libraries says that every client library goes wrong in the same way.
func Libraries(how string) stream.Breaks {
	return stream.Breaks{stream.Python: how, stream.Node: how, stream.Go: how, stream.AISDK: how, stream.LangChain: how}
}

var comment = &stream.Rule{
	ID: "sse-comment", Severity: stream.SeverityNote, Blame: stream.Caller, Needs: stream.HasFraming,
	Breaks:  stream.Breaks{stream.LoopEveryLine: "throws"},
	Summary: "The stream holds comment lines",
	Advice:  "They are legal keep-alives. A client must skip lines that begin with a colon.",
	Basis:   "HTML Standard 9.2.6; OpenRouter and DeepSeek send them",
}

var noSpace = &stream.Rule{
	ID: "sse-no-space", Severity: stream.SeverityNote, Blame: stream.Caller, Needs: stream.HasFraming,
	Breaks:  stream.Breaks{stream.LoopEveryLine: "skips every event"},
	Summary: `No space follows "data:"`,
	Advice:  `The space is optional. A client must match "data:" and then drop one space if it is there.`,
	Basis:   "HTML Standard 9.2.6",
}

var InvalidUTF8 = &stream.Rule{
	ID: "utf8-invalid", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Breaks:  stream.Breaks{stream.Python: "throws"},
	Summary: "A payload is not valid UTF-8",
	Advice:  "The bytes are shown as U+FFFD. A server must hold back a token that ends inside a character. If the file was saved in another encoding, save it as UTF-8.",
	Basis:   "HTML Standard 9.2.5: an event stream is always UTF-8",
}

var NotObject = &stream.Rule{
	ID: "payload-not-object", Severity: stream.SeverityError, Blame: stream.Server,
	Breaks: stream.Breaks{stream.Python: "throws", stream.Node: "throws", stream.Go: "stops with an error",
		stream.AISDK: "emits an error part", stream.LangChain: "throws"},
	Summary: "A payload is empty, or is JSON but not an object",
	Advice:  "Clients look for members in it. Use a comment as a keep-alive, and encode each chunk once.",
	Basis:   "Every dialect puts one JSON object in an event",
}

var MemberType = &stream.Rule{
	ID: "member-type", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "A member has the wrong JSON type",
	Advice:  "Typed clients reject the event, and untyped ones build something else from it. Send the type that the schema gives.",
	Basis:   "The dialect's schema",
}

var eventName = &stream.Rule{
	ID: "sse-event-name", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasFraming,
	Summary: `The "event:" line is missing, or differs from the payload's type`,
	Advice:  `Clients that act on the name skip or misread the event. Send "event:" with the same value as "type".`,
	Basis:   "anthropic-sdk-python acts on the name; Open Responses requires that the two agree",
}

var EventUnknown = &stream.Rule{
	ID: "event-unknown", Severity: stream.SeverityNote, Blame: stream.Server,
	Summary: "An event is of a type that the dialect does not define",
	Advice:  "Clients must tolerate it. It is kept under extensions.unknown_events, and --events shows it.",
	Basis:   "Providers add event types without notice",
}

// IDChanged is the rule for a stream with more than one id.
var IDChanged = &stream.Rule{
	ID: "id-changed", Severity: stream.SeverityWarning, Blame: stream.Server,
	Breaks:  stream.Breaks{stream.Go: "refuses the chunks with another id"},
	Summary: "The id changes within a stream",
	Advice:  "Use one id for the whole reply. The first is shown. If these are two streams that a capture ran together, split the file here.",
	Basis:   "OpenAI's schema: each chunk has the same id",
}

var modelChanged = &stream.Rule{
	ID: "model-changed", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The model changes within a stream",
	Advice:  "A gateway may have fallen back to another model half-way, and joined two answers. The last name is shown.",
	Basis:   "Not seen in 2,050 healthy recorded streams",
}

// Unread is the rule for a line that looks like part of a stream and cannot be read.
var Unread = &stream.Rule{
	ID: "capture-line-unread", Severity: stream.SeverityError, Blame: stream.Capture,
	Summary: "A line looks like part of a stream, but cannot be read",
	Advice:  "A chunk may be missing from the result. The logger or the copy has probably cut the line. Outside a stream this is a warning.",
	Basis:   "The line holds member names that chunks have",
}

// Lossy is the rule for a form of capture that does not keep every byte.
var Lossy = &stream.Rule{
	ID: "capture-lossy", Severity: stream.SeverityWarning, Blame: stream.Capture,
	Summary: "The form of capture does not keep every byte",
	Advice:  "Text outside ASCII cannot be rebuilt. Use curl --trace, curl -iN or --save.",
	Basis:   "curl --trace-ascii writes a dot for each byte outside printable ASCII",
}

var startsLate = &stream.Rule{
	ID: "capture-starts-late", Severity: stream.SeverityWarning, Blame: stream.Capture,
	Summary: "A paste or log begins after the stream did",
	Advice:  "The start of the answer may be missing. If nothing was left out, the server sent no opening; a capture made with --save or curl -N would show that.",
	Basis:   "The dialect's opening event is absent",
}

var EndsEarly = &stream.Rule{
	ID: "capture-ends-early", Severity: stream.SeverityError, Blame: stream.Capture,
	Summary: "A paste or log stops before the stream does",
	Advice:  "The answer is partial, and this capture cannot show whether the server cut it. Capture the stream with --save to find out.",
	Basis:   "The dialect's last event is absent",
}

var ambiguous = &stream.Rule{
	ID: "capture-ambiguous", Severity: stream.SeverityError, Blame: stream.Capture,
	Summary: "Concurrent streams cannot be told apart",
	Advice:  "Any message built from them would be a mixture. Log a request_id on each line. --events still shows everything.",
	Basis:   "Anthropic and Responses deltas do not name their stream",
}

// DialectUnknown is the rule for a stream whose payloads mean nothing to ssescope.
var DialectUnknown = &stream.Rule{
	ID: "dialect-unknown", Severity: stream.SeverityWarning, Blame: stream.Capture,
	Summary: "The stream is of no known dialect",
	Advice: "Pass --text-path to name where its text is, or --dialect sse to check only the framing and end this warning. " +
		"Without a dialect ssescope cannot tell whether the answer is whole, or whether the server failed.",
	Basis: "No payload has the shape of a dialect's events",
}

// TypeMissing is the rule for a payload that only its "event:" line names.
var TypeMissing = &stream.Rule{
	ID: "event-type-missing", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: `A payload has no type, and only its "event:" line says what it is`,
	Advice:  `Send "type" in every payload. Clients act on that member, so they skip or reject the event.`,
	Basis:   "The dialect's schema",
}

var keyEchoed = &stream.Rule{
	ID: "key-echoed", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The response repeats a credential of the request",
	Advice: "Change the key if the response was logged or shown to anyone. " +
		"ssescope hides it wherever it stands, so the answer shown here differs from the one sent in that place.",
	Basis: "The request's own credentials",
}
