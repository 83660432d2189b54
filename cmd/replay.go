package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/internal/redact"
)

type replayCommand struct {
	inputs inputFlags
	output output
	server serverFlags
	speed  float64
	gap    time.Duration
	faults replay.Faults
}

func newReplay() *cobra.Command {
	p := replayCommand{faults: replay.NoFaults()}
	c := &cobra.Command{
		Use:   "replay INPUT...",
		Short: "Serve captured streams as an endpoint, with faults on request",
		Long: `Serve captured streams as an endpoint. Each request, to any path, gets the next
one; after the last it begins again. A capture made by --save or proxy keeps its
status, bytes, read boundaries and timing.

` + aboutInputs,
		Example: `  ssescope replay sample:qwen-tool-calls sample:openai-text
  ssescope replay captures/ --speed 10
  ssescope replay sample:openai-text --split 3 --cut-after 8`,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		p.server.define(flags, "127.0.0.1:8485")
		flags.Float64Var(&p.speed, "speed", 1, "multiply the pace by this `FACTOR`; at 0 nothing waits")
		flags.DurationVar(&p.gap, "gap", 20*time.Millisecond, "the `TIME` between events that have no recorded time")
	})
	group(c, faultFlags, p.defineFaults)
	p.output.defineColour(c)
	p.inputs.define(c)
	return c
}

func (p *replayCommand) defineFaults(flags *pflag.FlagSet) {
	after := func(count *int, name, help string) {
		flags.IntVar(count, name, replay.Never, help)
		flags.Lookup(name).DefValue = "0" // which the help leaves out
	}
	after(&p.faults.CutAfter, "cut-after", "hang up after `N` events")
	after(&p.faults.ErrorAfter, "error-after", "send an error after `N` events, and end")
	after(&p.faults.StallAfter, "stall-after", "go silent after `N` events")
	flags.DurationVar(&p.faults.Stall, "stall", 0, "go on after a stall of this `TIME`, not when the client leaves")
	flags.IntVar(&p.faults.Split, "split", 0, "write `N` bytes at a time")
	flags.BoolVar(&p.faults.DropTerminator, "drop-terminator", false, "leave out [DONE], or the dialect's last event")
}

func (p *replayCommand) run(c *cobra.Command, arguments []string) (err error) {
	if p.speed < 0 {
		return usageError{errors.New("--speed cannot be negative")}
	}
	if p.faults.Stall != 0 && p.faults.StallAfter == replay.Never {
		return usageError{errors.New("--stall needs --stall-after, which says where the stall is")}
	}
	r, err := begin(c, arguments, &p.inputs, &p.output)
	if r == nil {
		return err
	}
	library, err := replay.NewLibrary(p.faults, p.gap)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, library.Close()) }()

	var numbering *source.Numbering
	for _, in := range slices.Concat(r.groups...) {
		if r.wanted == "" {
			err = library.Load(r.ctx, in)
		} else {
			numbering = numbering.Next()
			err = library.LoadStreams(r.ctx, in, numbering)
		}
		if _, isSkipped := errors.AsType[*source.SkippedError](err); err != nil && !isSkipped {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	r.streams = library.Len()
	if r.streams == 0 {
		return r.end(nil)
	}
	return p.serve(r, library)
}

func (p *replayCommand) serve(r *run, library *replay.Library) error {
	listener, err := p.server.listen()
	if err != nil {
		return err
	}
	r.screen.Println("Base URL: ", r.screen.Paint(term.Bold, "http://"+listener.Addr().String()+"/v1"))
	r.screen.Println("Serving ", term.Count(library.Len(), "response"), " in turn. Ctrl-C stops.")
	if err := r.screen.Flush(); err != nil {
		return err
	}

	log := startLog(r.screen)
	server := &replay.Server{Library: library, Speed: p.speed}
	server.Served = func(request *http.Request, i int) {
		var secrets redact.Secrets
		secrets.Header(request.Header) // the path may repeat a header's key
		asked := request.Method + " " + secrets.URL(request.URL.Path)
		line := fmt.Sprintf("%s  %d of %d  %s", asked, i+1, library.Len(), library.Source(i))
		log.print(term.Line(line))
	}
	return errors.Join(p.server.serve(r.ctx, listener, server, func() {}), log.close())
}
