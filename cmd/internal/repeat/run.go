package repeat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/schema"
	"github.com/ssescope/ssescope/validate"
)

// minTrial is the fewest requests that must be turned away, with none answered, before a target is given up.
const minTrial = 10

var errInterrupted = errors.New("the run was interrupted")

// A Run sends the requests of a plan, and holds the results.
type Run struct {
	*Plan
	Results []*Result // one for each target

	checker *validate.Checker
	prices  *usage.Prices
	schemas schema.Cache
	folder  string
	lag     stats.Distribution // milliseconds

	mutex sync.Mutex // guards the results and the observers while requests are in flight
}

// NewRun makes a plan ready to send, with a folder for its captures. The prices may be nil.
func NewRun(plan *Plan, checker *validate.Checker, prices *usage.Prices) (*Run, error) {
	err := plan.checkKeys()
	if err != nil {
		return nil, err
	}
	r := &Run{Plan: plan, checker: checker, prices: prices}
	for _, target := range plan.Targets {
		r.Results = append(r.Results, newResult(target, plan.Planned()))
	}
	return r, r.makeFolders()
}

// Send returns when every target has answered or stopped. The targets run side by side, so that a run that is
// interrupted still compares them. Observers, if any, are one for each target, and are called one at a time.
// The error is one in tidying the captures.
func (r *Run) Send(ctx context.Context, observers ...stream.Observer) error {
	var targets, measuring sync.WaitGroup
	running, end := context.WithCancel(ctx)
	measuring.Go(func() { r.measureLag(running) })
	for i, result := range r.Results {
		s := &sender{run: r, result: result, numbersAfter: i * r.Planned()}
		if len(observers) > 0 {
			s.observer = observers[i]
		}
		targets.Go(func() { s.sendAll(ctx) })
	}
	targets.Wait()
	end()
	measuring.Wait()
	return r.removeUnnamedCaptures()
}

// Shortfalls says why each target that stopped early did so. It is nil if none did.
func (r *Run) Shortfalls() error {
	var errs []error
	for _, result := range r.Results {
		if err := result.Shortfall(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", result.Name, err))
		}
	}
	return errors.Join(errs...)
}

// A sender sends the requests of one target.
type sender struct {
	run          *Run
	result       *Result
	observer     stream.Observer
	numbersAfter int // streams are numbered through all targets, as those of several inputs are

	account    spend.Account
	taken      atomic.Int64 // requests that a worker has begun
	turnedAway int          // of the first requests; guarded by the run's mutex
}

func (s *sender) sendAll(ctx context.Context) {
	s.account.Budget = s.run.Budget
	s.account.OnlyRateLimits = true // Any other refusal is a failure, and a retry would hide it.
	s.account.OnWait = s.countWait

	var workers sync.WaitGroup
	for range min(s.run.Concurrency, s.run.Planned()) {
		workers.Go(func() { s.work(ctx) })
	}
	workers.Wait()

	s.run.mutex.Lock()
	defer s.run.mutex.Unlock()
	s.result.spent = s.account.Spent()
	switch {
	case s.account.Stopped() != nil:
		s.result.stopped = s.account.Stopped()
	case s.result.Streams < s.run.Planned():
		s.result.stopped = errInterrupted
	}
}

// work sends one request after another. The clock of each starts when it is written, after any wait of ours.
func (s *sender) work(ctx context.Context) {
	for ctx.Err() == nil && s.account.Stopped() == nil {
		index := int(s.taken.Add(1)) - 1
		if index >= s.run.Planned() {
			return
		}
		err := s.send(ctx, index)
		if err != nil && ctx.Err() == nil {
			s.account.Stop(err)
		}
	}
}

// send sends the request at an index of the plan, and counts the response. Every request is sent once before any is
// sent again. An error stops the target.
func (s *sender) send(ctx context.Context, index int) error {
	request := s.result.requests[index%s.run.requests()]
	number := s.numbersAfter + index + 1
	capture := capture{folder: s.result.folder, number: number}
	// Each request has a connection of its own, so a server's fault in keep-alive does not fail the next one.
	call := spend.Call{
		Request:    request.Request,
		Settings:   s.run.settings,
		TokenLimit: request.tokenLimit,
		Options:    s.result.options,
		Capture:    func(int) string { return capture.nextAttempt() },
		Observe:    func() stream.Observer { return stream.Observer{Event: s.eventObserver(number)} },
	}
	response, err := s.account.Send(ctx, call)

	lost, isLost := errors.AsType[*spend.LostError](err)
	refused, isRefused := errors.AsType[*spend.RefusedError](err)
	var final *stream.Stream
	switch {
	case err == nil:
		final = response.Stream
	case isLost:
		final = lostStream(lost, call.Options)
	case isRefused && refused.Response.Exchange.Status == http.StatusTooManyRequests: // the waits did not help
		final = refused.Response.Stream
	default:
		capture.setAside()
		return err
	}
	final.Number = number
	s.count(index, request, stats.Sample{Stream: final, Capture: capture.path()})
	return nil
}

func (s *sender) eventObserver(number int) func(*stream.Stream, *stream.Event) {
	if s.observer.Event == nil {
		return nil
	}
	return func(open *stream.Stream, e *stream.Event) {
		s.run.mutex.Lock()
		defer s.run.mutex.Unlock()
		open.Number = number
		s.observer.Event(open, e)
	}
}

// lostStream returns what the capture of a request with no response shows: a stream cut before its first event.
func lostStream(lost *spend.LostError, options inspect.Options) *stream.Stream {
	options.Exchange = lost.Exchange
	streams, _ := inspect.ReadAll(strings.NewReader(""), options) // its only error is that there is no stream
	if len(streams) > 0 {
		return streams[0]
	}
	missing := &stream.Stream{Source: options.Source, Exchange: lost.Exchange}
	assemble.MarkMissing(missing, 1, lost.Error())
	return missing
}

func (s *sender) count(index int, request request, sample stats.Sample) {
	sample.Checked = s.run.checker.Check(sample.Stream)
	reply := reply{Sample: sample, request: index % s.run.requests()}
	reply.read(request.tools, &s.run.schemas)

	s.run.mutex.Lock()
	defer s.run.mutex.Unlock()
	s.result.add(reply, s.run.prices)
	s.stopIfInVain(index, sample.Stream)
	if s.observer.Stream != nil {
		s.observer.Stream(sample.Stream)
	}
}

// stopIfInVain stops a target that has turned away all of its first requests, as with a wrong address or model.
// Those include all that were sent at once, because a server under load refuses some long before it answers the others.
func (s *sender) stopIfInVain(index int, final *stream.Stream) {
	trial := min(s.run.Planned(), max(minTrial, s.run.Concurrency, s.run.requests()))
	status := final.Exchange.Status
	isTurnedAway := status == 0 || status/100 == 4
	if index >= trial || !isTurnedAway {
		return
	}
	s.turnedAway++
	if s.turnedAway == trial && len(final.Findings) > 0 {
		s.account.Stop(fmt.Errorf("no request was accepted: %s", final.Findings[0].Message))
	}
}

func (s *sender) countWait(wait time.Duration, _ int) {
	s.run.mutex.Lock()
	defer s.run.mutex.Unlock()
	s.result.retries++
	if wait > time.Until(s.result.resumesAt) {
		s.result.resumesAt = time.Now().Add(wait)
	}
}
