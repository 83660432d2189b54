package assemble

import "github.com/ssescope/ssescope/inspect/stream"

// StreamMissing is raised for a recorded request to a model, and for a .sse file in a folder, so that a capture with
// no stream fails a run as any other broken capture does.
var StreamMissing = &stream.Rule{
	ID:       "stream-missing",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Summary:  "A capture holds no stream",
	Advice: "A web page usually comes from a proxy or a login screen in front of the server. " +
		"If the capture is empty, check that the request was answered, and capture it again.",
	Basis: "A request to a model is answered by a stream, a non-streaming response or an HTTP error",
}

// MarkMissing makes s, which has its source, number and exchange, stand for the stream that did not come.
// The hint says what came instead, such as "it is empty".
func MarkMissing(s *stream.Stream, line int, hint string) {
	line = max(1, line)
	s.Dialect = stream.SSE
	s.Status = stream.StatusIncomplete
	s.Line = line
	s.LastLine = line
	s.Findings.Add(StreamMissing.At(stream.Position{Line: line, Column: 1}, "no stream found: "+hint))
}

// IsMissing reports whether s stands for a stream that did not come.
func IsMissing(s *stream.Stream) bool {
	return s.Findings.Of(StreamMissing) != nil
}
