// Package request says how a dialect's requests are read, written and addressed. It names no protocol's fields.
package request

import (
	"net/http"
	"net/url"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A Format is the request side of a dialect.
type Format struct {
	// Fields declares the fields of a body.
	Fields *shape.Declaration

	// ServesPath reports whether a URL's path is one at which the dialect asks a model for a reply.
	ServesPath func(path string) bool
	// Detect reports whether a body has the shape of the dialect's requests. Several dialects may share a shape.
	Detect func(body payload.Value) bool
	// Distinct reports whether a body of that shape also has something that only this dialect has.
	Distinct func(body payload.Value) bool

	// Read reads a body. The result refers to the body's bytes.
	Read func(body payload.Value) *stream.Request
	// ReadURL adds what the URL says to a request. It is nil if the URL says nothing.
	ReadURL func(r *stream.Request, address *url.URL)

	// Lacks lists what the dialect has no way to ask for.
	Lacks []Feature
	// WriteBody returns the body of a request that needs none of that.
	WriteBody func(*stream.Request) *payload.Members
	// Address sets the model and streaming in a body, or in its URL or header, and changes nothing else.
	Address func(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header)
	// AskForUsage makes a body ask for usage, unless it already says. It is nil if usage always comes.
	AskForUsage func(body *payload.Members)
	// TokenLimitNames lists the names of the token limit, the default first, if there are several.
	TokenLimitNames []string
	// KeyHeader names the header that carries the API key. "" stands for "Authorization: Bearer".
	KeyHeader string

	// Compatible says that other servers and gateways offer the dialect too, so any base URL may speak it.
	Compatible bool
	// DefinedBy names the provider whose demands of history are presumed of a server that is not known.
	DefinedBy string
	// FindFlaws adds what is wrong with a request in ways that only this dialect has. It may be nil.
	FindFlaws func(*Flaws, *stream.Request)
	// Results says where the results of a message's calls must stand.
	Results ResultPlace
	// ArgumentsField names the field of a call that holds its arguments.
	ArgumentsField string
	// ResultIDsOptional says that a result may leave out its call's id, and is then paired by name or by order.
	ResultIDsOptional bool
	// DefaultNamespace is set if a call names the namespace of its tool. It is the one that need not be named.
	DefaultNamespace string
	// FreeTextCall is the type of a call whose input need not be JSON, and LegacyCall that of one which has no id.
	FreeTextCall, LegacyCall string
	// ContentField names the field of a message that holds its content, if reasoning may stand beside that.
	ContentField string
	// ObjectArguments says that a call's arguments are a JSON object, where other dialects have a string.
	ObjectArguments bool
	// BuiltIns gives, by their types, the calls and results of the tools that the provider defines and the client runs.
	BuiltIns map[string]stream.PartKind
	// AnsweredByID is the type of a built-in call that has no id of a call, and whose result names its own id.
	AnsweredByID string
	// MessageList names the field that lists the messages, if the dialect refuses an empty one.
	MessageList string
	// ToolList names the field that lists the tools, in a dialect that reads a bare list of them.
	ToolList string
}

// KindOf returns a part's kind, counting a built-in tool's call as a call and its output as a result.
// One with no id of a call was run by the server, and needs no answer.
func (f *Format) KindOf(part *stream.Part) stream.PartKind {
	kind, isBuiltIn := f.BuiltIns[part.Type]
	if isBuiltIn && part.CallID != "" {
		return kind
	}
	return part.Kind
}

// IsFreeText reports whether a call is of a custom tool, whose input need not be JSON.
func (f *Format) IsFreeText(call *stream.Part) bool {
	return call.Type != "" && call.Type == f.FreeTextCall
}

// A ResultPlace says where a dialect wants the results of a message's calls.
type ResultPlace uint8

// The places of results.
const (
	// InToolMessages is a tool message for each result, straight after the calls.
	InToolMessages ResultPlace = iota
	// FirstInNextTurn is before anything else that the user says next. Messages of one role in a row are one turn.
	FirstInNextTurn
	// InOneMessage is all together in the next message.
	InOneMessage
	// AnywhereLater is any place after the call.
	AnywhereLater
)

// Prompt returns a request that holds one message of a user.
func Prompt(text string) *stream.Request {
	return &stream.Request{Messages: []stream.Message{Text(stream.RoleUser, text)}}
}

// Text returns a message that holds only text.
func Text(role, text string) stream.Message {
	return stream.Message{Role: role, Parts: []stream.Part{{Kind: stream.PartText, Text: text}}}
}
