// Package aisdk is the stream from an application's server to the AI SDK's chat in a browser:
// the UI message stream of version 5 and later, and the data stream before it.
package aisdk

import (
	_ "embed"
	"strings"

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

// Dialect is ai-sdk-ui.
var Dialect = &assemble.Dialect{
	Name:            "ai-sdk-ui",
	Terminator:      "finish event",
	Application:     true,
	Anonymous:       true,
	FinishOptional:  true,
	StopCoversCalls: true,

	Fields:       fields,
	ChecksFields: true,
	Detect:       detect,
	Tentative:    isBareStart,
	Place:        place,
	ID:           messageID,
	LinePayload:  dataStreamPayload,

	New:               newDecoder,
	Message:           message,
	ErrorEvent:        assemble.ErrorTemplate(`data: {"type":"error","errorText":%s}` + "\n\n"),
	Clients:           clients,
	Rules:             rules,
	LosesCallIdentity: []*stream.Rule{partNotOpen, eventInvalid},
}

func detect(event payload.Value) bool {
	eventType := event.Get("type").Str()
	switch eventType {
	case "":
		return false
	case "start", "finish", "abort", "error", "file", "custom":
		// Private protocols have events of these names too, with fields of their own.
		return hasOnlyDeclaredFields(event) && (eventType != "error" || event.Get("errorText").Exists())
	}
	return isKnownType(eventType)
}

// isKnownType also takes an application's own events, whose types begin with "data-".
func isKnownType(eventType string) bool {
	return strings.HasPrefix(eventType, "data-") || fields.HasVariant(eventType)
}

func hasOnlyDeclaredFields(event payload.Value) bool {
	root := fields.Root().Of(event)
	for field := range event.Children() {
		if !root.Child(event, field).Declared() {
			return false
		}
	}
	return true
}

// isBareStart reports whether an event is {"type":"start"}, with which many a private protocol begins too.
func isBareStart(event payload.Value) bool {
	return event.Len() == 1 && event.Get("type").Is("start")
}

func place(event payload.Value) assemble.Place {
	switch {
	case event.Get("type").Is("start"):
		return assemble.Opens
	case event.Get("type").Is(dataStreamType) && beginsDataStream(event):
		return assemble.MayOpen
	}
	return assemble.Continues
}

func messageID(event payload.Value) []byte {
	if !event.Get("type").Is("start") {
		return nil
	}
	return event.Get("messageId").Bytes()
}
