package cmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/repeat"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/validate"
)

const (
	defaultMaxRequests = 5000
	defaultMaxTokens   = 2_000_000
	maxRepeat          = 1_000_000
	maxConcurrency     = 1000

	redrawEvery = 250 * time.Millisecond
)

// repeatFlags make stats and validate send their requests many times.
type repeatFlags struct {
	options      repeat.Options
	requestsFile string
}

func (f *repeatFlags) define(c *cobra.Command) {
	group(c, "Repeats, for each URL or PROVIDER:MODEL", func(flags *pflag.FlagSet) {
		flags.IntVar(&f.options.Repeat, "repeat", 1, "send each request `N` times")
		flags.StringVar(&f.requestsFile, "requests", "",
			"send the requests in this `FILE`: a JSON body on each line, or a recording")
		flags.IntVar(&f.options.Concurrency, "concurrency", 1, "keep `N` requests in flight")
		flags.StringVar(&f.options.Dir, "dir", "", "keep every capture, in this `FOLDER`")
		flags.IntVar(&f.options.Budget.Requests, "max-requests", defaultMaxRequests, "send at most `N` requests")
		flags.IntVar(&f.options.Budget.Tokens, "max-tokens", defaultMaxTokens, "spend at most `N` output tokens")
	})
}

// firstGiven returns the first of some flags that is on the command line, or "".
func firstGiven(c *cobra.Command, names ...string) string {
	i := slices.IndexFunc(names, c.Flags().Changed)
	if i < 0 {
		return ""
	}
	return "--" + names[i]
}

// areGiven reports whether the command line has any of the flags.
func (f *repeatFlags) areGiven(c *cobra.Command) bool {
	return firstGiven(c, "repeat", "requests", "concurrency", "dir", "max-requests", "max-tokens") != ""
}

func (f *repeatFlags) check(c *cobra.Command, targets []string) error {
	o := f.options
	tuning := firstGiven(c, "concurrency", "dir", "max-requests", "max-tokens")
	ofInputs := firstGiven(c, "stream", "verbose", "include", "by", "since", "until")
	body := firstGiven(c, "data", "json", "data-raw", "data-binary", "prompt", "resend")
	switch {
	case firstGiven(c, "repeat", "requests") == "":
		return errors.New(tuning + " needs --repeat or --requests")
	case len(targets) == 0:
		return errors.New("there is no server to send the requests to; add a URL or PROVIDER:MODEL")
	case o.Repeat < 1 || o.Repeat > maxRepeat:
		return errors.New("--repeat must be from 1 to " + term.Number(maxRepeat))
	case o.Concurrency < 1 || o.Concurrency > maxConcurrency:
		return errors.New("--concurrency must be from 1 to " + term.Number(maxConcurrency))
	case o.Budget.Requests < 1 || o.Budget.Tokens < 1:
		return errors.New("--max-requests and --max-tokens must be at least 1")
	case firstGiven(c, "save") != "":
		return errors.New("--save records one request; for repeats, use --dir FOLDER")
	case ofInputs != "":
		return errors.New(ofInputs + " cannot go with repeats; keep them with --dir, and then read that folder")
	case f.requestsFile != "" && body != "":
		return errors.New("--requests gives the bodies, so it cannot go with " + body)
	default:
		return nil
	}
}

func (f *repeatFlags) plan(c *cobra.Command, targets []string, inputs *inputFlags) (*repeat.Plan, error) {
	err := f.check(c, targets)
	if err != nil {
		return nil, usageError{err}
	}
	template, settings, err := inputs.connection.resolve()
	if err != nil {
		return nil, err
	}
	err = errors.Join(inputs.body.fill(&template), inputs.readRequest())
	if err != nil {
		return nil, err
	}
	template.Method = inputs.config.Template.Method
	templates, err := f.templates(c.Context(), template)
	if err != nil {
		return nil, err
	}
	config := source.Config{Arguments: targets, Options: inputs.config.Options, Settings: settings}
	return repeat.NewPlan(f.options, config, templates)
}

