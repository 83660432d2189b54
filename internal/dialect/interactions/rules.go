package interactions

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{createdMissing, stepNotOpen, stepNotStopped, deltaMisfit}

const (
	basis     = "The type InteractionSSEEvent of Google's SDK, and recorded streams"
	allEvents = stream.HasStart | stream.HasAllEvents
)

var createdMissing = &stream.Rule{
	ID:       "gemini-created-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Summary:  "The stream has no interaction.created",
	Advice: "Send interaction.created first: a client needs its id to resume the stream. If the start of the " +
		"stream was left out, pass --input paste.",
	Basis: basis,
}

var stepNotOpen = &stream.Rule{
	ID:       "gemini-step-not-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "An event names a step that is not open, or starts one that is",
	Advice:   "Send step.start once and first, and step.stop last. Only the start has a call's id and name.",
	Basis:    basis,
}

var stepNotStopped = &stream.Rule{
	ID:       "gemini-step-not-stopped",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A step has no step.stop",
	Advice:   "Stop each step before interaction.completed. Clients parse a call's arguments when its step stops.",
	Basis:    basis,
}

var deltaMisfit = &stream.Rule{
	ID:       "gemini-delta-misfit",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A delta's type does not fit its step",
	Advice:   "Start a new step when the kind of output changes. A client that builds each step by its type drops it.",
	Basis:    basis,
}
