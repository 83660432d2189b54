package shrink

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/provider"
)

// A specimen is a candidate for the result. The finding is in its last exchange.
// It is treated as a value: each change makes a new one, which shares what has not changed.
type specimen struct {
	exchanges []exchange
	// isBare says that it is written as the body of its one exchange, and not as a capture.
	isBare bool
}

// An exchange holds waits, not times, so that leaving out an event makes no gap that the server did not.
type exchange struct {
	// carrier is the dialect that frames it, and whose endpoint it came from. It may be nil.
	carrier  *assemble.Dialect
	isBinary bool
	provider string

	method, url string
	request     []byte

	status   int
	header   stream.Header
	headWait time.Duration

	events []event

	ending  stream.Ending
	endWait time.Duration
}

// An event is the bytes of one event, with its framing.
type event struct {
	data    []byte
	wait    time.Duration
	said    string // the output that it adds
	number  int    // its place in the input's stream, from 0
	isAside bool
}

func exchangeOf(s *stream.Stream, kept []wirebody.Event) exchange {
	x := s.Exchange
	e := exchange{
		carrier:  wirebody.Carrier(s, kept),
		provider: s.Provider,
		method:   cmp.Or(x.Method, http.MethodPost),
		url:      x.URL,
		request:  x.RequestBody,
		status:   x.Status,
		header:   x.Header,
		ending:   cmp.Or(x.Ending, stream.Closed),
	}
	if e.status == 0 && (len(kept) > 0 || s.Refused()) {
		e.status = http.StatusOK
		e.header = stream.Header{"content-type": wirebody.ContentType(s, kept), "cache-control": "no-cache"}
	}
	if e.provider == "" { // as it is for a refusal
		e.provider, _ = provider.Detect(s.Dialect, x, nil)
	}
	if s.Refused() {
		e.status = cmp.Or(x.Status, s.Error.Status, http.StatusBadRequest)
	}

	var last time.Duration
	if s.Timing != nil && s.Timing.FromRequest {
		e.headWait = max(s.Timing.Headers, 0)
		last = e.headWait
	}
	for i, piece := range wirebody.Pieces(s, kept) {
		wait := max(piece.At-last, 0)
		last += wait
		e.events = append(e.events, event{piece.Data, wait, piece.Said, i, piece.IsAside})
	}
	e.isBinary = len(e.events) > 0 && wirebody.BinaryCarrierOf(e.events[0].data) != nil
	if s.Timing != nil {
		e.endWait = max(s.Timing.Total-last, 0)
	}
	return e
}

// linesOf returns a file as a specimen whose events are its lines.
func linesOf(file []byte) specimen {
	var e exchange
	for line := range bytes.Lines(file) {
		isBlank := len(bytes.TrimSpace(line)) == 0
		if isBlank && len(e.events) > 0 {
			last := &e.events[len(e.events)-1]
			last.data = slices.Concat(last.data, line)
		} else {
			e.events = append(e.events, event{data: line, number: len(e.events)})
		}
	}
	return specimen{exchanges: []exchange{e}, isBare: true}
}

func (s specimen) last() exchange { return s.exchanges[len(s.exchanges)-1] }

// with returns the specimen with one of its exchanges replaced.
func (s specimen) with(index int, e exchange) specimen {
	s.exchanges = slices.Clone(s.exchanges)
	s.exchanges[index] = e
	return s
}

// withEach returns the specimen with a change made to each exchange.
func (s specimen) withEach(change func(*exchange)) specimen {
	s.exchanges = slices.Clone(s.exchanges)
	for i := range s.exchanges {
		change(&s.exchanges[i])
	}
	return s
}

// withTexts returns the specimen with a change made to each text that it would write, in the order of writing.
// The change must not write to its argument.
func (s specimen) withTexts(change func(text []byte) []byte) specimen {
	return s.withEach(func(e *exchange) {
		if !s.isBare {
			e.changeHead(change)
		}
		e.events = slices.Clone(e.events)
		for i := range e.events {
			e.events[i].data = e.changePayload(e.events[i].data, change)
		}
	})
}

func (e *exchange) changeHead(change func([]byte) []byte) {
	if !isPublicURL(*e) {
		e.url = string(change([]byte(e.url)))
	}
	e.request = change(e.request)
	e.header = maps.Clone(e.header)
	for _, name := range slices.Sorted(maps.Keys(e.header)) {
		if !isPublicHeader(name, e.header[name]) {
			e.header[name] = string(change([]byte(e.header[name])))
		}
	}
}

// size counts a specimen's parts.
func (s specimen) size() Size {
	size := Size{Exchanges: len(s.exchanges)}
	for _, e := range s.exchanges {
		for _, each := range e.events {
			if !each.isAside {
				size.Events++
			}
		}
		if !s.isBare {
			size.RequestBytes += len(e.request)
		}
	}
	return size
}

func (s specimen) bytes() ([]byte, error) {
	var out bytes.Buffer
	if s.isBare {
		for _, e := range s.last().events {
			out.Write(e.data)
		}
		return out.Bytes(), nil
	}
	for _, e := range s.exchanges {
		if err := capture.Write(&out, e.recording()); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func (e exchange) recording() *capture.Recording {
	at := capturefile.Epoch + e.headWait
	r := &capture.Recording{Exchange: &stream.Exchange{
		Method:      e.method,
		URL:         e.url,
		RequestBody: e.request,
		Sent:        capturefile.Epoch,
		Status:      e.status,
		Header:      e.header,
		HeadAt:      at,
		Ending:      e.ending,
	}}
	for _, each := range e.events {
		at += each.wait
		r.Reads = append(r.Reads, capture.Read{At: at, Data: each.data})
	}
	r.EndedAt = at + e.endWait
	return r
}

// noEvent stands for a place that is not in a body, such as a request.
const noEvent = -1

// eventAt returns the number of the event on a line of the written specimen, which is in its last exchange.
// Start is the line of that exchange's head, if it is written as a capture.
func (s specimen) eventAt(line, start int) int {
	events := s.last().events
	if line <= start || len(events) == 0 {
		return noEvent
	}
	for _, e := range events {
		if s.isBare {
			start += bytes.Count(e.data, []byte{'\n'})
		} else {
			start++
		}
		if line <= start {
			return e.number
		}
	}
	return events[len(events)-1].number
}