func (f *repeatFlags) templates(ctx context.Context, common live.Template) ([]live.Template, error) {
	if f.requestsFile == "" {
		return []live.Template{common}, nil
	}
	templates, err := repeat.ReadRequests(ctx, f.requestsFile, common)
	if err != nil {
		return nil, fmt.Errorf("--requests: %w", err)
	}
	isMasked := func(t live.Template) bool { return bytes.Contains(t.Body, []byte(redact.Mask)) }
	if slices.ContainsFunc(templates, isMasked) {
		complain("a recorded body has " + redact.Mask + " in place of a credential, and is sent so")
	}
	return templates, nil
}

// A repeating is a run whose streams are the responses to repeated requests.
type repeating struct {
	*run
	repeats *repeat.Run
	colour  string
}

// A repeatSetup is what a command brings to its repeats.
type repeatSetup struct {
	inputs  *inputFlags
	output  *output
	checker *validate.Checker
	prices  *usage.Prices // may be nil
}

// begin plans the repeats, and says what will be sent. It returns nil if there is nothing more to do.
func (f *repeatFlags) begin(c *cobra.Command, targets []string, setup repeatSetup) (*repeating, error) {
	plan, err := f.plan(c, targets, setup.inputs)
	if err != nil {
		return nil, err
	}
	// The default cap is there for a slip of the hand, or a file that holds more than its user thinks.
	if plan.Planned() > plan.Budget.Requests && !c.Flags().Changed("max-requests") {
		return nil, fmt.Errorf("that is %s for a target, and more than %s need --max-requests; nothing was sent",
			term.Count(plan.Planned(), "request"), term.Number(plan.Budget.Requests))
	}
	r := &run{ctx: c.Context(), format: setup.output.format, screen: setup.output.screen()}
	for _, target := range plan.Targets {
		r.groups = append(r.groups, []*source.Input{{Name: target.Name}})
	}
	if setup.inputs.dryRun {
		complain(plan.Announce())
		for _, command := range plan.Commands() {
			r.screen.Println(term.Block(command))
		}
		return nil, r.screen.Flush()
	}
	repeats, err := repeat.NewRun(plan, setup.checker, setup.prices)
	if err != nil {
		return nil, err
	}
	complain(plan.Announce())
	return &repeating{run: r, repeats: repeats, colour: setup.output.colour}, nil
}

// send sends the requests, with their progress on a terminal.
func (r *repeating) send(observers ...stream.Observer) {
	progress := spend.Progress{File: os.Stderr, Colour: r.colour}
	stop := redraw(func() { progress.Draw(r.repeats.Progress()) })
	err := r.repeats.Send(r.ctx, observers...)
	stop()
	progress.Erase()
	if err != nil {
		complain("some captures were not removed: " + err.Error())
	}
	for _, result := range r.repeats.Results {
		r.streams += result.Streams
	}
}

// redraw calls draw now and then, until stop is called.
func redraw(draw func()) (stop func()) {
	ticker := time.NewTicker(redrawEvery)
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-ticker.C:
				draw()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}

// each is [run.each] with a job for each target. Their output waits until the progress is off the terminal.
// A target that stops early counts as an input that was not read, so that no format passes it.
func (r *repeating) each(newJob func(index int, in *source.Input, screen *term.Screen) job) error {
	targets := slices.Concat(r.groups...)
	outputs := make([]bytes.Buffer, len(targets))
	var screens []*term.Screen
	var jobs []job
	var observers []stream.Observer
	for i, in := range targets {
		screens = append(screens, term.NewScreen(&outputs[i], r.screen.Display))
		jobs = append(jobs, newJob(i, in, screens[i]))
		observers = append(observers, jobs[i].Observer)
	}
	r.send(observers...)

	var stdout io.Writer = os.Stdout
	if r.wrapOutput != nil {
		stdout = r.wrapOutput(stdout)
	}
	var errs []error
	for i, j := range jobs {
		if j.last != nil {
			j.last()
		}
		errs = append(errs, screens[i].Flush())
		_, err := outputs[i].WriteTo(stdout)
		errs = append(errs, err)
		if j.finish != nil {
			j.finish()
		}
		if shortfall := r.repeats.Results[i].Shortfall(); shortfall != nil {
			r.reportUnread(targets[i], shortfall)
		}
	}
	return errors.Join(errs...)
}
