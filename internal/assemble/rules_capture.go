package assemble

import "github.com/ssescope/ssescope/inspect/stream"

// Unread is the rule for a line that looks like part of a stream and cannot be read.
var Unread = &stream.Rule{
	ID:       "capture-line-unread",
	Severity: stream.SeverityError,
	Blame:    stream.Capture,
	Summary:  "A line looks like part of a stream, but cannot be read",
	Advice: "Capture the stream again, or raise the line limit of the logger. It has probably cut this line, so " +
		"a chunk may be missing from the result. Outside a stream this is a warning.",
	Basis: "The line holds field names that chunks have, or begins or ends as the chunks beside it do",
}

// Lossy is the rule for a form of capture that does not keep every byte.
var Lossy = &stream.Rule{
	ID:       "capture-lossy",
	Severity: stream.SeverityWarning,
	Blame:    stream.Capture,
	Summary:  "The form of capture does not keep every byte",
	Advice: "Capture the stream with --save, curl -iN or curl --trace. Text outside ASCII cannot be rebuilt " +
		"from this form.",
	Basis: "curl --trace-ascii writes a dot for each byte outside printable ASCII",
}

var startsLate = &stream.Rule{
	ID:       "capture-starts-late",
	Severity: stream.SeverityWarning,
	Blame:    stream.Capture,
	Summary:  "A paste or log begins after the stream did",
	Advice: "Include the start of the stream, or capture it with --save or curl -N. If nothing was left out, " +
		"the server sent no opening, and such a capture would show that.",
	Basis: "The dialect's opening event is absent",
}

// EndsEarly is the rule for an input that stops before its stream does.
var EndsEarly = &stream.Rule{
	ID:       "capture-ends-early",
	Severity: stream.SeverityError,
	Blame:    stream.Capture,
	Summary:  "A paste or log stops before the stream does",
	Advice: "Include the end of the stream, or capture it with --save. The answer is partial, and this input " +
		"cannot show whether the server cut it.",
	Basis: "The dialect's last event is absent",
}

var ambiguous = &stream.Rule{
	ID:       "capture-ambiguous",
	Severity: stream.SeverityError,
	Blame:    stream.Capture,
	Summary:  "Concurrent streams cannot be told apart",
	Advice: "Log a request_id on each line. Without one, any message built from these events would be a " +
		"mixture. --events still shows them all.",
	Basis: "Anthropic and Responses deltas do not name their stream",
}

// Omitted is the rule for a capture that says that it lacks a part of the exchange.
var Omitted = &stream.Rule{
	ID:       "capture-omitted",
	Severity: stream.SeverityWarning,
	Blame:    stream.Capture,
	Summary:  "The recorder left out part of the exchange",
	Advice:   "Remove the cause that the message names, and record again. The rules that need that part did not run.",
	Basis:    "The capture says so in its field omitted",
}
