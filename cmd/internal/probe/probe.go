// Package probe sends a server a fixed set of hard requests, judges how it streams, and describes the results.
//
// A [Scenario] is written once, as neutral requests, and each dialect writes them in its own form.
// Every stream goes through all the rules of package validate. Some are also compared with the
// response to the same request with streaming off.
//
// A [Report] does not depend on how its results were got, so the probe of a client fills one in too.
package probe

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/validate"
)

// Config says what to test, and what it may cost.
type Config struct {
	Policy
	Targets   []*Target
	Scenarios []*Scenario // those to report. What they need is run too
	Budget    spend.Cost  // for each dialect of each target
	Dir       string      // where to keep the captures; "" for nowhere

	Settings     live.Settings
	NewTransport func() *http.Transport
	// OnProgress is called after each change to the report, by one goroutine at a time. It may be nil.
	OnProgress func(*Report)
}

// DefaultBudget leaves room to repeat requests, and to raise limits for a model that reasons.
func DefaultBudget() spend.Cost { return spend.Cost{Requests: 90, Tokens: 18_000} }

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
	p := &prober{Config: config, checker: checker, report: config.newReport()}
	for _, column := range p.report.Columns {
		err = spend.MakeFolder(p.folderOf(column))
		if err != nil {
			return nil, err
		}
	}

	var targets sync.WaitGroup
	for _, target := range config.Targets {
		targets.Go(func() { p.probeTarget(ctx, target) })
	}
	targets.Wait()
	p.report.Interrupted = ctx.Err() != nil
	p.report.markIntroduced()
	return p.report, nil
}

func (c *Config) newReport() *Report {
	r := &Report{Targets: c.Targets, Scenarios: c.Scenarios, Meanings: Meanings()}
	for _, target := range c.Targets {
		for _, d := range target.dialects {
			r.Columns = append(r.Columns, &Column{Target: target, Dialect: d.Name, dialect: d})
		}
	}
	return r
}

// folderOf returns the folder of a column's captures, or "" if they are not kept.
func (p *prober) folderOf(column *Column) string {
	switch {
	case p.Dir == "":
		return ""
	case len(p.Targets) > 1:
		return filepath.Join(p.Dir, p.report.letterOf(column.Target), string(column.Dialect))
	default:
		return filepath.Join(p.Dir, string(column.Dialect))
	}
}

func (p *prober) probeTarget(ctx context.Context, target *Target) {
	var targetStop *stop
	answered := false
	for _, column := range p.report.columnsOf(target) {
		s := &session{prober: p, ctx: ctx, column: column, stop: targetStop}
		s.run()
		// A key that has worked in one dialect is good, though another dialect may want it in another header.
		if s.stop != nil && s.stop.endsTarget && !answered {
			targetStop = s.stop
		}
		answered = answered || column.answered()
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
