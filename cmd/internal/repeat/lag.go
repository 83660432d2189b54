package repeat

import (
	"context"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/stats"
)

const (
	lagInterval = 10 * time.Millisecond
	// maxLagMilliseconds is the lag at which times are called into doubt: about the gap between two tokens.
	maxLagMilliseconds = 20
)

// measureLag records how late this process wakes up, until the context ends. Bytes are timed when they are read, so
// on a machine that is short of CPU a server looks slower, and its events look as if they came in bursts.
func (r *Run) measureLag(ctx context.Context) {
	for ctx.Err() == nil {
		due := time.Now().Add(lagInterval)
		time.Sleep(lagInterval)
		r.lag.Add(time.Since(due).Seconds() * 1000)
	}
}

// lagMilliseconds returns the 95th percentile of the lag of a finished run.
func (r *Run) lagMilliseconds() float64 {
	if r.lag.Count == 0 {
		return 0
	}
	return r.lag.Percentile(95)
}

// lagWarning is "" if the lag was too small to matter.
func (r *Run) lagWarning() string {
	if r.lagMilliseconds() < maxLagMilliseconds {
		return ""
	}
	return "this machine was short of CPU, and ssescope ran " + stats.Milliseconds(r.lagMilliseconds()) +
		" late (p95), so the times and timing-* findings may not be the server's; lower --concurrency"
}
