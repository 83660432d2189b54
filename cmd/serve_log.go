package cmd

import (
	"errors"
	"fmt"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// A serverLog prints a server's lines on a goroutine of its own. A reader of the log that pauses or leaves must
// neither delay the clients' streams, nor keep the server from stopping.
type serverLog struct {
	entries chan string
	dropped atomic.Int64
	done    chan error
}

// endOfLog is sent in place of closing the channel, on which a late request may still print.
const endOfLog = ""

func startLog(screen *term.Screen) *serverLog {
	const queuedEntries = 10_000
	signal.Ignore(syscall.SIGPIPE)
	l := &serverLog{entries: make(chan string, queuedEntries), done: make(chan error, 1)}
	go func() {
		var err error
		for entry := range l.entries {
			if entry == endOfLog {
				break
			}
			screen.Println(entry)
			err = screen.Flush()
		}
		l.done <- err
	}()
	return l
}

// print queues text that is escaped already.
func (l *serverLog) print(entry string) {
	select {
	case l.entries <- entry:
	default:
		l.dropped.Add(1)
	}
}

// close waits a short time for the log to be read.
func (l *serverLog) close() error {
	const patience = 2 * time.Second
	go func() { l.entries <- endOfLog }()
	var err error
	select {
	case err = <-l.done:
	case <-time.After(patience):
	}
	if dropped := l.dropped.Load(); dropped > 0 {
		complain(fmt.Sprintf("%d entries of the log were left out, as nothing read it", dropped))
	}
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write the log: %w", err)
	}
	return nil
}
