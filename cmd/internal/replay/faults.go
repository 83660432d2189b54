package replay

import (
	"bytes"
	"cmp"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
)

// Never turns off a fault that comes after a number of events.
const Never = -1

// Faults are what to do wrong, to test a client.
type Faults struct {
	CutAfter       int // hang up
	ErrorAfter     int // send the dialect's error, and end
	StallAfter     int
	Stall          time.Duration // 0 stands for until the client leaves
	Split          int           // bytes in each write
	DropTerminator bool
}

// NoFaults serves a recording as it is.
func NoFaults() Faults { return Faults{CutAfter: Never, ErrorAfter: Never, StallAfter: Never} }

func (f Faults) countsEvents() bool {
	return f.CutAfter != Never || f.ErrorAfter != Never || f.StallAfter != Never || f.DropTerminator
}

// apply cuts a body at its events instead of its reads, and makes the faults that count events.
// A body that holds no stream is left as it is.
func (f Faults) apply(original script) script {
	if !f.countsEvents() || original.status >= http.StatusMultipleChoices {
		return original
	}
	body := &stepReader{steps: original.steps}
	faulty := script{head: original.head}
	sent := 0
	hasStopped := false
	hasStalled := false

	addEvent := func(s *stream.Stream, e *stream.Event) {
		if hasStopped || (f.DropTerminator && e.Adds(stream.End)) {
			return
		}
		next := step{at: body.at, data: bytes.Clone(e.Wire)}
		if sent == f.StallAfter && !hasStalled {
			next.stallFirst = true
			hasStalled = true
		}
		switch {
		case sent == f.CutAfter:
			next.data = nil
			faulty.hangUp = true
			hasStopped = true
		case sent == f.ErrorAfter:
			next.data = errorEvent(cmp.Or(wirebody.BinaryCarrierOf(e.Wire), dialect.Named(s.Dialect)))
			faulty.hangUp = false
			hasStopped = true
		case e.HasPayload():
			sent++
		}
		faulty.steps = append(faulty.steps, next)
	}

	options := inspect.Options{Exchange: &stream.Exchange{Header: original.header}, KeepWire: true}
	err := inspect.Read(body, options, stream.Observer{Event: addEvent})
	if err != nil && len(faulty.steps) == 0 {
		return original
	}
	return faulty
}

func errorEvent(d *assemble.Dialect) []byte {
	const message = "an error injected by ssescope replay"
	if d != nil && d.ErrorEvent != nil {
		return d.ErrorEvent(message)
	}
	return []byte("event: error\ndata: " + message + "\n\n")
}
