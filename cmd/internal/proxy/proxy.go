// Package proxy forwards requests to one upstream unchanged, and records each exchange.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/record"
)

// A Proxy is an [http.Handler]. It adds no key of its own.
type Proxy struct {
	Upstream *url.URL
	Folder   string
	Insecure bool
	// Done is called after each exchange, one at a time and in the order in which they ended. No client waits for it.
	Done func(Saved)

	bareVariables []provider.URLVariable // those that were set, and have a BareEndpoint
	pending       sync.WaitGroup

	mutex    sync.Mutex
	count    int
	reported chan struct{} // closed once Done has returned for the latest exchange to end
}

// Saved is an exchange that has ended.
type Saved struct {
	*stream.Exchange
	Number int // from 1, in the order of the requests. The file's name ends in it
	File   string
	Err    error // why the file is incomplete
}

// Serve forwards requests until ctx ends, and returns when every exchange has been saved and reported.
func (p *Proxy) Serve(ctx context.Context, server *serve.Server) error {
	serving, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := func() { cancel(record.Ending{How: stream.Interrupted, Detail: "the proxy was stopped"}) }
	context.AfterFunc(ctx, stop)
	err := server.Serve(serving, p)
	stop()
	p.pending.Wait()
	return err
}

// A capture is an exchange that is being saved.
type capture struct {
	*record.Recorder
	saved Saved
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
	p.pending.Go(func() {
		defer close(reported)
		c.saved.Err = errors.Join(c.saved.Err, c.Close())
		if previous != nil {
			<-previous
		}
		p.Done(c.saved)
	})
}
