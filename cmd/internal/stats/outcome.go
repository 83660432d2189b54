package stats

import "github.com/ssescope/ssescope/inspect/stream"

// Outcome says how a stream ended, in one word.
func Outcome(s *stream.Stream) string { return string(s.Status) }
