package words

import "github.com/ssescope/ssescope/inspect/stream"

// Evidence names each thing in a set that a rule cannot be checked without.
func Evidence(set stream.Evidence) string {
	kinds := []struct {
		evidence stream.Evidence
		name     string
	}{
		{stream.HasFraming, "the original framing"},
		{stream.HasExactBytes, "the exact bytes"},
		{stream.HasStart, "the stream's start"},
		{stream.HasEnd, "the stream's end"},
		{stream.HasTerminator, "its terminator"},
		{stream.HasAllEvents, "every event"},
		{stream.HasHead, "the HTTP status and headers"},
		{stream.HasRequest, "the request"},
		{stream.HasTools, "the declared tools"},
		{stream.HasTimes, "arrival times"},
		{stream.HasSendTime, "the time of the request"},
		{stream.HasWireJSON, "the JSON as the server sent it"},
		{stream.HasMetadata, "whole chunks"},
		{stream.HasFinish, "finish reasons"},
		{stream.HasRole, "the role"},
	}
	var names []string
	for _, kind := range kinds {
		if set.Has(kind.evidence) {
			names = append(names, kind.name)
		}
	}
	return Join(", ", names...)
}
