package recording

import (
	"cmp"
	"net/http"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// A capture is an exchange in ssescope's own format, being read.
type capture struct {
	exchange *stream.Exchange
	body     Body            // nil until the response begins
	damaged  *stream.Finding // about the latest record, which is harmless if it is the last: the writer was stopped
}

// InCapture reports whether an exchange of a capture has begun.
func (r *Reader) InCapture() bool { return r.capture != nil }

// MatchesCapture reports whether bare JSON is a record of a capture.
func (r *Reader) MatchesCapture(f *frame.Frame) bool { return r.capture != nil || beginsCapture(f) }

func beginsCapture(f *frame.Frame) bool { return capturefile.IsRequest(f.JSON) && !f.Broken }

// ReadCapture takes a record that matches.
func (r *Reader) ReadCapture(f *frame.Frame) {
	if !beginsCapture(f) {
		r.continueCapture(f)
		return
	}
	r.Close()
	x, err := capturefile.Request(f.JSON)
	if err != nil {
		r.Sink.Fail(err)
		return
	}
	x.RequestLine = f.Line
	r.Totals.Exchanges++
	r.capture = &capture{exchange: x}
}

func (r *Reader) continueCapture(f *frame.Frame) {
	c := r.capture
	var next timed.Read
	isDamaged := f.Broken
	if !isDamaged {
		var err error
		next, err = capturefile.Apply(c.exchange, f.JSON)
		isDamaged = err != nil
	}
	if next.Echo {
		redact.NoteEcho(c.exchange, f.Line)
	}
	responseHasBegun := c.exchange.Status != 0 || len(next.Data) > 0
	isMessage := len(next.Data) > 0 && c.exchange.Status == http.StatusSwitchingProtocols
	if c.body == nil && responseHasBegun && (isMessage || !isOpeningOnly(c.exchange)) && !r.isSkipped(c.exchange) {
		c.exchange.HeadLine = f.Line
		r.openCapturedBody()
	}
	if c.damaged != nil && c.body != nil {
		c.body.Note(*c.damaged)
		c.damaged = nil
	}
	if isDamaged {
		fault := assemble.Unread.At(f.Position, "this record of the capture is damaged")
		c.damaged = &fault
	} else if c.body != nil {
		next.Position = f.Position
		c.body.Write(next)
	}
}

// isOpeningOnly reports whether an exchange only asked for a WebSocket. Each response on one is an exchange of its own.
// A server that has none declines, and the client then uses HTTP.
func isOpeningOnly(x *stream.Exchange) bool {
	isDeclined := x.Status == http.StatusUpgradeRequired ||
		(x.RequestHeader["upgrade"] != "" && (x.Status == http.StatusNotFound || x.Status == http.StatusMethodNotAllowed))
	isAboutSocket := x.Status == http.StatusSwitchingProtocols || isDeclined
	return isAboutSocket && len(x.RequestBody) == 0
}

func (r *Reader) isSkipped(x *stream.Exchange) bool {
	isGet := x.Method == http.MethodGet || x.Method == http.MethodHead
	return r.SkipsFailedGets && isGet && x.RequestHeader["upgrade"] == "" && x.Status >= http.StatusBadRequest
}

func (r *Reader) openCapturedBody() {
	// A line of a capture is a read, which may hold many events.
	r.capture.body = r.OpenCoded(Response{Exchange: r.capture.exchange, IsExact: true, NumberEvents: true})
}

// Close ends the exchange of a capture, if one has begun.
func (r *Reader) Close() {
	c := r.capture
	if c == nil {
		return
	}
	switch {
	case c.body != nil:
		c.body.Close()
	case isOpeningOnly(c.exchange) && c.exchange.Status != http.StatusSwitchingProtocols, r.isSkipped(c.exchange):
	case isOpeningOnly(c.exchange):
		r.Sink.Unrecorded(cmp.Or(c.exchange.Omitted, openingOnly))
	default:
		c.exchange.HeadLine = c.exchange.RequestLine
		r.openCapturedBody()
		c.body.Close()
	}
	r.capture = nil
}
