// Package proxy forwards requests to one upstream unchanged, and records each exchange.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/record"
)

// A Proxy is an [http.Handler]. It adds no key of its own.
type Proxy struct {
	Upstream *url.URL
	Folder   string
	Insecure bool
	// Variables are the base URL variables of the SDKs that are expected to call.
	Variables []provider.URLVariable

	observers []func(Saved)
	reporting sync.WaitGroup
	hasHTTP2  atomic.Pointer[bool] // whether an upstream without TLS speaks it; nil until that is known

	mutex    sync.Mutex
	count    int
	reported chan struct{} // closed once the observers have seen the latest exchange to end
}

// Saved is an exchange that has ended.
type Saved struct {
	*stream.Exchange
	Number int // from 1, in the order of the requests. The file's name ends in it
	File   string
	Err    error // why the file is incomplete
}

// read passes the streams of the capture to an observer.
func (s Saved) read(observer stream.Observer) {
	file, err := os.Open(s.File)
	if err != nil {
		return // Err has the reason
	}
	defer file.Close()
	options := inspect.Options{Source: s.File, KeepWire: observer.Event != nil}
	_ = inspect.Read(file, options, observer) // other traffic than a model's holds no stream
}

// readTurn is like read, but passes over a request that is not to a model, such as one for telemetry.
func (s Saved) readTurn(observer stream.Observer) {
	hadBody := len(s.RequestBody) > 0 || (s.Omitted != "" && s.Method == http.MethodPost)
	if hadBody && dialect.OfRequest(s.URL, payload.JSON(s.RequestBody).Value()) != nil {
		s.read(observer)
	}
}

// OnSaved adds a function that is called after each exchange, one at a time and in the order in which they ended.
// No client waits for it. It must be called before the proxy serves.
func (p *Proxy) OnSaved(observe func(Saved)) { p.observers = append(p.observers, observe) }

// Serve forwards requests until ctx ends, and returns when every exchange has been saved and reported.
func (p *Proxy) Serve(ctx context.Context, server *serve.Server) error {
	serving, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { cancel(record.Ending{How: stream.Interrupted, Detail: "the proxy was stopped"}) })
	defer p.reporting.Wait()
	return server.Serve(serving, p)
}

// A capture is an exchange that is being saved.
type capture struct {
	*record.Recorder
	saved       Saved
	lastEventAt time.Duration // on a WebSocket
}

// save begins to write an exchange to the next file. If that fails, forwarding goes on.
func (p *Proxy) save(recorder *record.Recorder) *capture {
	p.mutex.Lock()
	p.count++
	number := p.count
	p.mutex.Unlock()

	x := recorder.Exchange
	name := fmt.Sprintf("%s-%04d.jsonl", x.Started.UTC().Format("20060102T150405.000"), number)
	saved := Saved{Exchange: x, Number: number, File: filepath.Join(p.Folder, name)}
	saved.Err = recorder.Save(saved.File)
	return &capture{Recorder: recorder, saved: saved}
}

// finish ends an exchange, unless it has ended already, and reports it once its file is complete.
func (p *Proxy) finish(c *capture, ending record.Ending) {
	c.End(ending)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	previous := p.reported
	reported := make(chan struct{})
	p.reported = reported
	p.reporting.Go(func() {
		defer close(reported)
		c.saved.Err = errors.Join(c.saved.Err, c.Close())
		if previous != nil {
			<-previous
		}
		for _, observe := range p.observers {
			observe(c.saved)
		}
	})
}
