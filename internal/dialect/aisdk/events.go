package aisdk

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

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
