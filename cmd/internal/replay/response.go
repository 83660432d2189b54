package replay

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Response is what to send for one request. Its times count from the request.
type Response struct {
	Status int // 0 hangs up without a head
	Header stream.Header
	HeadAt time.Duration
	Writes []timed.Read
	HangUp bool // after the last write, in place of ending the body
}

func endsInHangUp(ending stream.Ending) bool {
	return ending == stream.ServerHangUp || ending == stream.TimedOut
}

// responseOf frames a stream as an HTTP response. Gap is the time between events that have none.
func responseOf(s *stream.Stream, events []wirebody.Event, gap time.Duration) Response {
	r := Response{
		Status: cmp.Or(s.Exchange.Status, http.StatusOK),
		Header: stream.Header{"content-type": wirebody.ContentType(s, events)},
		HangUp: endsInHangUp(s.Exchange.Ending),
	}
	if r.Status == http.StatusSwitchingProtocols { // a WebSocket's messages are sent as events
		r.Status = http.StatusOK
		s.Evidence &^= stream.HasFraming
	}
	if s.Refused() {
		r.Status = cmp.Or(s.Error.Status, http.StatusBadRequest)
	}
	if s.Evidence.Has(stream.HasFraming) {
		maps.Copy(r.Header, s.Exchange.Header)
	}
	for _, piece := range wirebody.Pieces(s, events) {
		at := piece.At
		if s.Timing == nil {
			at = time.Duration(piece.Payloads) * gap
		}
		r.Writes = append(r.Writes, timed.Read{At: at, Data: piece.Data})
	}
	return r
}

// NonStreaming returns what the server would have sent with streaming off.
// A response that is no complete stream has no such form, and is returned as it is.
func (r Response) NonStreaming() Response {
	body := timed.Playback(r.Writes)
	options := inspect.Options{Exchange: &stream.Exchange{Status: r.Status, Header: r.Header}}
	streams, _ := inspect.ReadAll(body, options) // with an error there are none
	if len(streams) != 1 || !streams[0].Complete || streams[0].NonStreaming {
		return r
	}
	completion := inspect.Completion(streams[0])
	if completion == nil {
		return r
	}
	header := stream.Header{}
	maps.Copy(header, r.Header)
	header["content-type"] = "application/json"
	end := body.Arrival()
	return Response{Status: r.Status, Header: header, HeadAt: end, Writes: []timed.Read{{At: end, Data: completion}}}
}

// isEncoded reports whether the body still has the content coding that its header names. Most are recorded decoded.
func (r Response) isEncoded() bool {
	const compared = 16
	decoded, err := coding.Decode(timed.Playback(r.Writes), r.Header["content-encoding"])
	if err != nil {
		return false
	}
	// Only the first bytes matter here, and not whether there are as many as were asked for.
	plain, _ := io.ReadAll(io.LimitReader(decoded, compared))
	recorded, _ := io.ReadAll(io.LimitReader(timed.Playback(r.Writes), compared))
	return !bytes.HasPrefix(recorded, plain)
}
