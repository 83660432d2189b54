package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/redact"
)

// maxWriteTime is the time to pass on one read beyond which the client has stopped reading.
const maxWriteTime = 100 * time.Millisecond

// An exchange is one request being forwarded.
type exchange struct {
	proxy    *Proxy
	request  *http.Request
	body     *record.RequestBody
	recorder *record.Recorder
	capture  *capture // nil until it is saved
	socket   *webSocket
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Without this, the response's first byte closes the request's body, and a transport that is still reading it
	// drops the upstream. Where it is not supported it is not needed.
	_ = http.NewResponseController(w).EnableFullDuplex()

	target := p.target(r.URL)
	e := &exchange{proxy: p, request: r, body: record.CopyBody(r), recorder: record.New(r.Method, target, r.Header)}
	defer e.finish() // ReverseProxy panics to pass on a hang-up

	// A body of unknown length may wait for the response, so it is saved when that begins.
	// So is the opening of a WebSocket, which may need no capture.
	if r.ContentLength >= 0 && !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		readAhead(r)
		e.save()
	}

	transport := p.newTransport(r)
	defer transport.CloseIdleConnections()
	w.Header()["Content-Type"] = nil // or net/http would guess one where the upstream sent none
	forwarder := httputil.ReverseProxy{
		Transport:      transport,
		FlushInterval:  -1,
		ErrorLog:       log.New(io.Discard, "", 0),
		Rewrite:        func(pr *httputil.ProxyRequest) { rewrite(pr, target) },
		ModifyResponse: e.watch,
		ErrorHandler:   e.unreachable,
	}
	forwarder.ServeHTTP(w, r.WithContext(e.recorder.Trace(r.Context())))
}

// readAhead reads a request's body into memory, unless it is too large to save.
func readAhead(r *http.Request) {
	if r.ContentLength <= limit.SavedRequestBytes {
		body, _ := io.ReadAll(r.Body) // the transport fails on a body that is too short
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
}

func (e *exchange) save() {
	if e.capture == nil {
		e.recorder.SetCopiedBody(e.body)
		e.capture = e.proxy.save(e.recorder)
	}
}

func (e *exchange) watch(response *http.Response) error {
	connection, isUpgraded := response.Body.(io.ReadWriteCloser)
	if isUpgraded && response.StatusCode == http.StatusSwitchingProtocols {
		e.socket = e.proxy.watchSocket(e.request, response, connection)
		response.Body = e.socket
		return nil
	}
	e.save()
	e.recorder.Head(response.StatusCode, response.Header)
	e.proxy.keepRedirect(response.Header, e.request.Host)
	response.Body = e.recorder.Watch(e.request.Context(), response.Body, func(writing time.Duration) {
		if writing > maxWriteTime { // the server had to wait, which is no stall
			e.recorder.Clock.Skip(writing)
		}
	})
	return nil
}

func (e *exchange) unreachable(w http.ResponseWriter, _ *http.Request, err error) {
	e.save()
	if err == io.EOF {
		err = errors.New("the server closed the connection")
	}
	ending := record.EndingOf(e.request.Context(), fmt.Errorf("no response: %w", err))
	e.recorder.End(ending)
	reason := redact.SecretsOf(e.recorder.Exchange).Text(ending.Error())
	serve.Refuse(w, http.StatusBadGateway, "ssescope proxy: "+reason)
}

func (e *exchange) finish() {
	if e.socket != nil {
		e.socket.Close()
	}
	if e.capture != nil {
		e.proxy.finish(e.capture, record.EndingOf(e.request.Context(), context.Canceled))
	}
}
