// Package dialect lists the dialects, and finds the one of a name, a payload or a request.
// Each has a folder of its own, and no other code names one.
package dialect

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/agui"
	"github.com/ssescope/ssescope/internal/dialect/aisdk"
	"github.com/ssescope/ssescope/internal/dialect/anthropic"
	"github.com/ssescope/ssescope/internal/dialect/bedrock"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/dialect/cohere"
	"github.com/ssescope/ssescope/internal/dialect/dashscope"
	"github.com/ssescope/ssescope/internal/dialect/gemini"
	"github.com/ssescope/ssescope/internal/dialect/interactions"
	"github.com/ssescope/ssescope/internal/dialect/ollama"
	"github.com/ssescope/ssescope/internal/dialect/responses"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// all is in the order of detection.
var all = [...]*assemble.Dialect{
	chat.Dialect,
	anthropic.Dialect,
	interactions.Dialect, // Its requests look like those of Responses, but for a few fields of their own.
	responses.Dialect,
	gemini.Dialect,
	ollama.Dialect,
	dashscope.Dialect,
	bedrock.Dialect,
	cohere.Dialect,
	cohere.V1,
	aisdk.Dialect,
	agui.Dialect,
}

// All returns the dialects in the order of detection.
func All() []*assemble.Dialect { return all[:] }

// Names lists the dialects that a user can ask for.
func Names() []stream.Dialect {
	var names []stream.Dialect
	for _, d := range all {
		names = append(names, d.Name)
	}
	return append(names, stream.SSE)
}

// Named returns a dialect by its name, or nil.
func Named(name stream.Dialect) *assemble.Dialect {
	for _, d := range all {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// Of returns the dialect of a payload, or nil.
func Of(v payload.Value) *assemble.Dialect {
	if v.Kind() != payload.Object {
		return nil
	}
	for _, d := range all {
		if d.Detect(v) {
			return d
		}
	}
	return nil
}

// OfError returns the dialect of an error that is all that a stream shows, or nil.
func OfError(v payload.Value) *assemble.Dialect {
	for _, d := range all {
		if d.OwnsError != nil && d.OwnsError(v) {
			return d
		}
	}
	return nil
}

// EventType returns an event's type, and that of the block, item or delta that it wraps, as in
// "content_block_start tool_use". It is "" in a dialect whose events have no types.
func EventType(name stream.Dialect, event payload.Value) string {
	d := Named(name)
	if d == nil {
		return ""
	}
	root := d.Fields.Root().Of(event)
	eventType := root.Tag(event).Str()
	for field := range event.Children() {
		if inner := root.Child(event, field).Tag(field); inner.NonEmpty() && eventType != "" {
			return eventType + " " + inner.Str()
		}
	}
	return eventType
}

// Message returns what to append to the next request for one choice of a final stream.
// It is nil if the choice holds nothing that could be sent back, or the dialect is not known.
func Message(s *stream.Stream, c *stream.Choice) payload.JSON {
	d := Named(s.Dialect)
	if d == nil || d.Message == nil {
		return nil
	}
	return d.Message(s, c)
}

// Completion returns what the server would have sent with streaming off.
// It is nil if nothing was rebuilt, or the dialect has no such form.
func Completion(s *stream.Stream) payload.JSON {
	d := Named(s.Dialect)
	wasRebuilt := len(s.Choices) > 0 || s.Raw.Len() > 0
	if d == nil || d.Completion == nil || !wasRebuilt {
		return nil
	}
	var secrets redact.Secrets
	if s.Exchange != nil {
		secrets = redact.SecretsOf(s.Exchange)
	}
	return secrets.Response(d.Completion(s), d.Fields)
}
