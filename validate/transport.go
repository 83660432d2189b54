package validate

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// Transport returns a RoundTripper that sends requests through next, or [http.DefaultTransport] if that is nil,
// and checks the replies of models as they pass. Other responses, such as embeddings and files, are not reported.
//
// The caller gets the same bytes at the same times. When a body ends or is closed, report is called on
// another goroutine with each stream and its findings, which hold none of the request's credentials.
//
// Events are timed as the caller reads them. If it stops reading for more than a quarter of a second,
// their arrival cannot be known and the stream has no timing. Up to 64 MiB of each body is checked.
func (c *Checker) Transport(next http.RoundTripper, report func(*stream.Stream, stream.Findings)) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return &transport{checker: c, next: next, report: report}
}

const (
	maxBodyBytes = 64 << 20
	maxPause     = 250 * time.Millisecond
)

type transport struct {
	checker *Checker
	next    http.RoundTripper
	report  func(*stream.Stream, stream.Findings)
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := record.New(request.Method, request.URL, request.Header)
	// A RoundTripper must not change its request, so this makes a shallow copy.
	sent := request.WithContext(recorder.Trace(request.Context()))
	var requestBody *record.RequestBody
	isUpload := strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/")
	if !isUpload {
		requestBody = record.CopyBody(sent)
	}
	response, err := t.next.RoundTrip(sent)
	if err != nil {
		return response, err
	}
	response.Request = request
	if response.Body == nil || !mayBeReply(request, response) {
		return response, nil
	}

	recorder.Head(response.StatusCode, response.Header)
	reads := recorder.Keep()
	var hasPaused atomic.Bool
	finish := func() {
		if !isUpload {
			recorder.SetCopiedBody(requestBody)
		}
		_ = recorder.Close() // only a file can fail
		t.check(recorder.Exchange, timed.NewReader(reads.Next), hasPaused.Load())
	}
	recorder.OnEnd = func() { go finish() }
	response.Body = recorder.Watch(request.Context(), response.Body, func(away time.Duration) {
		if away > maxPause {
			hasPaused.Store(true)
		}
		if reads.Size() > maxBodyBytes {
			recorder.End(record.Ending{How: stream.Unrecorded, Detail: "only the first 64 MiB are checked"})
		}
	})
	return response, nil
}

// mayBeReply rules out what is plainly no reply of a model, so that it is not copied.
func mayBeReply(request *http.Request, response *http.Response) bool {
	isRedirectOrUpgrade := response.StatusCode < 200 || response.StatusCode/100 == 3
	if isRedirectOrUpgrade {
		return false
	}
	return request.Method == http.MethodPost || isEventStream(response.Header.Get("Content-Type"))
}

// check reports the streams of a body. If the caller paused, the times of its reads are not those of arrival.
func (t *transport) check(x *stream.Exchange, body *timed.Reader, hasPaused bool) {
	asksModel := dialect.OfRequest(x.URL, payload.JSON(x.RequestBody).Value()) != nil
	if !asksModel && !isEventStream(x.Header["content-type"]) {
		return
	}
	options := inspect.Options{Source: x.URL, Exchange: x}
	if !hasPaused {
		options.Clock = body.Arrival
	}
	streams, err := inspect.ReadAll(body, options)
	if len(streams) == 0 && err != nil {
		standIn := &stream.Stream{Source: x.URL, Number: 1, Exchange: x}
		assemble.MarkMissing(standIn, 1, strings.TrimPrefix(err.Error(), "no stream found: "))
		streams = append(streams, standIn)
	}

	found := make([]stream.Findings, len(streams))
	for i, s := range streams {
		if hasPaused {
			s.Timing = nil
		}
		found[i] = t.checker.Check(s)
	}
	redact.SetSecrets(x, nil) // They were kept to be masked in the findings.
	for i, s := range streams {
		t.report(s, found[i])
	}
}
