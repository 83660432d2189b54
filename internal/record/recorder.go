// Package record times an HTTP exchange as it happens, removes its credentials, and saves it as a capture.
package record

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Recorder records one exchange. Read and End may be called on any goroutine, as they do not touch the exchange.
type Recorder struct {
	// Exchange holds what is known so far. It gets its ending from Close.
	Exchange *stream.Exchange
	Clock    *timed.Clock
	// OnEnd, if set, is called by the first End.
	OnEnd func()

	file *file // nil unless it is saved

	mutex  sync.Mutex
	reads  *timed.Queue // nil unless they are kept
	ending Ending
	endAt  time.Duration
}

// New begins an exchange now.
func New(method string, address *url.URL, header http.Header) *Recorder {
	var secrets redact.Secrets
	x := &stream.Exchange{Method: method, Started: time.Now(), Sent: timed.Epoch}
	x.RequestHeader = secrets.Header(header)
	x.URL = secrets.URL(address.String())
	secrets.Attach(x)
	return &Recorder{Exchange: x, Clock: timed.StartClock()}
}

// SetBody records the request's body, and hides its credentials in what has been recorded already.
func (r *Recorder) SetBody(body []byte) {
	x := r.Exchange
	secrets := redact.SecretsOf(x)
	x.RequestBody = secrets.Body(body, x.RequestHeader["content-encoding"], dialect.Protocols)
	secrets.Attach(x)
	for name, value := range x.Header {
		x.Header[name] = secrets.Text(value)
	}
	if len(body) > 0 && len(x.RequestBody) == 0 {
		r.OmitBody("it cannot be decompressed")
	}
}

// OmitBody leaves out the request's body, and says why.
func (r *Recorder) OmitBody(reason string) {
	r.Exchange.RequestBody = nil
	r.Exchange.Omitted = "the request's body is not recorded, as " + reason
}

// Trace returns the context to send the request with. The clock then starts as the request is written, because
// looking up a name, a handshake and waiting for a free connection are not the server's time.
func (r *Recorder) Trace(ctx context.Context) context.Context {
	var stoppedAt atomic.Int64 // 0 while the clock runs
	stoppedAt.Store(int64(timed.Epoch))
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { stoppedAt.CompareAndSwap(0, int64(r.Clock.Now())) }, // again after a redirect
		WroteHeaders: func() {
			since := time.Duration(stoppedAt.Swap(0))
			if since > 0 {
				r.Clock.Skip(r.Clock.Now() - since)
			}
		},
	})
}

// Head records a response's status and headers.
func (r *Recorder) Head(status int, header http.Header) {
	x := r.Exchange
	x.HeadAt = r.Clock.Now()
	x.Status = status
	x.Header = redact.SecretsOf(x).ResponseHeader(header)
	if r.file != nil {
		r.file.head <- *x
	}
}

// Keep returns a queue that gets the reads of the response's body from now on, as they are, and ends with them.
func (r *Recorder) Keep() *timed.Queue {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.reads = timed.NewQueue()
	return r.reads
}

// Read records bytes of the response's body, and returns their time.
func (r *Recorder) Read(data []byte) time.Duration {
	at := r.Clock.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.reads != nil && r.ending.How == "" && len(data) > 0 {
		r.reads.Add(timed.Read{Data: bytes.Clone(data), At: at})
	}
	return at
}

// End records that the exchange has ended now. Only the first call counts.
func (r *Recorder) End(ending Ending) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.ending.How != "" {
		return
	}
	r.ending = ending
	r.endAt = r.Clock.Now()
	if r.reads != nil {
		r.reads.End(io.EOF)
	}
	if r.OnEnd != nil {
		r.OnEnd()
	}
}

// Close gives the exchange its ending, and finishes the file. The error says what could not be saved.
// An exchange that has not ended was interrupted.
func (r *Recorder) Close() error {
	r.End(Ending{How: stream.Interrupted})
	x := r.Exchange
	x.Ending = r.ending.How
	x.EndingDetail = redact.SecretsOf(x).Text(r.ending.Detail)
	x.EndedAt = r.endAt
	if r.file == nil {
		return nil
	}
	return r.file.close(*x)
}

// An Ending is how a response stopped. It is an error so that it can be the cause of a cancelled context.
type Ending struct {
	How    stream.Ending
	Detail string
}

func (e Ending) Error() string { return cmp.Or(e.Detail, string(e.How)) }

// EndingOf says what the error of a request or a read means, given the request's context.
func EndingOf(ctx context.Context, err error) Ending {
	wrapped, hasURL := errors.AsType[*url.Error](err)
	if hasURL {
		err = wrapped.Err
	}
	cause, hasCause := errors.AsType[Ending](context.Cause(ctx))
	switch {
	case err == io.EOF:
		return Ending{How: stream.Closed}
	case hasCause:
		return cause
	case os.IsTimeout(err), errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Ending{How: stream.TimedOut, Detail: err.Error()}
	case ctx.Err() != nil, errors.Is(err, context.Canceled):
		return Ending{How: stream.ClientHangUp}
	}
	return Ending{How: stream.ServerHangUp, Detail: err.Error()}
}
