package validate

import (
	"net/http"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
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
	mostBodyBytes = 64 << 20
	longestPause  = 250 * time.Millisecond
)

type transport struct {
	checker *Checker
	next    http.RoundTripper
	report  func(*stream.Stream, stream.Findings)
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	started := time.Now()
	sent := copyBody(request)
	response, err := t.next.RoundTrip(sent.request)
	if err != nil {
		return response, err
	}
	response.Request = request
	if response.Body == nil || !mayBeReply(request, response) {
		return response, nil
	}

	// The caller may change the headers and the URL once this returns, so they are copied now.
	var secrets redact.Secrets
	x := &stream.Exchange{
		RequestHeader: secrets.Header(request.Header),
		Method:        request.Method,
		URL:           secrets.URL(request.URL.String()),
		Status:        response.StatusCode,
		Sent:          capturefile.Epoch,
		HeadAt:        capturefile.Epoch + time.Since(started),
	}
	header := response.Header.Clone()
	response.Body = newTimedBody(request.Context(), response.Body, started, func(got recording) {
		x.RequestBody = secrets.Body(sent.bytes(), x.RequestHeader["content-encoding"], dialect.Protocols)
		secrets.Attach(x)
		x.Header = secrets.ResponseHeader(header)
		x.Ending = got.ending
		x.EndingDetail = secrets.Text(got.endingDetail)
		x.EndedAt = got.endedAt
		t.check(x, got)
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

func (t *transport) check(x *stream.Exchange, got recording) {
	asksModel := dialect.OfRequest(x.URL, payload.JSON(x.RequestBody).Value()) != nil
	if !asksModel && !isEventStream(x.Header["content-type"]) {
		return
	}
	body := &playback{reads: got.reads}
	options := inspect.Options{Source: x.URL, Exchange: x}
	if !got.paused {
		options.Clock = body.clock
	}
	streams, err := inspect.ReadAll(body, options)
	if len(streams) == 0 && err != nil {
		standIn := &stream.Stream{Source: x.URL, Number: 1, Exchange: x}
		assemble.MarkMissing(standIn, 1, strings.TrimPrefix(err.Error(), "no stream found: "))
		streams = append(streams, standIn)
	}

	found := make([]stream.Findings, len(streams))
	for i, s := range streams {
		if got.paused {
			s.Timing = nil
		}
		found[i] = t.checker.Check(s)
	}
	redact.SetSecrets(x, nil) // They were kept to be masked in the findings.
	for i, s := range streams {
		t.report(s, found[i])
	}
}
