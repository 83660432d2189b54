package shrink

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/shape"
	"github.com/ssescope/ssescope/internal/timed"
)

// A testCase is a candidate for the result. The finding is in its last exchange.
// It is treated as a value: each change makes a new one, which shares what has not changed.
type testCase struct {
	exchanges []exchange
	// isBare says that it is written as a body, and not as a capture: that of its one response, or of a lone request.
	isBare bool
	// isFile says that its events are the lines of the input as it was saved.
	isFile bool
	// hasUpstream says that it is two exchanges that are read apart: a reply before a gateway, and after it.
	hasUpstream bool
}

// An exchange holds waits, not times, so that leaving out an event makes no gap that the server did not.
type exchange struct {
	// carrier is the dialect that frames it, and whose endpoint it came from. It may be nil.
	carrier  *assemble.Dialect
	isBinary bool
	provider string
	// The declarations are nil where the dialect is not known.
	requestFields, replyFields *shape.Declaration
	counter                    string // the field that numbers its events, or ""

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
	data      []byte
	wait      time.Duration
	output    string // the output that it adds
	number    int    // its place in the input's stream, from 0
	payloads  int    // how many events with a payload came before it there
	isComment bool
}

func exchangeOf(s *stream.Stream, kept []wirebody.Event) exchange {
	x := s.Exchange
	e := exchange{
		carrier:  wirebody.Carrier(s, kept),
		provider: s.Provider,
		method:   http.MethodPost,
		url:      x.URL,
		request:  x.RequestBody,
		status:   x.Status,
		header:   x.Header,
		ending:   stream.Closed,
	}
	// A capture's own words for these are free text.
	if x.Method == http.MethodGet {
		e.method = x.Method
	}
	switch x.Ending {
	case stream.ServerHangUp, stream.ClientHangUp, stream.TimedOut, stream.Interrupted, stream.Unrecorded:
		e.ending = x.Ending
	}
	e.replyFields = dialect.Protocols.Named(s.Dialect)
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
		e.events = append(e.events, event{piece.Data, wait, piece.Said, i, piece.Payloads, piece.IsAside})
	}
	e.isBinary = len(e.events) > 0 && wirebody.BinaryCarrierOf(e.events[0].data) != nil
	e.counter = counterOf(e)
	if s.Timing != nil {
		e.endWait = max(s.Timing.Total-last, 0)
	}
	return e
}

// linesOf returns a file as a test case whose events are its lines.
func linesOf(file []byte, fields *shape.Declaration) testCase {
	e := exchange{replyFields: fields}
	for line := range bytes.Lines(file) {
		isBlank := len(bytes.TrimSpace(line)) == 0
		if isBlank && len(e.events) > 0 {
			last := &e.events[len(e.events)-1]
			last.data = slices.Concat(last.data, line)
		} else {
			e.events = append(e.events, event{data: line, number: len(e.events)})
		}
	}
	return testCase{exchanges: []exchange{e}, isBare: true, isFile: true}
}

func (t testCase) last() exchange { return t.exchanges[len(t.exchanges)-1] }

// hasRequests reports whether the test case is written with its requests.
func (t testCase) hasRequests() bool { return !t.isBare || t.last().isRequestOnly() }

func (e exchange) isRequestOnly() bool { return e.status == 0 && len(e.request) > 0 }

// requestText writes a request that has no response: its body alone, or as a command if its URL matters.
func (e exchange) requestText(isBare bool) []byte {
	if isBare {
		return slices.Concat(bytes.TrimSpace(e.request), []byte("\n"))
	}
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	return []byte("curl " + quoted(e.url) + " -d " + quoted(string(e.request)) + "\n")
}

// with returns the test case with one of its exchanges replaced.
func (t testCase) with(index int, e exchange) testCase {
	t.exchanges = slices.Clone(t.exchanges)
	t.exchanges[index] = e
	return t
}

// withEach returns the test case with a change made to each exchange.
func (t testCase) withEach(change func(*exchange)) testCase {
	t.exchanges = slices.Clone(t.exchanges)
	for i := range t.exchanges {
		change(&t.exchanges[i])
	}
	return t
}

