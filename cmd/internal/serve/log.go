package serve

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// A Log prints a server's lines on a goroutine of its own. A reader of the log that pauses or leaves must
// neither delay the clients' streams, nor keep the server from stopping.
type Log struct {
	entries chan string
	dropped atomic.Int64
	done    chan error
}

// StartLog takes over a screen until Close.
func StartLog(screen *term.Screen) *Log {
	const maxQueuedEntries = 10_000
	signal.Ignore(syscall.SIGPIPE)
	l := &Log{entries: make(chan string, maxQueuedEntries), done: make(chan error, 1)}
	go func() {
		var err error
		for entry := range l.entries {
			screen.Println(entry)
			err = screen.Flush()
		}
		l.done <- err
	}()
	return l
}

// Print queues text that is escaped already.
func (l *Log) Print(entry string) {
	select {
	case l.entries <- entry:
	default:
		l.dropped.Add(1)
	}
}

// Refused logs a request that was not let in. It suits [Server.Refused].
func (l *Log) Refused(reason string) { l.Print("refused a request: " + term.Line(reason)) }

// Close waits a short time for the log to be read. It is called once the server has stopped.
func (l *Log) Close() error {
	const maxWait = 2 * time.Second
	close(l.entries)
	var err error
	select {
	case err = <-l.done:
	case <-time.After(maxWait):
	}
	dropped := l.dropped.Load()
	if dropped > 0 {
		fmt.Fprintf(os.Stderr, "ssescope: %d entries of the log were left out, as nothing read it\n", dropped)
	}
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write the log: %w", err)
	}
	return nil
}
