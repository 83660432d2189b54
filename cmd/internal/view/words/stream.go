package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// Title names a stream by where it is.
func Title(s *stream.Stream) string {
	if s.Number > 1 {
		return fmt.Sprintf("%s:%d (stream %d)", s.Source, s.Line, s.Number)
	}
	return s.Source
}

// IsRequestAlone reports whether s stands for a request that was read without its reply.
func IsRequestAlone(s *stream.Stream) bool {
	hasNoResponse := s.Events == 0 && s.Exchange.Status == 0
	return hasNoResponse && s.Status == stream.StatusUnknown && s.Evidence.Has(stream.HasRequest)
}

// Kind says what a stream is: "13 events of openai-chat".
func Kind(s *stream.Stream) string {
	switch {
	case s.Status == stream.StatusRefused, assemble.IsMissing(s):
		return "no stream"
	case IsRequestAlone(s):
		return "a request in " + string(s.Dialect) + ", with no reply"
	case s.NonStreaming:
		return "a non-streaming " + string(s.Dialect) + " response"
	case s.Dialect == stream.SSE:
		return term.Count(s.Events, "event") + " of no known dialect"
	default:
		return term.Count(s.Events, "event") + " of " + string(s.Dialect)
	}
}

// Finish writes a finish reason, and its meaning where the word does not give it.
func Finish(c *stream.Choice) string {
	switch c.Outcome {
	case "":
		return "none"
	case stream.HitLimit, stream.Filtered, stream.Aborted:
		return c.Finish + " (" + string(c.Outcome) + ")"
	default:
		return c.Finish
	}
}

// Added says one thing that an event added. Call is the call's position in its choice.
func Added(kind stream.DeltaKind, call int, text string) string {
	switch kind {
	case stream.CallOpen:
		return "call " + strconv.Itoa(call+1) + " " + text
	case stream.CallFragment:
		return "args " + strconv.Itoa(call+1) + " " + Quoted(text)
	case stream.Content:
		return "text " + Quoted(text)
	case stream.Reasoning, stream.Refusal:
		return kind.String() + " " + Quoted(text)
	default:
		return Join(" ", kind.String(), text)
	}
}

// Usage writes a provider's counts with their details.
func Usage(u *stream.Usage) string {
	if u == nil {
		return "none reported"
	}
	inputDetails := []string{tokens(u.Cached, "cached"), tokens(u.CacheWrite, "written to cache")}
	inputDetails = append(inputDetails, otherDetails(u.InputDetails)...)
	outputDetails := []string{tokens(u.Reasoning, "reasoning")}
	outputDetails = append(outputDetails, otherDetails(u.OutputDetails)...)

	return Join(", ",
		withDetails(u.Input, "in", inputDetails, u.CacheOutsideInput),
		withDetails(u.Output, "out", outputDetails, u.ReasoningOutsideOutput),
		tokens(u.Total, "total"))
}

// tokens names a count, unless it is zero.
func tokens(count stream.Count, name string) string {
	if count.Value == 0 {
		return ""
	}
	return count.String() + " " + name
}

func withDetails(count stream.Count, name string, details []string, countedApart bool) string {
	text := "unknown " + name
	if count.Sent {
		text = count.String() + " " + name
	}
	inside := Join(", ", details...)
	switch {
	case inside == "":
		return text
	case countedApart:
		return text + " (plus " + inside + ")"
	default:
		return text + " (" + inside + ")"
	}
}

// otherDetails names counts such as that of audio. Text is what tokens usually are, so it goes without saying.
func otherDetails(details []stream.Detail) []string {
	var named []string
	for _, detail := range details {
		name := strings.TrimSuffix(detail.Name, "_tokens")
		if name != "text" {
			named = append(named, tokens(detail.Count, strings.ReplaceAll(name, "_", " ")))
		}
	}
	return named
}

// A Measure is one figure of a stream's timing.
type Measure struct{ Name, Value string }

// Measures returns the same figures for every stream, with "unknown" for what could not be measured.
func Measures(s *stream.Stream) []Measure {
	return append(slices.Concat(Waits(s), Gaps(s)), Speed(s))
}

func timingOf(s *stream.Stream) *stream.Timing {
	if s.Timing == nil {
		return &stream.Timing{Headers: stream.Unknown, Total: stream.Unknown}
	}
	return s.Timing
}

// Waits returns the figures that count from the request.
func Waits(s *stream.Stream) []Measure {
	timing := timingOf(s)
	firstText := Duration(timing.FirstText())
	if timing.FromRequest && timing.FirstText() == stream.Unknown {
		firstText = "none"
	}
	return []Measure{
		{"headers", Duration(timing.Headers)},
		{"first token", Duration(timing.FirstToken())},
		{"first text", firstText},
		{"total", Duration(timing.Total)},
	}
}

// Gaps returns the figures about the gaps between events.
func Gaps(s *stream.Stream) []Measure {
	timing := timingOf(s)
	median, high := timing.GapPercentiles()

	gap := timing.LongestGap()
	longest := Duration(gap.Wait)
	if gap.Line > 0 {
		longest += " before " + Place(gap.Position)
	} else if gap.Wait != stream.Unknown {
		longest += " at the end"
	}
	return []Measure{{"gap p50", Duration(median)}, {"p95", Duration(high)}, {"longest", longest}}
}

// Speed returns how fast the output came.
func Speed(s *stream.Stream) Measure {
	if rate := timingOf(s).TokensPerSecond; rate > 0 {
		return Measure{"speed", fmt.Sprintf("%.1f tokens/s", rate)}
	}
	return Measure{"speed", Unknown}
}

// Place names a position: by its frame and offset in a binary file, by its event in a capture,
// where one line can hold many, and otherwise by its line.
func Place(at stream.Position) string {
	switch {
	case at.Binary:
		return fmt.Sprintf("frame %d, byte %d", at.Line, max(0, at.Column-1))
	case at.Event > 0:
		return fmt.Sprintf("event %d", at.Event)
	default:
		return fmt.Sprintf("line %d", at.Line)
	}
}
