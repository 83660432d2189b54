package stream

import (
	"fmt"
	"strings"
	"time"
)

// A Dialect is a way of putting a reply into events, such as "openai-chat" or "anthropic".
// inspect.Dialects lists them.
type Dialect string

// SSE stands for no known dialect.
const SSE Dialect = "sse"

// Status says how a stream ended.
type Status string

// The statuses. A stream that is still open has none.
const (
	// StatusComplete is a stream that reached its end, with no error and nothing lost.
	StatusComplete Status = "complete"
	// StatusIncomplete is a stream that stops early, or of which a part was lost.
	StatusIncomplete Status = "incomplete"
	// StatusFailed is a stream in which the server or the finish reason says that generation failed.
	StatusFailed Status = "failed"
	// StatusRefused is an HTTP error in place of a stream.
	StatusRefused Status = "refused"
	// StatusUnknown is a stream whose dialect is not known, or whose form cannot show its end.
	StatusUnknown Status = "unknown"
)

// A Stream is one reply, rebuilt. As JSON it is the object that ssescope inspect --format json prints.
type Stream struct {
	Source   string // the input's name
	Number   int    // from 1, in order of first appearance in the input
	Line     int    // of its first event
	LastLine int
	Events   int // how many of its events have a payload

	Dialect      Dialect // "" if the server refused the request
	Provider     string  // "" unless something in the input identifies it
	ProviderSign string  // what identified the provider
	ID, Model    string
	Created      JSON // the time of the first event that gives one, as sent
	Framed       bool // it came as SSE, not as bare JSON
	NonStreaming bool // a reply that was not streamed

	Status   Status
	Complete bool // Status is [StatusComplete]
	// Cause says why the stream is not complete, with the place. It is zero for one that is, or where that is unknown.
	Cause Related

	Choices    []*Choice // by index, once the stream is final
	Usage      *Usage    // the last report, or nil
	Error      *Error
	Extensions Members // top-level members that the dialect does not define
	// Raw holds the other members that it takes to write the reply in its own dialect.
	Raw Members

	// Fields are the members or key=value pairs that all of the stream's log lines share, without credentials.
	Fields map[string]string
	// LoggedAt is when a log wrote the first event. It is zero if the log gives no date.
	LoggedAt time.Time

	Exchange *Exchange
	Evidence Evidence
	Timing   *Timing  // nil without arrival times
	Findings Findings // those made while reading; package validate adds the rest
}

// Refused reports whether the server answered with an error instead of a stream.
func (s *Stream) Refused() bool { return s.Status == StatusRefused }

// String sums the stream up in one line, such as: complete openai-chat stream: "Hello", finish stop.
func (s Stream) String() string {
	summary := strings.TrimSpace(string(s.Status)+" "+string(s.Dialect)) + " stream"
	var details []string
	for _, c := range s.Choices {
		details = append(details, fmt.Sprint(c))
	}
	if s.Error != nil {
		details = append(details, "error "+s.Error.String())
	}
	if len(details) == 0 {
		return summary
	}
	return summary + ": " + strings.Join(details, "; ")
}

// A Choice is one of the answers in a reply. Most replies have one.
type Choice struct {
	Index int
	Role  string

	// These join all the choice's parts of one kind.
	Content, Reasoning, Refusal Text
	Calls                       []*Call
	// Parts is all of the output in order, once the stream is final.
	Parts []Part

	Finish   string // the provider's own word; "" if none came
	Outcome  Outcome
	FinishAt Position

	Signatures []string // those of the parts
	Others     []string // the types of the parts that are none of the above, such as "audio"
	Extensions Members  // members with no neutral place
	// Raw holds the other members that it takes to write the message in its own dialect.
	Raw Members
}

// String gives the choice's text, its calls and its finish reason.
func (c Choice) String() string {
	words := []string{fmt.Sprintf("%q", c.Content)}
	for _, call := range c.Calls {
		words = append(words, fmt.Sprint(call))
	}
	if c.Finish != "" {
		words = append(words, "finish "+c.Finish)
	}
	return strings.Join(words, ", ")
}

// Outcome is the meaning of a finish reason, the same in every dialect.
type Outcome string

// The outcomes. A choice that has not finished has none.
const (
	Stopped     Outcome = "stop"
	CalledTools Outcome = "tool calls"
	HitLimit    Outcome = "token limit"
	Filtered    Outcome = "filtered"
	Aborted     Outcome = "aborted"
	Unclear     Outcome = "unclear"
)

// A Call is a tool call for the client to run.
type Call struct {
	Position   `json:"-"`
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Namespace  string  `json:"namespace,omitempty"` // the group of tools that the call names, if any
	Arguments  Text    `json:"arguments"`
	Type       string  `json:"type,omitempty"`     // as sent; "" if it was not
	FreeText   bool    `json:"free_text,omitzero"` // a custom tool, whose input need not be JSON
	Extensions Members `json:"extensions,omitzero"`
}

// String gives the call as name(arguments).
func (c Call) String() string { return c.Name + "(" + c.Arguments.String() + ")" }

// An Error is a failure that the server reported.
type Error struct {
	Line                int
	Status              int // of the HTTP response, where that is the error
	Message, Type, Code string
	Param               string // the place in the request that the error names, if it has a field for that
	Upstream            string // the provider behind a gateway, if the gateway names it
}

// String gives the message with its type and code.
func (e Error) String() string {
	label := e.Type
	if e.Code != e.Type {
		label = strings.TrimSpace(label + " " + e.Code)
	}
	if label == "" {
		return e.Message
	}
	return e.Message + " (" + label + ")"
}
