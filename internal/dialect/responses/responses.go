// Package responses is OpenAI's Responses.
package responses

import (
	"bytes"
	_ "embed"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// ReplyFields is the text of the declaration of replies.
//
//go:embed reply.fields
var ReplyFields string

var fields = shape.Declare("event", ReplyFields)

// Dialect is openai-responses.
var Dialect = &assemble.Dialect{
	Name:              "openai-responses",
	Opening:           assemble.Opening{Name: "response.created", Missing: createdMissing},
	Terminator:        "response.completed",
	Anonymous:         true,
	StopCoversCalls:   true,
	Usage:             assemble.UsageTraits{RequiresCounts: true, RequiresTotal: true},
	LosesCallIdentity: []*stream.Rule{notAdded},

	Fields: fields,
	Detect: func(v payload.Value) bool { return place(v) != assemble.Trails },
	Place:  place,
	ID:     func(v payload.Value) []byte { return v.Get("response").Or(v).Get("id").Bytes() },

	New:        func(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} },
	Message:    message,
	Completion: completion,
	EventName:  func(v payload.Value) string { return v.Get("type").Str() },
	ErrorEvent: errorEvent,
	Socket:     socketProtocol,
	Script:     scripts,
	Requests:   requests,
	Rules:      rules,
	Clients:    clients,
}

// eventPrefix begins the type of every event but "error" and the vendors' own.
const eventPrefix = "response."

func place(v payload.Value) assemble.Place {
	kind := v.Get("type").Bytes()
	switch {
	case string(kind) == "response.created":
		return assemble.Opens
	case string(kind) == "response.create": // The client's request on a WebSocket.
		return assemble.Trails
	case bytes.HasPrefix(kind, []byte(eventPrefix)):
		return assemble.Continues
	case v.Get("object").Is("response") && !v.Get("deleted").Exists(), isResponseWithoutObject(v):
		return assemble.Alone
	}
	return assemble.Trails
}

// isResponseWithoutObject recognises a response by its status and its items, as some servers leave out "object".
func isResponseWithoutObject(v payload.Value) bool {
	output := v.Get("output")
	if output.Kind() != payload.Array || v.Get("object").Exists() || v.Get("type").Exists() {
		return false
	}
	_, hasStatus := outcomes[v.Get("status").Str()]
	itemType := output.First().Get("type").Str()
	return hasStatus && v.Get("id").Exists() && fields.HasVariant(itemType)
}

var errorEvent = assemble.ErrorTemplate("event: error\n" + `data: {"type":"error","code":"server_error","message":%s,"param":null}` + "\n\n")
