package stream

// A Request is what a client asked for, the same in every dialect. What it does not set is zero.
type Request struct {
	Dialect  Dialect
	Model    string
	Messages []Message // a system prompt is a message too, wherever the dialect puts it

	// PreviousID is the id of a reply that the server has stored, and that Messages follow.
	PreviousID string
	// ThreadID is the id of a conversation that the server stores, and that Messages are added to.
	ThreadID string
	// StoredHistory says that the server puts messages of its own keeping before Messages.
	StoredHistory bool
	// NoStore says that the server is told to keep nothing, so it cannot look up a part by its id.
	NoStore bool
	// Resumes says that the request asks for the rest of a stream that began earlier.
	Resumes bool
	// WarmsUp says that the request only prepares the server for the next, and asks for no output.
	WarmsUp bool

	Tools []Tool
	// OpenTools says that the model may call tools that the request does not list.
	OpenTools  bool
	ToolChoice ToolChoice
	// AllowedTools names the only tools that may be called. One name with [ToolsRequired] forces that tool.
	AllowedTools []string
	// OneCall says that parallel calls are turned off, and ManyCalls that they are turned on.
	OneCall, ManyCalls bool

	Stream      bool
	WantsUsage  bool // it asks for usage, in a dialect that reports none otherwise
	Choices     int  // how many the reply must have, over all prompts
	Temperature *float64
	Reasoning   ReasoningMode
	TokenLimit  int
	// TokenLimitName is the field that holds TokenLimit, in a dialect that has several names for it.
	TokenLimitName string
	Stop           []string
	WantsJSON      bool
	Schema         JSON // the JSON Schema that the answer must fit
	StrictSchema   bool // the server is asked to enforce Schema

	// Settings holds the fields of the body other than its messages and tools, as they were sent.
	// When a request is written, they are added to the body last.
	Settings Members
}

// A Message is one entry of a request's history.
type Message struct {
	Role  string // a constant such as [RoleUser], whatever the dialect calls it
	Parts []Part
	Path  string // where the request holds it, such as messages[3]

	// Raw is the message as it was sent. If it is set, it is written in place of Parts, and an
	// array is written as several messages.
	Raw JSON
}

// The roles of a [Message]. Some dialects put the results of tools in a user's message.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// A Tool is one that a request declares.
type Tool struct {
	Name        string // "" for a tool that has only a type, such as a server's own search
	Type        string // the dialect's own word for its kind, such as "web_search"; it may be ""
	Description string
	Namespace   string // the group that holds it, if any
	Schema      JSON   // the JSON Schema of its arguments, if it has one
	Strict      bool   // the server is asked to enforce the schema
	FreeText    bool   // a custom tool, whose input is not JSON
	Path        string // where the request holds it, such as tools[2]
	Raw         JSON   // as it was sent
}

// ToolChoice says whether a request leaves it to the model to call a tool.
type ToolChoice string

// The tool choices. A request that does not say has none.
const (
	ToolsAuto     ToolChoice = "auto"
	ToolsNone     ToolChoice = "none"
	ToolsRequired ToolChoice = "required"
)

// ReasoningMode says whether a request turns the model's reasoning on or off.
type ReasoningMode string

// The settings of reasoning. A request that leaves it to the model has none.
const (
	ReasoningOn  ReasoningMode = "on"
	ReasoningOff ReasoningMode = "off"
	// ReasoningAdaptive lets the model decide in each turn.
	ReasoningAdaptive ReasoningMode = "adaptive"
)
