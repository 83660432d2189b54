// Package bedrock is Amazon Bedrock's Converse, and the binary framing that it shares with InvokeModel.
package bedrock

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

// Dialect is bedrock.
var Dialect = &assemble.Dialect{
	Name:              "bedrock",
	Opening:           assemble.Opening{Name: "messageStart", Missing: startMissing},
	Terminator:        "metadata",
	Anonymous:         true,
	ThinksInText:      true, // Nova does when it has tools
	ThinkingModels:    []string{"nova"},
	Usage:             assemble.UsageTraits{RequiresCounts: true, RequiresTotal: true, OmitsTotal: isNovasOwn},
	LosesCallIdentity: []*stream.Rule{callNotOpen},

	Fields:  shape.Declare("event", ReplyFields),
	Headers: shape.Declare("headers", ReplyFields),
	Detect:  detect,
	Place:   place,
	ID:      func(payload.Value) []byte { return nil },

	Binary:      framing,
	ContentType: "application/vnd.amazon.eventstream",
	New:         func(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r} },
	Message:     message,
	Completion:  completion,
	ErrorEvent:  errorEvent,
	Requests:    requests,
	Rules:       rules,
}

func detect(v payload.Value) bool {
	event := v.First()
	switch string(event.Key()) {
	case "messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop":
		return event.Kind() == payload.Object
	case "metadata": // which is a common name
		return event.Dig("usage.inputTokens").Exists() || event.Dig("metrics.latencyMs").Exists()
	}
	return isException(string(event.Key())) || isNonStreaming(v)
}

func place(v payload.Value) assemble.Place {
	switch name := string(v.First().Key()); {
	case name == "messageStart":
		return assemble.Opens
	case isNonStreaming(v):
		return assemble.Alone
	case isException(name):
		return assemble.MayOpen
	}
	return assemble.Continues
}

// isNovasOwn reports whether a stream is Nova's own, through InvokeModel, which has Converse's events and no total.
func isNovasOwn(s *stream.Stream) bool {
	hasNovasCounts := s.Usage != nil && s.Usage.Raw.Value().Get("cacheReadInputTokenCount").Exists()
	hasMetrics := s.Extensions.Get("amazon-bedrock-invocationMetrics") != nil
	return hasNovasCounts || hasMetrics || strings.Contains(s.Exchange.URL, "/invoke")
}

func isNonStreaming(v payload.Value) bool {
	return v.Get("stopReason").Exists() && v.Dig("output.message").Kind() == payload.Object
}

// isException reports whether a name is that of an exception that a stream can hold.
func isException(name string) bool {
	switch name {
	case "internalServerException", "modelStreamErrorException", "modelTimeoutException",
		"serviceUnavailableException", "throttlingException", "validationException":
		return true
	}
	return false
}
