package live

import (
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/internal/capturefile"
)

// A clock times a source. It leaves out the time for which the source had to wait for us, so that a paused pager or
// client does not look like a server that stalls.
type clock struct {
	started time.Time
	skipped atomic.Int64
}

func startClock() *clock { return &clock{started: time.Now()} }

// now is never 0, which stands for an unknown time.
func (c *clock) now() time.Duration {
	return capturefile.Epoch + time.Since(c.started) - time.Duration(c.skipped.Load())
}

func (c *clock) skip(d time.Duration) { c.skipped.Add(int64(d)) }
