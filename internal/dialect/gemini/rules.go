package gemini

import "github.com/ssescope/ssescope/inspect/stream"

var partialArgs = &stream.Rule{
	ID:       "gemini-partial-args",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    stream.HasStart | stream.HasAllEvents,
	Summary:  "Streamed arguments do not make a complete call",
	Advice: "Open a call with its name, give each entry a JSON path, and end it with a part that has no " +
		"willContinue. Otherwise the tool would run on part of its input.",
	Basis: "Google's type FunctionCall",
}
