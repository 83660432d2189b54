// Package pausing lets an input that may pause, such as a pipe, tell its reader so.
// The reader has no clock and no goroutine, so it cannot notice a pause by itself.
package pausing

import (
	"io"
	"time"
)

// A Source is an input that is given its reader before the first read.
type Source interface {
	io.Reader
	ReadBy(Reader)
}

// A Reader is what a [Source] can ask of its reader. It may do so only from inside its own Read method.
type Reader interface {
	// Settle reports the streams that have ended, without waiting to see whether anything trails them.
	Settle()
	// Expire reports the streams that have had no event for the idle time. It must be called often.
	Expire(now, idle time.Duration)
	// Interrupt records that the input is about to end because the user gave up.
	Interrupt()
}
