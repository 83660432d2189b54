// Package proxy forwards requests to one upstream unchanged, and records each exchange.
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
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Proxy is an [http.Handler]. It adds no key of its own.
type Proxy struct {
	Upstream  *url.URL
	Folder    string
	Transport http.RoundTripper
	// Done is called after each exchange, on a goroutine that no client waits for.
	// If the file could not be written whole, it gets the error.
	Done func(file string, x *stream.Exchange, err error)

	count    atomic.Int64
	stopping atomic.Bool
	pending  sync.WaitGroup
}

// BasePath returns what a client's base URL should end in.
func (p *Proxy) BasePath() string {
	if strings.HasSuffix(strings.TrimSuffix(p.Upstream.Path, "/"), "/v1") {
		return "/v1"
	}
	return ""
}

// target joins a request's path to the upstream's, without doubling what both have.
func (p *Proxy) target(requested *url.URL) *url.URL {
	base, path := strings.TrimSuffix(p.Upstream.EscapedPath(), "/"), requested.EscapedPath()
	for _, shared := range []string{base, p.BasePath()} {
		if strings.HasPrefix(path+"/", shared+"/") {
			path = path[len(shared):]
			break
		}
	}
	target := *p.Upstream
	target.RawPath = base + path
	target.Path, _ = url.PathUnescape(target.RawPath)
	target.RawQuery = strings.Trim(p.Upstream.RawQuery+"&"+requested.RawQuery, "&")
	return &target
}

// Stopping says that the exchanges which end from now on were interrupted.
func (p *Proxy) Stopping() { p.stopping.Store(true) }

// Wait returns when every exchange has been saved and reported.
func (p *Proxy) Wait() { p.pending.Wait() }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.pending.Add(1)
	// Or the response's first byte closes the request's body, and a transport that is still reading it drops the upstream.
	http.NewResponseController(w).EnableFullDuplex()
	body, _ := io.ReadAll(io.LimitReader(r.Body, limit.EventBytes)) // an error comes again when the rest is forwarded
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	if len(body) >= limit.EventBytes/2 { // its record would be past the limit of a line
		body = nil
	}

	target := p.target(r.URL)
	file := filepath.Join(p.Folder, fmt.Sprintf("%s-%04d.jsonl", time.Now().UTC().Format("20060102T150405.000"), p.count.Add(1)))
	recorder, saveErr := live.Record(file, r.Method, target, r.Header, body)
	if saveErr != nil {
		recorder, _ = live.Record("", r.Method, target, r.Header, body)
	}
	e := &exchange{proxy: p, recorder: recorder, client: r.Context()}
	defer func() { // ReverseProxy panics to pass on a hang-up
		e.end(context.Canceled)
		go func() {
			defer p.pending.Done()
			p.Done(file, recorder.Exchange(), errors.Join(saveErr, recorder.Close()))
		}()
	}()

	w.Header()["Content-Type"] = nil // or net/http would guess one where the upstream sent none
	(&httputil.ReverseProxy{
		Transport: p.Transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite:        func(pr *httputil.ProxyRequest) { aim(pr, target) },
		ModifyResponse: e.watch, ErrorHandler: e.unreachable,
	}).ServeHTTP(w, r)
}

// aim sends a request to the target, with the headers that ReverseProxy takes off in order to set its own.
func aim(pr *httputil.ProxyRequest, target *url.URL) {
	pr.Out.URL, pr.Out.Host = target, ""
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		pr.Out.Header[name] = pr.In.Header[name]
	}
}

// An exchange is one request being forwarded. It stands in for the response's body.
type exchange struct {
	io.ReadCloser
	proxy    *Proxy
	recorder *live.Recorder
	client   context.Context
}

func (e *exchange) watch(response *http.Response) error {
	e.recorder.Head(response)
	if response.StatusCode == http.StatusSwitchingProtocols {
		e.end(io.EOF)
	} else {
		e.ReadCloser, response.Body = response.Body, e
	}
	return nil
}

func (e *exchange) Read(buffer []byte) (int, error) {
	n, err := e.ReadCloser.Read(buffer)
	if n > 0 {
		e.recorder.Read(buffer[:n])
	}
	if err != nil {
		e.end(err)
	}
	return n, err
}

// end records who ended the exchange, the first time that it is called.
func (e *exchange) end(err error) {
	switch {
	case e.recorder.Exchange().Ending != "":
	case err == io.EOF:
		e.recorder.SetEnding(stream.Closed, "")
	case e.proxy.stopping.Load():
		e.recorder.SetEnding(stream.Interrupted, "the proxy was stopped")
	case e.client.Err() != nil || errors.Is(err, context.Canceled):
		e.recorder.SetEnding(stream.ClientHangUp, "")
	default:
		e.recorder.SetEnding(stream.ServerHangUp, err.Error())
	}
}

func (e *exchange) unreachable(w http.ResponseWriter, _ *http.Request, err error) {
	e.end(fmt.Errorf("no response: %w", err))
	failure := new(payload.Members).SetText("message", "ssescope proxy: "+e.recorder.Exchange().EndingDetail).SetText("type", "proxy_error")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadGateway)
	w.Write(new(payload.Members).Set("error", failure.JSON()).JSON())
}
