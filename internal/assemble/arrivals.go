package assemble

import (
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// minPipeSpan tells a stream that arrived through a pipe from a file that was poured into one.
const minPipeSpan = 50 * time.Millisecond

// usualEvents spares a stream the first few copies of a growing list.
const usualEvents = 16

// arrivals collects the times of a stream's events. If one is missing or out of order, none is used.
type arrivals struct {
	ticks    []stream.Tick
	unusable bool
}

func (a *arrivals) add(e *stream.Event, output stream.DeltaKind) {
	if a.unusable {
		return
	}
	outOfOrder := len(a.ticks) > 0 && e.At < a.ticks[len(a.ticks)-1].At
	if e.At == 0 || outOfOrder {
		a.unusable = true
		return
	}
	if len(a.ticks) == cap(a.ticks) { // Append grows a long list by only a quarter, and so copies it more often.
		a.ticks = slices.Grow(a.ticks, max(usualEvents, len(a.ticks)+1))
	}
	a.ticks = append(a.ticks, stream.Tick{At: e.At, Position: e.Position, Kind: output})
}

// outputIn returns the kind of output that an event counts as, or 0 if it has none. Content comes before any other.
func outputIn(deltas []stream.Delta) stream.DeltaKind {
	var output stream.DeltaKind
	for i := range deltas {
		if kind := deltas[i].Kind; kind.IsOutput() && output != stream.Content {
			output = kind
		}
	}
	return output
}

// timing returns the times counted from the request or, if its time is not known, from the first event.
func (a *arrivals) timing(x *stream.Exchange, mayBePiped bool) *stream.Timing {
	fromRequest := x.Sent > 0
	if a.unusable || (len(a.ticks) == 0 && !fromRequest) {
		return nil
	}
	t := &stream.Timing{FromRequest: fromRequest, Headers: stream.Unknown, Ticks: a.ticks}
	start := x.Sent
	if !fromRequest {
		start = a.ticks[0].At
	} else if x.HeadAt > 0 {
		t.Headers = x.HeadAt - start
	}
	for i := range t.Ticks {
		t.Ticks[i].At -= start
		t.Total = t.Ticks[i].At
	}
	t.Total = max(t.Total, x.EndedAt-start)

	cameAtOnce := t.Total == 0 || (mayBePiped && t.Total < minPipeSpan)
	if cameAtOnce && !fromRequest {
		return nil
	}
	return t
}

// minRateSpan is the least time over which a rate means anything.
const minRateSpan = 10 * time.Millisecond

// tokensPerSecond is 0 if it cannot be measured. Reasoning that was counted but not streamed
// took place before the first output, and is left out.
func tokensPerSecond(ticks []stream.Tick, usage *stream.Usage) float64 {
	if usage == nil || !usage.Output.Sent {
		return 0
	}
	first, last := stream.Unknown, stream.Unknown
	streamedReasoning := false
	for _, tick := range ticks {
		if !tick.Kind.IsOutput() {
			continue
		}
		if first == stream.Unknown {
			first = tick.At
		}
		last = tick.At
		if tick.Kind == stream.Reasoning {
			streamedReasoning = true
		}
	}
	tokens := usage.AllOutput().Value
	if !streamedReasoning {
		tokens -= usage.Reasoning.Value
	}
	if last-first < minRateSpan || tokens <= 0 {
		return 0
	}
	return tokens / (last - first).Seconds()
}
