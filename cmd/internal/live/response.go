package live

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact"
)

// An ending is how and when a body stopped.
type ending struct {
	how    stream.Ending
	detail string
	at     time.Duration
}

// A Response is a body that is being received. It is read decoded, and without credentials.
type Response struct {
	timedReader
	// Exchange gets its ending when Read reaches the end of the body.
	Exchange *stream.Exchange
	// OnWait is called before Read blocks.
	OnWait func()

	raw      io.ReadCloser
	recorder *Recorder
	watch    *watch
	pump     *Pump
	body     *cleanBody
	lines    int    // that Read has passed on
	ending   ending // written by the pump's goroutine before its last read
}

func newResponse(raw io.ReadCloser, recorder *Recorder, watch *watch) *Response {
	r := &Response{Exchange: recorder.Exchange(), raw: raw, recorder: recorder, watch: watch}
	r.next = r.nextClean
	// An interrupt ends the request, which ends the pump after all that has arrived.
	r.pump = startPump(context.Background(), recorder.clock, r.receive)
	r.pump.OnWait = func() {
		if r.OnWait != nil {
			r.OnWait()
		}
	}
	r.body = newCleanBody(&r.pump.timedReader, r.Exchange)
	return r
}

// receive runs on the pump's goroutine, so its times are right however late the body is read.
func (r *Response) receive(buffer []byte) stampedRead {
	r.watch.listen()
	n, err := r.raw.Read(buffer)
	r.watch.heard()
	read := stampedRead{data: buffer[:n], at: r.recorder.Read(buffer[:n])}
	if err != nil {
		r.ending.how, r.ending.detail = r.watch.endingOf(err)
		r.ending.at = read.at
		read.err = io.EOF
	}
	return read
}

func (r *Response) nextClean() stampedRead {
	read, err := r.body.next()
	if err != nil {
		r.recorder.setEnding(r.ending)
		return stampedRead{err: err}
	}
	if read.Echo {
		redact.NoteEcho(r.Exchange, r.lines+1)
	}
	r.lines += bytes.Count(read.Data, []byte{'\n'})
	return stampedRead{data: read.Data, at: read.At}
}

// Close ends the exchange, and returns any error in recording it.
func (r *Response) Close() error {
	r.watch.cancel(nil)
	r.pump.Stop()
	<-r.pump.done
	r.watch.stop()
	r.raw.Close()
	switch {
	case r.ending.how != "":
		r.recorder.setEnding(r.ending)
	default:
		r.recorder.SetEnding(stream.Interrupted, "")
	}
	return r.recorder.Close()
}
