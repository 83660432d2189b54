package live

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// DefaultIdle is long enough for a reasoning model that sends nothing while it thinks.
const DefaultIdle = 5 * time.Minute

// Settings say how requests are sent. A timeout of 0 is none.
type Settings struct {
	MaxTime, Idle time.Duration
	Insecure      bool
}

// NewTransport returns a transport that leaves bodies as they are sent.
func NewTransport(insecure bool) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression, t.MaxIdleConnsPerHost = true, t.MaxIdleConns
	t.TLSClientConfig = &tls.Config{InsecureSkipVerify: insecure}
	return t
}

type timeout string

func (t timeout) Error() string { return string(t) }

// A Response is a body that is being received.
type Response struct {
	*Pump
	Exchange *stream.Exchange // its ending is set when the body ends

	recorder *Recorder
	release  func()
}

// Send sends a request, and returns once the head of its response has come. If save is not "", the exchange is recorded there.
func Send(ctx context.Context, r *Request, settings Settings, save string) (*Response, error) {
	if r.keyVariable != "" && r.key == "" {
		return nil, fmt.Errorf("there is no key; set %s", r.keyVariable)
	}
	recorder, err := Record(save, r.Method, r.URL, r.Header, r.Body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	limit := after(settings.MaxTime, cancel, "--max-time of %s ran out")
	idle := after(settings.Idle, cancel, "nothing came for the --idle-timeout of %s")
	release := func() { limit.Stop(); idle.Stop(); cancel(nil) }

	response, err := do(ctx, r, settings)
	if err != nil {
		ending, detail := endingOf(ctx, err)
		if ending == stream.Closed {
			ending, detail = stream.ServerHangUp, "the server closed the connection"
		}
		release()
		recorder.SetEnding(ending, detail)
		return nil, errors.Join(errors.New("no response: "+cmp.Or(recorder.Exchange().EndingDetail, string(ending))), recorder.Close())
	}
	recorder.Head(response)
	body := &Response{Exchange: recorder.Exchange(), recorder: recorder, release: func() { release(); response.Body.Close() }}
	body.Pump = NewPump(context.Background(), response.Body, func(data []byte) time.Duration {
		if settings.Idle > 0 {
			idle.Reset(settings.Idle)
		}
		return recorder.Read(data)
	})
	body.OnEnd = func(err error) error {
		recorder.SetEnding(endingOf(ctx, err))
		return io.EOF
	}
	return body, nil
}

func after(wait time.Duration, cancel context.CancelCauseFunc, format string) *time.Timer {
	timer := time.AfterFunc(max(wait, time.Hour), func() { cancel(timeout(fmt.Sprintf(format, wait))) })
	if timer.Stop(); wait > 0 {
		timer.Reset(wait)
	}
	return timer
}

func do(ctx context.Context, r *Request, settings Settings) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = r.Header.Clone(), r.Header.Get("Host")
	client := http.Client{Transport: NewTransport(settings.Insecure), CheckRedirect: followWithoutKeys}
	return client.Do(request)
}

// followWithoutKeys sends another host only the headers that cannot be secret. A key can have any name.
func followWithoutKeys(next *http.Request, via []*http.Request) error {
	const mostRedirects = 10
	if len(via) >= mostRedirects {
		return fmt.Errorf("more than %d redirects", mostRedirects)
	}
	next.Header.Del("Referer") // it would repeat a key in the query
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		for name := range next.Header {
			if name != "Content-Type" && name != "Accept" && name != "Accept-Encoding" && name != "User-Agent" {
				next.Header.Del(name)
			}
		}
	}
	return nil
}

func endingOf(ctx context.Context, err error) (stream.Ending, string) {
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // its text has the URL
		err = wrapped.Err
	}
	waited, timedOut := errors.AsType[timeout](context.Cause(ctx))
	switch {
	case err == io.EOF:
		return stream.Closed, ""
	case timedOut:
		return stream.TimedOut, waited.Error()
	case ctx.Err() != nil:
		return stream.Interrupted, ""
	}
	return stream.ServerHangUp, err.Error()
}

// Close ends the exchange, and returns any error in recording it.
func (r *Response) Close() error {
	r.release()
	r.Stop()
	r.Wait()
	if r.Exchange.Ending == "" {
		r.recorder.SetEnding(stream.Interrupted, "")
	}
	return r.recorder.Close()
}
