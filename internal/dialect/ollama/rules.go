package ollama

import "github.com/ssescope/ssescope/inspect/stream"

var argumentsString = &stream.Rule{
	ID:       "ollama-arguments-string",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "A call's arguments are a string, not an object",
	Advice: "Parse the arguments in the gateway that translates from OpenAI's dialect. Ollama's clients decode " +
		"them into a map, and fail.",
	Basis: "Ollama's type ToolCallFunction",
}
