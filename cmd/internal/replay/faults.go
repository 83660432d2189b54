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
	"github.com/ssescope/ssescope/internal/timed"
)

// Never turns off a fault that comes after a number of events.
const Never = -1

// Faults are what to do wrong, to test a client.
type Faults struct {
	CutAfter       int // hang up
	EndAfter       int // end the body as HTTP says, so that the client sees no error
	ErrorAfter     int // send the dialect's error, and end
	StallAfter     int
	Stall          time.Duration // 0 stands for until the client leaves
	Split          int           // bytes in each write
	DropTerminator bool
}

// NoFaults serves a recording as it is.
func NoFaults() Faults {
	return Faults{CutAfter: Never, EndAfter: Never, ErrorAfter: Never, StallAfter: Never}
}

// apply divides a body at its events instead of its reads, and makes the faults that count events. It also returns
// the index of the write before which to stall, or Never, and whether the body ends before any such fault is due.
// A body that holds no stream is left as it is.
func (f Faults) apply(original Response) (faulty Response, stallAt int, isMissed bool) {
	countsEvents := max(f.CutAfter, f.EndAfter, f.ErrorAfter, f.StallAfter) > Never
	if (!countsEvents && !f.DropTerminator) || original.Status >= http.StatusMultipleChoices {
		return original, Never, countsEvents
	}
	body := timed.Playback(original.Writes)
	faulty = original
	faulty.Writes = nil
	stallAt = Never
	sent := 0
	hasStopped := false

	addEvent := func(s *stream.Stream, e *stream.Event) {
		if hasStopped || (f.DropTerminator && e.Adds(stream.End)) {
			return
		}
		next := timed.Read{At: body.Arrival(), Data: bytes.Clone(e.Wire)}
		if sent == f.StallAfter && stallAt == Never {
			stallAt = len(faulty.Writes)
		}
		switch {
		case sent == f.CutAfter, sent == f.EndAfter:
			next.Data = nil
			faulty.HangUp = sent == f.CutAfter
			hasStopped = true
		case sent == f.ErrorAfter:
			next.Data = errorEvent(cmp.Or(wirebody.BinaryCarrierOf(e.Wire), dialect.Named(s.Dialect)))
			faulty.HangUp = false
			hasStopped = true
		case e.HasPayload():
			sent++
		}
		faulty.Writes = append(faulty.Writes, next)
	}

	options := inspect.Options{Exchange: &stream.Exchange{Header: original.Header}, KeepWire: true}
	err := inspect.Read(body, options, stream.Observer{Event: addEvent})
	if err != nil && len(faulty.Writes) == 0 {
		return original, Never, countsEvents
	}
	return faulty, stallAt, countsEvents && !hasStopped && stallAt == Never
}

func errorEvent(d *assemble.Dialect) []byte {
	const message = "an error injected by ssescope replay"
	if d != nil && d.ErrorEvent != nil {
		return d.ErrorEvent(message)
	}
	return []byte("event: error\ndata: " + message + "\n\n")
}