// withTexts returns the test case with a change made to each text that it would write, in the order of writing.
func (t testCase) withTexts(change edit) testCase {
	return t.withEach(func(e *exchange) {
		switch {
		case !t.isBare:
			e.changeHead(change)
		case e.isRequestOnly():
			e.changeRequest(change)
		}
		e.events = slices.Clone(e.events)
		for i := range e.events {
			e.events[i].data = e.changeEvent(e.events[i].data, change)
		}
	})
}

func (e *exchange) changeHead(change edit) {
	changeAll := func(text string) string { return string(change([]byte(text), allPrivate([]byte(text)))) }
	if !isPublicURL(*e) {
		e.url = changeAll(e.url)
	}
	e.changeRequest(change)
	original := e.header
	publicHeader := e.publicHeader()
	e.header = stream.Header{}
	for _, name := range slices.Sorted(maps.Keys(original)) {
		value := original[name]
		switch public := publicHeader[name]; {
		case public == "":
			e.header[changeAll(name)] = changeAll(value)
		case value != public:
			e.header[name] = changeAll(value)
		default:
			e.header[name] = value
		}
	}
}

func (e *exchange) changeRequest(change edit) {
	e.request = change(e.request, spansOfJSON(e.request, e.requestFields))
}

// changeEvent returns an event with a change made to its text. A binary frame gets new lengths and checksums.
func (e exchange) changeEvent(wire []byte, change edit) []byte {
	if !e.isBinary {
		return change(wire, spansOfEvent(wire, e.replyFields))
	}
	return e.carrier.Binary.Rewrite(wire,
		func(headers []byte) []byte { return change(headers, spansOfJSON(headers, e.carrier.Headers)) },
		func(text []byte) []byte { return change(text, spansOfJSON(text, e.replyFields)) })
}

// size counts a test case's parts.
func (t testCase) size() Size {
	size := Size{Exchanges: len(t.exchanges)}
	for _, e := range t.exchanges {
		for _, each := range e.events {
			if !each.isComment {
				size.Events++
			}
		}
		if t.hasRequests() {
			size.RequestBytes += len(e.request)
		}
	}
	return size
}

func (t testCase) bytes() ([]byte, error) {
	if e := t.last(); e.isRequestOnly() && len(t.exchanges) == 1 {
		return e.requestText(t.isBare), nil
	}
	if t.isBare {
		return bytes.Join(t.last().wires(), nil), nil
	}
	var out bytes.Buffer
	for _, e := range t.exchanges {
		if err := capture.Write(&out, e.recording()); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// wires returns the bytes of each event as they are written.
func (e exchange) wires() [][]byte {
	wires := make([][]byte, len(e.events))
	payloads := 0
	for i, each := range e.events {
		wires[i] = each.data
		if !each.isComment {
			wires[i] = e.renumbered(each.data, each.payloads-payloads)
			payloads++
		}
	}
	return wires
}

func (e exchange) bodyBytes() int {
	size := 0
	for _, each := range e.events {
		size += len(each.data)
	}
	return size
}

func (e exchange) recording() *capture.Recording {
	at := timed.Epoch + e.headWait
	r := &capture.Recording{Exchange: &stream.Exchange{
		Method:      e.method,
		URL:         e.url,
		RequestBody: e.request,
		Sent:        timed.Epoch,
		Status:      e.status,
		Header:      e.header,
		HeadAt:      at,
		Ending:      e.ending,
	}}
	for i, data := range e.wires() {
		at += e.events[i].wait
		r.Reads = append(r.Reads, capture.Read{At: at, Data: data})
	}
	r.EndedAt = at + e.endWait
	return r
}

// noEvent stands for a place that is not in a body, such as a request.
const noEvent = -1

// eventAt returns the number of the event on a line of the written test case, which is in its last exchange.
// Start is the line of that exchange's head, if it is written as a capture.
func (t testCase) eventAt(line, start int) int {
	events := t.last().events
	if line <= start || len(events) == 0 {
		return noEvent
	}
	for _, e := range events {
		if t.isBare {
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
