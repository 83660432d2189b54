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
	// Transport, if set, sends the requests. Otherwise each has a connection of its own.
	Transport http.RoundTripper
	// OnHead, if set, is called when the head of a response has come, or it is known that none will.
	OnHead func(*stream.Exchange)
}

// NewTransport returns a transport that leaves bodies as they are sent.
func NewTransport(insecure bool) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression = true
	t.MaxIdleConnsPerHost = t.MaxIdleConns
	t.TLSClientConfig = &tls.Config{InsecureSkipVerify: insecure}
	return t
}

// Send sends a request, and returns once the head of its response has come.
// If save is not "", the exchange is recorded there.
func Send(ctx context.Context, r *Request, settings Settings, save string) (*Response, error) {
	if r.missingKey != nil {
		return nil, r.missingKey
	}
	recorder, err := Record(save, r)
	if err != nil {
		return nil, err
	}
	watch := startWatch(ctx, settings)
	response, err := do(watch.ctx, r, settings)
	watch.heard()
	if err == nil {
		recorder.Head(response)
	}
	if settings.OnHead != nil {
		settings.OnHead(recorder.Exchange())
	}
	if err == nil {
		return newResponse(response.Body, recorder, watch), nil
	}

	how, detail := watch.endingOf(err)
	if how == stream.Closed {
		how = stream.ServerHangUp
		detail = "the server closed the connection"
	}
	watch.stop()
	recorder.SetEnding(how, detail)
	reason := cmp.Or(recorder.Exchange().EndingDetail, string(how))
	return nil, errors.Join(errors.New("no response: "+reason), recorder.Close())
}

func do(ctx context.Context, r *Request, settings Settings) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header = r.Header.Clone()
	request.Host = r.Header.Get("Host")
	client := http.Client{Transport: settings.Transport, CheckRedirect: followWithoutKeys}
	if client.Transport == nil {
		client.Transport = NewTransport(settings.Insecure)
	}
	return client.Do(request)
}

// followWithoutKeys sends another host only the headers that cannot be secret. A key can have any name.
func followWithoutKeys(next *http.Request, via []*http.Request) error {
	const mostRedirects = 10
	if len(via) >= mostRedirects {
		return fmt.Errorf("more than %d redirects", mostRedirects)
	}
	next.Header.Del("Referer") // it would repeat a key in the query
	first := via[0].URL
	if next.URL.Host == first.Host && next.URL.Scheme == first.Scheme {
		return nil
	}
	for name := range next.Header {
		switch name {
		case "Content-Type", "Accept", "Accept-Encoding", "User-Agent":
		default:
			next.Header.Del(name)
		}
	}
	return nil
}

// A timeout is the cause with which a watch ends its request.
type timeout string

func (t timeout) Error() string { return string(t) }

// A watch ends a request that takes too long, or whose server is silent for too long.
type watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	idle                 time.Duration
	idleTimer, lastTimer *time.Timer // nil without that limit
}

func startWatch(ctx context.Context, settings Settings) *watch {
	w := &watch{idle: settings.Idle}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.lastTimer = w.cancelAfter(settings.MaxTime, "--max-time of %s ran out")
	w.idleTimer = w.cancelAfter(settings.Idle, "nothing came for the --idle-timeout of %s")
	return w
}

func (w *watch) cancelAfter(wait time.Duration, format string) *time.Timer {
	if wait <= 0 {
		return nil
	}
	return time.AfterFunc(wait, func() { w.cancel(timeout(fmt.Sprintf(format, wait))) })
}

// listen and heard enclose each wait for the server. Silence counts only between them.
func (w *watch) listen() {
	if w.idleTimer != nil {
		w.idleTimer.Reset(w.idle)
	}
}

func (w *watch) heard() {
	if w.idleTimer != nil {
		w.idleTimer.Stop()
	}
}

func (w *watch) stop() {
	w.heard()
	if w.lastTimer != nil {
		w.lastTimer.Stop()
	}
	w.cancel(nil)
}

// endingOf says what the error of a request or a read means.
func (w *watch) endingOf(err error) (how stream.Ending, detail string) {
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // its text has the URL
		err = wrapped.Err
	}
	waited, timedOut := errors.AsType[timeout](context.Cause(w.ctx))
	switch {
	case err == io.EOF:
		return stream.Closed, ""
	case timedOut:
		return stream.TimedOut, waited.Error()
	case w.ctx.Err() != nil:
		return stream.Interrupted, ""
	}
	return stream.ServerHangUp, err.Error()
}
