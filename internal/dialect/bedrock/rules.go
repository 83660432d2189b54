package bedrock

import "github.com/ssescope/ssescope/inspect/stream"

var rules = []*stream.Rule{frameDamaged, startMissing, callNotOpen, callNotStopped}

const (
	converseEvents = "The type ConverseStreamOutput of AWS's SDKs, and recorded streams"
	allEvents      = stream.HasStart | stream.HasAllEvents
)

var frameDamaged = &stream.Rule{
	ID:       "bedrock-frame-damaged",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Summary:  "A frame of the binary event stream cannot be read",
	Advice: "AWS's SDKs stop with an error at a wrong checksum. The body is not text: " +
		"a proxy, a logger or an editor that changes any byte of it ruins the frame. Save it with curl -o.",
	Basis: "AWS's event stream encoding, in which each frame has two CRC-32 checksums",
}

var startMissing = &stream.Rule{
	ID:       "bedrock-start-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Needs:    allEvents,
	Summary:  "The stream has no messageStart",
	Advice: "It is the only event with the role, so a client that rebuilds the message has none. " +
		"If the start of the stream was left out, pass --input paste.",
	Basis: converseEvents,
}

var callNotOpen = &stream.Rule{
	ID:       "bedrock-call-not-open",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A tool's input comes for a block that is not an open call",
	Advice: "Only contentBlockStart has a call's id and name, so without it the tool cannot be run. " +
		"Send it first, and contentBlockStop last.",
	Basis: converseEvents,
}

var callNotStopped = &stream.Rule{
	ID:       "bedrock-call-not-stopped",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    allEvents,
	Summary:  "A call has no contentBlockStop",
	Advice:   "A client that runs a tool when its block stops never runs this one. Stop each call before messageStop.",
	Basis:    converseEvents,
}
