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
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/provider"
)

// longestSavedRequest keeps the record of a request within the limit of a line, however it is escaped.
const longestSavedRequest = limit.EventBytes / 2

// A Proxy is an [http.Handler]. It adds no key of its own.
type Proxy struct {
	Upstream  *url.URL
	Folder    string
	Transport http.RoundTripper
	// Done is called after each exchange, on a goroutine that no client waits for.
	Done func(Saved)

	count    atomic.Int64
	stopping atomic.Bool
	pending  sync.WaitGroup
}

// Saved is an exchange that has ended.
type Saved struct {
	*stream.Exchange
	Number int // from 1, in the order of the requests. The file's name ends in it
	File   string
	Err    error // why the file is not whole
}

// BasePath returns what a client's base URL should end in.
func (p *Proxy) BasePath() string {
	if path.Base(p.Upstream.Path) == "v1" {
		return "/v1"
	}
	return ""
}

// target joins a request's path to the upstream's, without doubling what both have.
func (p *Proxy) target(requested *url.URL) *url.URL {
	base := strings.TrimSuffix(p.Upstream.EscapedPath(), "/")
	rest := requested.EscapedPath()
	version := "/" + path.Base(base)
	parent := strings.TrimSuffix(base, version)
	switch {
	case isUnder(rest, base):
		base = ""
	case !provider.EndsInVersion(base):
	case isUnder(rest, version):
		base = parent
	case parent != "" && isUnder(rest, parent): // as Azure's SDK calls /openai/deployments beside /openai/v1
		base = ""
	}

	target := *p.Upstream
	target.RawPath = base + rest
	target.Path, _ = url.PathUnescape(target.RawPath) // both halves were escaped by package url
	target.RawQuery = strings.Trim(p.Upstream.RawQuery+"&"+requested.RawQuery, "&")
	return &target
}

func isUnder(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// Stopping says that the exchanges which end from now on were interrupted.
func (p *Proxy) Stopping() { p.stopping.Store(true) }

// Wait returns when every exchange has been saved and reported.
func (p *Proxy) Wait() { p.pending.Wait() }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.pending.Add(1)
	// Without this, the response's first byte closes the request's body, and a transport that is still reading it
	// drops the upstream. Where it is not supported it is not needed.
	_ = http.NewResponseController(w).EnableFullDuplex()

	target := p.target(r.URL)
	request := &live.Request{Method: r.Method, URL: target, Header: r.Header, Body: copyBody(r)}
	saved := Saved{Number: int(p.count.Add(1))}
	name := fmt.Sprintf("%s-%04d.jsonl", time.Now().UTC().Format("20060102T150405.000"), saved.Number)
	saved.File = filepath.Join(p.Folder, name)
	recorder, err := live.Record(saved.File, request)
	if err != nil {
		saved.Err = err
		recorder, _ = live.Record("", request) // which cannot fail
	}

	e := &exchange{proxy: p, recorder: recorder, client: r.Context()}
	defer func() { // ReverseProxy panics to pass on a hang-up
		e.end(context.Canceled)
		go p.finish(saved, recorder)
	}()

	w.Header()["Content-Type"] = nil // or net/http would guess one where the upstream sent none
	forwarder := httputil.ReverseProxy{
		Transport:      p.Transport,
		FlushInterval:  -1,
		ErrorLog:       log.New(io.Discard, "", 0),
		Rewrite:        func(pr *httputil.ProxyRequest) { aim(pr, target) },
		ModifyResponse: e.watch,
		ErrorHandler:   e.unreachable,
	}
	forwarder.ServeHTTP(w, r)
}

func (p *Proxy) finish(saved Saved, recorder *live.Recorder) {
	defer p.pending.Done()
	saved.Err = errors.Join(saved.Err, recorder.Close())
	saved.Exchange = recorder.Exchange()
	p.Done(saved)
}

// copyBody returns a request's body, and leaves it to be read again. One that is too long to save gives nil.
func copyBody(r *http.Request) []byte {
	body, _ := io.ReadAll(io.LimitReader(r.Body, longestSavedRequest)) // an error comes again when the rest is read
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	if len(body) == longestSavedRequest {
		return nil
	}
	return body
}

// aim sends a request to the target, with the headers that ReverseProxy takes off in order to set its own.
func aim(pr *httputil.ProxyRequest, target *url.URL) {
	pr.Out.URL = target
	pr.Out.Host = ""
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		pr.Out.Header[name] = pr.In.Header[name]
	}
}
