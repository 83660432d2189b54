package cmd

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

type replayCommand struct {
	inputs inputFlags
	output output
	server serverFlags
	player replay.Player
	gap    time.Duration
	match  bool
}

func newReplay() *cobra.Command {
	p := replayCommand{player: replay.Player{Faults: replay.NoFaults()}}
	c := &cobra.Command{
		Use:   "replay INPUT...",
		Short: "Serve captured streams as an endpoint, with faults on request",
		Long: `Serve captured streams as an endpoint. Each request, to any path, gets the next
one; after the last it begins again. A capture made by --save or proxy keeps its
status, bytes, read boundaries and timing. A request that does not ask for a
stream gets a non-streaming response.

` + aboutInputs,
		Example: `  ssescope replay sample:qwen-tool-calls sample:openai-text
  ssescope replay captures/ --match --speed 10
  ssescope replay sample:openai-text --split 3 --cut-after 8`,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		p.server.define(flags, "127.0.0.1:8485")
		flags.Float64Var(&p.player.Speed, "speed", 1, "multiply the pace by this `FACTOR`; at 0 nothing waits")
		flags.DurationVar(&p.gap, "gap", 20*time.Millisecond, "the `TIME` between events that have no recorded time")
		flags.BoolVar(&p.match, "match", false, "pick the response by its recorded request, and not in turn")
	})
	group(c, faultFlags, p.defineFaults)
	p.output.defineColour(c)
	p.inputs.define(c)
	return c
}

func (p *replayCommand) defineFaults(flags *pflag.FlagSet) {
	faults := &p.player.Faults
	after := func(count *int, name, help string) {
		flags.IntVar(count, name, replay.Never, help)
		flags.Lookup(name).DefValue = "0" // which the help leaves out
	}
	after(&faults.CutAfter, "cut-after", "hang up after `N` events")
	after(&faults.EndAfter, "end-after", "end the body cleanly after `N` events")
	after(&faults.ErrorAfter, "error-after", "send an error after `N` events, and end")
	after(&faults.StallAfter, "stall-after", "go silent after `N` events")
	flags.DurationVar(&faults.Stall, "stall", 0, "go on after a stall of this `TIME`, not when the client leaves")
	flags.IntVar(&faults.Split, "split", 0, "write `N` bytes at a time, with a pause between")
	flags.BoolVar(&faults.DropTerminator, "drop-terminator", false, "leave out [DONE], or the dialect's last event")
}

func (p *replayCommand) run(c *cobra.Command, arguments []string) (err error) {
	if p.player.Speed < 0 {
		return usageError{errors.New("--speed cannot be negative")}
	}
	if p.player.Faults.Stall != 0 && p.player.Faults.StallAfter == replay.Never {
		return usageError{errors.New("--stall needs --stall-after, which says where the stall is")}
	}
	r, err := begin(c, arguments, &p.inputs, &p.output)
	if r == nil {
		return err
	}
	library, err := replay.NewLibrary(p.gap)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, library.Close()) }()

	var numbering *source.Numbering
	for _, in := range slices.Concat(r.groups...) {
		if r.wanted != "" {
			numbering = numbering.Next()
		}
		err := library.Load(r.ctx, in, numbering)
		_, isSkipped := errors.AsType[*source.SkippedError](err)
		if err != nil && !isSkipped {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	r.streams = library.Len()
	switch {
	case r.streams == 0:
		return r.end(nil)
	case p.match && !library.HasRequests():
		return errors.New("--match needs requests, and the input has only responses; record both with ssescope proxy")
	}
	return p.serve(r, library)
}

func (p *replayCommand) serve(r *run, library *replay.Library) error {
	server, err := p.server.listen()
	if err != nil {
		return err
	}
	order := " in turn"
	if p.match {
		order = ", each to the request that fits it"
	}
	r.screen.Println("Base URL: ", r.screen.Paint(term.Bold, server.URL()+"/v1"))
	r.screen.Println("Serving ", term.Count(library.Len(), "response"), order, ". Ctrl-C stops.")
	err = r.screen.Flush()
	if err != nil {
		return err
	}

	log := serve.StartLog(r.screen)
	server.Refused = log.Refused
	handler := &replay.Server{Player: p.player, Library: library, Match: p.match}
	handler.Log = func(line string) { log.Print(term.Line(line)) }
	return errors.Join(server.Serve(r.ctx, handler), log.Close())
}
