// Package probe sends a server a fixed set of hard requests, and judges how it streams.
//
// A [Scenario] is written once, as neutral requests, and each dialect writes them in its own form.
// Every stream goes through all the rules of package validate. Some are also compared with their
// twin, the reply to the same request with streaming off. The package returns data and prints nothing.
package probe

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/validate"
)

// Config says what to test, and what it may cost.
type Config struct {
	Targets   []*Target
	Scenarios []*Scenario // those to report. What they need is run too
	Budget    Cost        // for each dialect of each target
	Strict    bool        // an ignored option is a fault
	Ignore    []string    // ids or patterns of the rules whose findings are accepted
	Dir       string      // where to keep the captures; "" for nowhere

	Settings     live.Settings
	NewTransport func() *http.Transport
	// OnProgress is called after each change to the report, by one goroutine at a time. It may be nil.
	OnProgress func(*Report)
}

// A Cost is a number of requests and of output tokens.
type Cost struct{ Requests, Tokens int }

// DefaultBudget leaves room to repeat requests, and to raise limits for a model that reasons.
func DefaultBudget() Cost { return Cost{Requests: 90, Tokens: 18_000} }

// A prober is one run.
type prober struct {
	Config
	checker *validate.Checker

	mutex  sync.Mutex // held while the report changes or is shown
	report *Report
}

// Run probes the targets side by side, and the dialects of each in turn. If ctx ends, what is left
// is untested. An error means that nothing was sent.
func Run(ctx context.Context, config Config) (*Report, error) {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return nil, err
	}
	p := &prober{Config: config, checker: checker, report: newReport(config)}
	err = p.makeFolders()
	if err != nil {
		return nil, err
	}

	var targets sync.WaitGroup
	for _, target := range config.Targets {
		targets.Go(func() { p.probeTarget(ctx, target) })
	}
	targets.Wait()
	p.report.Interrupted = ctx.Err() != nil
	return p.report, nil
}

func (p *prober) probeTarget(ctx context.Context, target *Target) {
	var targetStop *stop
	answered := false
	for _, column := range p.report.ColumnsOf(target) {
		s := &session{prober: p, ctx: ctx, column: column, stop: targetStop}
		s.run()
		// A key that has worked in one dialect is good, though another dialect may want it in another header.
		if s.stop != nil && s.stop.endsTarget && !answered {
			targetStop = s.stop
		}
		answered = answered || column.Answered()
	}
}

// update changes the report, and shows it.
func (p *prober) update(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
	if p.OnProgress != nil {
		p.OnProgress(p.report)
	}
}

// toRun returns the chosen scenarios and those that they need, each after what it needs.
func (c *Config) toRun() []*Scenario {
	var ordered []*Scenario
	var add func(*Scenario)
	add = func(s *Scenario) {
		if s == nil || slices.Contains(ordered, s) {
			return
		}
		add(s.needs)
		ordered = append(ordered, s)
	}
	for _, s := range c.Scenarios {
		add(s)
	}
	return ordered
}
