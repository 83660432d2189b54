package live

import (
	"bytes"
	"context"
	"io"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Response is a body that is being received. It is read decoded, and without credentials.
type Response struct {
	*timed.Reader
	// Exchange gets its ending when Read reaches the end of the body.
	Exchange *stream.Exchange
	// OnWait is called before Read blocks.
	OnWait func()

	raw      io.ReadCloser
	buffer   []byte
	recorder *record.Recorder
	timeouts *timeouts
	pump     *Pump
	body     *record.CleanBody
	lines    int // that Read has passed on
}

func newResponse(raw io.ReadCloser, recorder *record.Recorder, timeouts *timeouts) *Response {
	r := &Response{Exchange: recorder.Exchange, raw: raw, recorder: recorder, timeouts: timeouts}
	r.buffer = make([]byte, responseReadSize)
	r.Reader = timed.NewReader(r.next)
	// An interrupt ends the request, which ends the pump after all that has arrived.
	r.pump = startPump(context.Background(), recorder.Clock, r.receive)
	r.pump.OnWait = func() {
		if r.OnWait != nil {
			r.OnWait()
		}
	}
	r.body = record.Clean(r.pump.Reader, r.Exchange)
	return r
}

// receive runs on the pump's goroutine, so its times are right however late the body is read.
func (r *Response) receive() (timed.Read, error) {
	r.timeouts.startIdle()
	n, err := r.raw.Read(r.buffer)
	r.timeouts.stopIdle()
	read := timed.Read{Data: r.buffer[:n], At: r.recorder.Read(r.buffer[:n])}
	if err != nil {
		r.recorder.End(r.timeouts.endingOf(err))
		return read, io.EOF
	}
	return read, nil
}

func (r *Response) next() (timed.Read, error) {
	read, err := r.body.Next()
	if err != nil {
		_ = r.recorder.Close() // which gives its error again to Close
		return read, err
	}
	if read.Echo {
		redact.NoteEcho(r.Exchange, r.lines+1)
	}
	r.lines += bytes.Count(read.Data, []byte{'\n'})
	return read, nil
}

// Close ends the exchange, and returns any error in recording it.
func (r *Response) Close() error {
	r.timeouts.cancel(nil)
	r.pump.Stop()
	<-r.pump.done
	r.timeouts.stop()
	r.raw.Close()
	return r.recorder.Close()
}
