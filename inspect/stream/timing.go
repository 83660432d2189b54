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
	Headers     time.Duration // the wait for the response's headers, or [Unknown]
	Total       time.Duration // the time until the stream ended
	Ticks       []Tick        // one for each event with a payload
	// EndsInSilence says that the stream was given up or dropped after its last event, so the wait for the
	// next one lasted until Total.
	EndsInSilence bool
	// TokensPerSecond is the reported output tokens over the time from the first output to the last.
	// It is 0 if that could not be measured.
	TokensPerSecond float64

	// stored holds the figures of a timing that was read from JSON, which has no ticks to compute them from.
	stored *timingJSON
}

// A Tick is the arrival of one event.
type Tick struct {
	Position
	At   time.Duration
	Kind DeltaKind // the kind of the event's output, or 0 if it has none
}

// A Gap is the wait before an event. Its position is zero if that event never came.
type Gap struct {
	Position
	Wait time.Duration
}

// FirstToken returns the wait for any output: reasoning and tool calls count, a role does not.
func (t *Timing) FirstToken() time.Duration {
	if t.stored != nil {
		return duration(t.stored.FirstToken)
	}
	return t.first(DeltaKind.IsOutput)
}

// FirstText returns the wait for the answer's text.
func (t *Timing) FirstText() time.Duration {
	if t.stored != nil {
		return duration(t.stored.FirstText)
	}
	return t.first(func(k DeltaKind) bool { return k == Content })
}

func (t *Timing) first(wanted func(DeltaKind) bool) time.Duration {
	i := slices.IndexFunc(t.Ticks, func(tick Tick) bool { return wanted(tick.Kind) })
	if i < 0 || !t.FromRequest {
		return Unknown
	}
	return t.Ticks[i].At
}

// LongestGap returns the longest wait after an event.
func (t *Timing) LongestGap() Gap {
	if t.stored != nil {
		return Gap{Position: Position{Line: t.stored.GapLongestLine}, Wait: duration(t.stored.GapLongest)}
	}
	longest := Gap{Wait: Unknown}
	for i, tick := range t.Ticks {
		var gap Gap
		switch {
		case i+1 < len(t.Ticks):
			gap = Gap{Position: t.Ticks[i+1].Position, Wait: t.Ticks[i+1].At - tick.At}
		case t.EndsInSilence:
			gap = Gap{Wait: t.Total - tick.At}
		default:
			continue
		}
		if gap.Wait > longest.Wait {
			longest = gap
		}
	}
	return longest
}

// GapPercentiles returns the median and the 95th percentile of the waits between events, by nearest rank.
func (t *Timing) GapPercentiles() (p50, p95 time.Duration) {
	if t.stored != nil {
		return duration(t.stored.GapMedian), duration(t.stored.GapHigh)
	}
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
