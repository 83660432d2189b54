package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/record"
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

// Send sends a request, and returns once the head of its response has come.
// If save is not "", the exchange is recorded there.
func Send(ctx context.Context, r *Request, settings Settings, save string) (*Response, error) {
	if r.missingKey != nil {
		return nil, r.missingKey
	}
	recorder := record.New(r.Method, r.URL, r.Header)
	recorder.SetBody(r.Body)
	if save != "" {
		err := recorder.Save(save)
		if err != nil {
			return nil, err
		}
	}

	timeouts := startTimeouts(ctx, settings)
	if settings.Transport == nil {
		own := NewTransport(settings.Insecure)
		context.AfterFunc(timeouts.ctx, own.CloseIdleConnections)
		settings.Transport = own
	}
	response, err := do(recorder.Trace(timeouts.ctx), r, settings.Transport)
	timeouts.stopIdle()
	if err == nil {
		recorder.Head(response.StatusCode, response.Header)
	}
	if settings.OnHead != nil {
		settings.OnHead(recorder.Exchange)
	}
	if err == nil {
		return newResponse(response.Body, recorder, timeouts), nil
	}

	ending := timeouts.endingOf(err)
	if ending.How == stream.Closed {
		ending = record.Ending{How: stream.ServerHangUp, Detail: "the server closed the connection"}
	}
	timeouts.stop()
	recorder.End(ending)
	saveErr := recorder.Close()
	reason := cmp.Or(recorder.Exchange.EndingDetail, string(ending.How))
	return nil, errors.Join(errors.New("no response: "+reason), saveErr)
}

func do(ctx context.Context, r *Request, transport http.RoundTripper) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header = r.Header.Clone()
	request.Host = r.Header.Get("Host")
	client := http.Client{Transport: transport, CheckRedirect: followWithoutKeys}
	return client.Do(request)
}

// followWithoutKeys sends another host only the headers that cannot be secret. A key can have any name.
func followWithoutKeys(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) >= maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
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

// timeouts ends a request that takes too long, or whose server is silent for too long.
type timeouts struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	idle                  time.Duration
	idleTimer, totalTimer *time.Timer
}

func startTimeouts(ctx context.Context, settings Settings) *timeouts {
	const never = time.Duration(math.MaxInt64)
	t := &timeouts{idle: cmp.Or(max(settings.Idle, 0), never)}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	t.totalTimer = t.cancelAfter(cmp.Or(max(settings.MaxTime, 0), never), "--max-time of %s ran out")
	t.idleTimer = t.cancelAfter(t.idle, "nothing came for the --idle-timeout of %s")
	return t
}

func (t *timeouts) cancelAfter(wait time.Duration, format string) *time.Timer {
	return time.AfterFunc(wait, func() {
		t.cancel(record.Ending{How: stream.TimedOut, Detail: fmt.Sprintf(format, wait)})
	})
}

// startIdle and stopIdle enclose each wait for the server. Silence counts only between them.
func (t *timeouts) startIdle() { t.idleTimer.Reset(t.idle) }

func (t *timeouts) stopIdle() { t.idleTimer.Stop() }

func (t *timeouts) stop() {
	t.stopIdle()
	t.totalTimer.Stop()
	t.cancel(nil)
}

// endingOf says what the error of a request or a read means. The client is ssescope, which leaves only when told to.
func (t *timeouts) endingOf(err error) record.Ending {
	ending := record.EndingOf(t.ctx, err)
	if ending.How == stream.ClientHangUp {
		ending.How = stream.Interrupted
	}
	return ending
}
