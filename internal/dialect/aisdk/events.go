package aisdk

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape/old"
)

// These follow uiMessageChunkSchema in the package ai, versions 5.0.299, 6.0.347 and 7.1.5.

var (
	partID           = shape.String("id")
	callID           = shape.String("toolCallId")
	toolName         = shape.String("toolName")
	errorText        = shape.String("errorText")
	mediaType        = shape.String("mediaType")
	title            = shape.Optional(shape.String("title"))
	filename         = shape.Optional(shape.String("filename"))
	reason           = shape.Optional(shape.String("reason"))
	metadata         = shape.Optional(shape.Of(shape.Any, "messageMetadata"))
	providerMetadata = shape.Optional(shape.Of(payload.Object, "providerMetadata"))
	providerExecuted = shape.Optional(shape.Of(payload.Bool, "providerExecuted"))
	dynamic          = shape.Optional(shape.Of(payload.Bool, "dynamic"))
	input            = shape.Optional(shape.Of(shape.Any, "input"))

	// The SDK's own fullStream, which servers pass on by mistake, has the other names.
	textDelta = shape.Member{Name: "delta", Kind: payload.String, Aliases: []string{"text", "textDelta"}}

	finishReason = shape.Optional(shape.String("finishReason",
		"stop", "length", "content-filter", "tool-calls", "error", "other", "unknown", "interrupted"))
)

var shapes = map[string]shape.Shape{
	"start":            {shape.Optional(shape.String("messageId")), metadata},
	"finish":           {finishReason, metadata},
	"abort":            {reason},
	"error":            {errorText},
	"message-metadata": {metadata},
	"start-step":       {},
	"finish-step":      {},
	"reset-step":       {},

	"text-start":      {partID, providerMetadata},
	"text-delta":      {partID, textDelta, providerMetadata},
	"text-end":        {partID, providerMetadata},
	"reasoning-start": {partID, providerMetadata},
	"reasoning-delta": {partID, textDelta, providerMetadata},
	"reasoning-end":   {partID, providerMetadata},

	"tool-input-start":       {callID, toolName, providerExecuted, dynamic, title},
	"tool-input-delta":       {callID, shape.String("inputTextDelta")},
	"tool-input-available":   {callID, toolName, input, providerExecuted, providerMetadata, dynamic, title},
	"tool-input-error":       {callID, toolName, input, errorText, providerExecuted, providerMetadata, dynamic, title},
	"tool-output-available":  {callID, providerExecuted, dynamic},
	"tool-output-error":      {callID, errorText, providerExecuted, dynamic},
	"tool-output-denied":     {callID},
	"tool-approval-request":  {callID, shape.String("approvalId")},
	"tool-approval-response": {shape.String("approvalId"), shape.Of(payload.Bool, "approved"), reason},

	"source-url":       {shape.String("sourceId"), shape.String("url"), title, providerMetadata},
	"source-document":  {shape.String("sourceId"), mediaType, shape.String("title"), filename},
	"file":             {shape.String("url"), mediaType, providerMetadata},
	"reasoning-file":   {shape.String("url"), mediaType, providerMetadata},
	"custom":           {shape.String("kind"), providerMetadata},
	"steering-message": {partID, shape.Of(payload.Array, "parts")},
}

// dataShape is that of an application's own events, whose types begin with "data-".
var dataShape = shape.Shape{
	shape.Optional(partID),
	shape.Optional(shape.Of(payload.Bool, "transient")),
}

func shapeOf(eventType string) (shape.Shape, bool) {
	if strings.HasPrefix(eventType, "data-") {
		return dataShape, true
	}
	members, known := shapes[eventType]
	return members, known
}

// unknownTo returns the clients that throw on a type of event which a later version added.
func unknownTo(eventType string) stream.Breaks {
	switch eventType {
	case "tool-approval-request", "tool-output-denied":
		return throws(stream.AI5)
	case "tool-approval-response", "reasoning-file", "custom", "steering-message", "reset-step":
		return throws(stream.AI5, stream.AI6)
	}
	return nil
}

var outcomes = assemble.Outcomes{
	"stop":           stream.Stopped,
	"tool-calls":     stream.CalledTools,
	"length":         stream.HitLimit,
	"content-filter": stream.Filtered,
	"error":          stream.Aborted,
}
