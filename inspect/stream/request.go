package stream

import "github.com/ssescope/ssescope/internal/payload"

// A Request is what a client asked for, the same in every dialect. What it does not set is zero.
type Request struct {
	Dialect  Dialect
	Model    string
	Messages []Message // a system prompt is a message too, wherever the dialect puts it
	Tools    []Tool

	// OpenTools says that the model may call tools that the request does not list.
	OpenTools  bool
	ToolChoice ToolChoice
	// AllowedTools names the only tools that may be called.
	AllowedTools []string
	// OneCall says that parallel calls are turned off.
	OneCall bool

	Stream     bool
	WantsUsage bool
	Choices    int
	TokenLimit int
	Stop       []string
	WantsJSON  bool
	Schema     payload.JSON // that the answer must fit

	// Settings holds the members of the body other than its messages and tools, as they were sent.
	// When a request is written, they are added to the body last.
	Settings payload.Members
}

// A Message is one entry of a request's history.
type Message struct {
	Role  string // "system", "user", "assistant" or "tool", whatever the dialect calls it
	Parts []Part
	Path  string       // where the request holds it, such as messages[3]
	Raw   payload.JSON // as it was sent. If it is set, the message is written as it is
}

// A Tool is one that a request declares.
type Tool struct {
	Name, Description string
	Schema            payload.JSON // of its arguments, if it has one
}

// ToolChoice says whether a request leaves it to the model to call a tool.
type ToolChoice string

// The tool choices. A request that does not say has none.
const (
	ToolsAuto     ToolChoice = "auto"
	ToolsNone     ToolChoice = "none"
	ToolsRequired ToolChoice = "required"
)
