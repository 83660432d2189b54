package stream

import (
	"slices"
	"time"
)

// Unknown is the duration of what could not be measured.
const Unknown time.Duration = -1

// Timing holds when a stream's events arrived.
type Timing struct {
	// FromRequest says that times count from the request. Otherwise they count
	// from the first event, and the waits before it are unknown.
	FromRequest bool
	Headers     time.Duration
	Total       time.Duration
	Ticks       []Tick // one for each event with a payload
}

// A Tick is the arrival of one event.
type Tick struct {
	At   time.Duration
	Line int
	Kind DeltaKind // of its output, if it has any, else 0
}

// A Gap is the wait before an event.
type Gap struct {
	Wait time.Duration
	Line int
}

// FirstToken returns the wait for any output: reasoning and tool calls count, a role does not.
func (t *Timing) FirstToken() time.Duration { return t.first(DeltaKind.IsOutput) }

// FirstText returns the wait for the answer's text.
func (t *Timing) FirstText() time.Duration {
	return t.first(func(k DeltaKind) bool { return k == Content })
}

func (t *Timing) first(wanted func(DeltaKind) bool) time.Duration {
	i := slices.IndexFunc(t.Ticks, func(tick Tick) bool { return wanted(tick.Kind) })
	if i < 0 || !t.FromRequest {
		return Unknown
	}
	return t.Ticks[i].At
}

// LongestGap returns the longest wait between two events.
func (t *Timing) LongestGap() Gap {
	longest := Gap{Wait: Unknown}
	for i := 1; i < len(t.Ticks); i++ {
		if wait := t.Ticks[i].At - t.Ticks[i-1].At; wait > longest.Wait {
			longest = Gap{wait, t.Ticks[i].Line}
		}
	}
	return longest
}

// GapPercentiles returns the median and the 95th percentile of the waits between events, by nearest rank.
func (t *Timing) GapPercentiles() (p50, p95 time.Duration) {
	if len(t.Ticks) < 2 {
		return Unknown, Unknown
	}
	waits := make([]time.Duration, len(t.Ticks)-1)
	for i := range waits {
		waits[i] = t.Ticks[i+1].At - t.Ticks[i].At
	}
	slices.Sort(waits)
	return waits[(len(waits)*50-1)/100], waits[(len(waits)*95-1)/100]
}

// minRateSpan is the least time over which a rate means anything.
const minRateSpan = 10 * time.Millisecond

// TokensPerSecond divides the reported output tokens by the time from the
// first output to the last. Reasoning that was counted but not streamed took
// place before that time, and is left out.
func (s *Stream) TokensPerSecond() (float64, bool) {
	if s.Timing == nil || s.Usage == nil || !s.Usage.Output.Sent {
		return 0, false
	}
	first, last, reasoned := Unknown, Unknown, false
	for _, tick := range s.Timing.Ticks {
		if tick.Kind.IsOutput() {
			if last = tick.At; first == Unknown {
				first = last
			}
			reasoned = reasoned || tick.Kind == Reasoning
		}
	}
	tokens := s.Usage.AllOutput().Value
	if !reasoned {
		tokens -= s.Usage.Reasoning.Value
	}
	if last-first < minRateSpan || tokens <= 0 {
		return 0, false
	}
	return tokens / (last - first).Seconds(), true
}
