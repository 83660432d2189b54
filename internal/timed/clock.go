package timed

import (
	"sync/atomic"
	"time"
)

// Epoch is the time at which a clock starts. It is not 0, which stands for an unknown time.
const Epoch = time.Nanosecond

// A Clock times a source, and can leave out the waits that are not the source's doing. It is safe for concurrent use.
type Clock struct {
	started time.Time
	skipped atomic.Int64
}

// StartClock returns a clock that reads [Epoch].
func StartClock() *Clock { return &Clock{started: time.Now()} }

// Now returns the time that has passed and has not been skipped.
func (c *Clock) Now() time.Duration {
	return Epoch + time.Since(c.started) - time.Duration(c.skipped.Load())
}

// Skip leaves out a wait that has just ended.
func (c *Clock) Skip(wait time.Duration) { c.skipped.Add(int64(wait)) }
