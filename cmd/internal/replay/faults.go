package replay

import (
	"bytes"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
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

// A step is one write.
type step struct {
	capture.Read
	stallFirst bool
}

// A script is a response, ready to serve.
type script struct {
	*stream.Exchange
	steps  []step
	hangUp bool
}

const injected = "an error injected by ssescope replay"

var errorEvents = map[stream.Dialect]string{
	stream.Anthropic:       "event: error\n" + `data: {"type":"error","error":{"type":"api_error","message":"` + injected + `"}}` + "\n\n",
	stream.OpenAIResponses: "event: error\n" + `data: {"type":"error","code":"server_error","message":"` + injected + `","param":null}` + "\n\n",
	stream.Gemini:          `data: {"error":{"code":500,"message":"` + injected + `","status":"INTERNAL"}}` + "\r\n\r\n",
	stream.Ollama:          `{"error":"` + injected + `"}` + "\n",
	stream.DashScope:       "event:error\n:HTTP_STATUS/500\n" + `data:{"code":"InternalError","message":"` + injected + `","request_id":""}` + "\n\n",
	stream.OpenAIChat:      `data: {"error":{"message":"` + injected + `","type":"server_error","param":null,"code":null}}` + "\n\n",
	stream.SSE:             "event: error\ndata: " + injected + "\n\n",
}

func (f Faults) script(r *capture.Recording) script {
	s := script{Exchange: r.Exchange, hangUp: r.Ending == stream.ServerHangUp || r.Ending == stream.TimedOut}
	for _, read := range r.Reads {
		s.steps = append(s.steps, step{Read: read})
	}
	if r.Status < 300 && (f.CutAfter != Never || f.ErrorAfter != Never || f.StallAfter != Never || f.DropTerminator) {
		f.byEvent(r, &s)
	}
	if f.Split > 0 {
		var pieces []step
		for _, whole := range s.steps {
			for data := range slices.Chunk(whole.Data, f.Split) {
				pieces = append(pieces, step{capture.Read{At: whole.At, Data: data}, whole.stallFirst})
				whole.stallFirst = false
			}
		}
		s.steps = pieces
	}
	return s
}

// byEvent cuts the body at its events instead of its reads, and applies the faults that count events.
func (f Faults) byEvent(r *capture.Recording, s *script) {
	body := capture.NewBody(r.Reads)
	s.steps = nil
	sent, stopped, stalled := 0, false, false
	observe := func(of *stream.Stream, e *stream.Event) {
		next := step{Read: capture.Read{At: body.Arrival(), Data: bytes.Clone(e.Wire)}, stallFirst: sent == f.StallAfter && !stalled}
		switch {
		case stopped || f.DropTerminator && e.Adds(stream.End):
			return
		case sent == f.CutAfter:
			next.Data, stopped, s.hangUp = nil, true, true
		case sent == f.ErrorAfter:
			next.Data, stopped, s.hangUp = []byte(errorEvents[of.Dialect]), true, false
		case e.HasPayload():
			sent++
		}
		s.steps, stalled = append(s.steps, next), stalled || next.stallFirst
	}
	// A body that holds no stream has no events to send.
	_ = inspect.Read(body, inspect.Options{Exchange: new(stream.Exchange), KeepWire: true}, stream.Observer{Event: observe})
}
