package assemble

import (
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// leastPipeSpan tells a stream that arrived through a pipe from a file that was poured into one.
const leastPipeSpan = 50 * time.Millisecond

// arrivals collects the times of a stream's events. One that is missing or out of order spoils them all.
type arrivals struct {
	ticks   []stream.Tick
	spoiled bool
}

func (a *arrivals) add(e *stream.Event, deltas []stream.Delta) {
	if a.spoiled {
		return
	}
	if n := len(a.ticks); e.At == 0 || n > 0 && e.At < a.ticks[n-1].At {
		a.ticks, a.spoiled = nil, true
		return
	}
	tick := stream.Tick{At: e.At, Line: e.Line}
	for _, d := range deltas {
		if d.Kind.IsOutput() && tick.Kind != stream.Content {
			tick.Kind = d.Kind
		}
	}
	a.ticks = append(a.ticks, tick)
}

func (a *arrivals) timing(x *stream.Exchange, piped bool) *stream.Timing {
	if a.spoiled || len(a.ticks) == 0 && x.Sent == 0 {
		return nil
	}
	t := &stream.Timing{FromRequest: x.Sent > 0, Headers: stream.Unknown, Ticks: a.ticks}
	start := x.Sent
	if !t.FromRequest {
		start = a.ticks[0].At
	} else if x.HeadAt > 0 {
		t.Headers = x.HeadAt - start
	}
	for i := range t.Ticks {
		t.Ticks[i].At -= start
		t.Total = t.Ticks[i].At
	}
	if t.Total = max(t.Total, x.EndedAt-start); !t.FromRequest && (t.Total == 0 || piped && t.Total < leastPipeSpan) {
		return nil
	}
	return t
}
