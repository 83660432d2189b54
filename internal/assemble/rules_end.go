package assemble

import "github.com/ssescope/ssescope/inspect/stream"

var Refused = &stream.Rule{
	ID: "response-error", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "The response is an error, not a stream",
	Advice:  "The message is the server's own. A status from 400 to 499 usually points at the request or the key.",
	Basis:   "RFC 9110, section 15",
}

var StreamError = &stream.Rule{
	ID: "stream-error", Severity: stream.SeverityError, Blame: stream.Server,
	Breaks:  Libraries("throws").With(stream.AISDK, "emits an error part").With(stream.LoopFirstChoice, "throws without showing the cause"),
	Summary: "The server sent an error inside the stream",
	Advice:  "The status was 200 and [DONE] may still follow, so a client must look for an error in every event. What came before it is partial.",
	Basis:   "OpenAI's SDKs raise on a top-level error member",
}

var StreamCut = &stream.Rule{
	ID: "stream-cut", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Breaks: stream.Breaks{stream.Python: "takes it for a whole answer", stream.Node: "throws", stream.Go: "takes it for a whole answer",
		stream.AISDK: "emits an error part", stream.LangChain: "takes it for a whole answer"},
	Summary: "The stream stops before its end",
	Advice:  "The answer is partial. Look for a read timeout in a proxy, or a crash in the server. A client should treat a missing finish reason as a failure.",
	Basis:   "Each dialect's grammar",
}

var Abandoned = &stream.Rule{
	ID: "stream-abandoned", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "The reader left before the stream ended",
	Advice:  "The answer is partial, through no fault of the server. If that was not meant, look at the client's timeout.",
	Basis:   "The recording says who closed the connection",
}

var TerminatorMissing = &stream.Rule{
	ID: "terminator-missing", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Summary: "The stream finishes, but its terminator never comes",
	Advice:  "Without it a client cannot know that usage or further choices were not lost. Perplexity never sends one; --provider perplexity says so where the stream does not show it.",
	Basis:   "Kimi and LLMEU define a reply without [DONE] as incomplete",
}

var terminatorRepeated = &stream.Rule{
	ID: "terminator-repeated", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The terminator comes twice",
	Advice:  "A client that reads to the end of the body finishes twice. A gateway usually forwards one and adds its own.",
	Basis:   "LLMEU promises exactly one",
}

var DataAfterEnd = &stream.Rule{
	ID: "data-after-end", Severity: stream.SeverityError, Blame: stream.Server,
	Breaks:  Libraries("ignores it").With(stream.AISDK, ""),
	Summary: "Output or usage follows the terminator",
	Advice:  "Clients have stopped reading by then. Send the terminator last.",
	Basis:   "OpenAI's SDKs stop at [DONE]",
}

var EventAfterEnd = &stream.Rule{
	ID: "event-after-end", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "An event with no output follows the terminator",
	Advice:  "Most clients never see it, and strict ones reject it. Send the terminator last.",
	Basis:   "Each dialect's grammar",
}

var FinishMissing = &stream.Rule{
	ID: "finish-missing", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasAllEvents,
	Breaks:  stream.Breaks{stream.Node: "throws", stream.AISDK: "emits an error part"},
	Summary: "The stream ends with no finish reason",
	Advice:  "A client cannot tell a whole answer from one that the token limit cut. Give each choice a finish reason.",
	Basis:   "openai-node requires one for every choice",
}

var finishRepeated = &stream.Rule{
	ID: "finish-repeated", Severity: stream.SeverityWarning, Blame: stream.Server,
	Breaks:  stream.Breaks{stream.LangChain: "concatenates the reasons"},
	Summary: "The finish reason comes twice",
	Advice:  "A client that acts on it runs its tools twice. Send it once; a client should act when the stream ends.",
	Basis:   "OpenAI sends one for each choice; OpenRouter sends two",
}

var FinishConflict = &stream.Rule{
	ID: "finish-conflict", Severity: stream.SeverityError, Blame: stream.Server,
	Breaks:  stream.Breaks{stream.LangChain: "concatenates the reasons"},
	Summary: "A choice has two different finish reasons",
	Advice:  `Most clients keep the last, as ssescope does, so a closing "stop" that a gateway adds hides the real reason. Send one.`,
	Basis:   "Not seen in 2,050 healthy recorded streams",
}

var FinishUnknown = &stream.Rule{
	ID: "finish-unknown", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The finish reason is not one that the dialect defines",
	Advice:  "Clients that decode it into an enumeration throw on the last chunk. Map it to a defined reason.",
	Basis:   "The dialect's schema",
}

var OutputAfterFinish = &stream.Rule{
	ID: "output-after-finish", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "Output follows the finish reason",
	Advice:  "Clients that stop at the finish reason lose the rest. Send it with or after the last delta.",
	Basis:   "Kimi and LLMEU document the finish chunk as a choice's last",
}

var usageFalls = &stream.Rule{
	ID: "usage-falls", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "A running count of output tokens goes down",
	Advice:  "Each report replaces the one before, so the last is too small. Send totals, not the tokens of each chunk.",
	Basis:   "Not seen in 2,050 healthy recorded streams",
}

// Restarted is the rule for a second attempt at an answer in one response.
var Restarted = &stream.Rule{
	ID: "stream-restarted", Severity: stream.SeverityError, Blame: stream.Server,
	Breaks:  stream.Breaks{},
	Summary: "The answer starts again in the middle of a stream",
	Advice: "Make the gateway retry only before it has sent any output; after that, it should end the stream " +
		"with an error. Clients join the two attempts, so the user sees the start of the answer twice.",
	Basis: "A stream has one opening, and every client library appends deltas",
}
