package cmd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/clientprobe"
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

	scenario, tool string

	log *serve.Log // is started before the first request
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
  ssescope replay sample:openai-text --split 3 --cut-after 8
  ssescope replay --scenario empty-ids`,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		p.server.define(flags, "127.0.0.1:8485")
		flags.Float64Var(&p.player.Speed, "speed", 1, "multiply the pace by this `FACTOR`; at 0 nothing waits")
		flags.DurationVar(&p.gap, "gap", 20*time.Millisecond, "the `TIME` between events that have no recorded time")
		flags.BoolVar(&p.match, "match", false, "pick the response by its recorded request, and not in turn")
		flags.StringVar(&p.scenario, "scenario", "", "serve the scenario of probe -- COMMAND with this `NAME`")
		flags.StringVar(&p.tool, "tool", "", "in a scenario, call the client's tool with this `NAME`")
	})
	c.RegisterFlagCompletionFunc("scenario", completeClientScenario)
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

func (p *replayCommand) checkFlags(flags *pflag.FlagSet, arguments []string) error {
	faults := p.player.Faults
	changesResponses := faults != replay.NoFaults() || p.match || flags.Changed("speed") || flags.Changed("gap")
	switch {
	case p.scenario != "" && (len(arguments) > 0 || changesResponses):
		return errors.New("--scenario makes its own responses, so it takes no input, pace or fault")
	case p.scenario == "" && p.tool != "":
		return errors.New("--tool is for a --scenario")
	case faults.Stall != 0 && faults.StallAfter == replay.Never:
		return errors.New("--stall needs --stall-after, which says where the stall is")
	}
	amounts := []string{"speed", "gap", "split", "stall", "cut-after", "end-after", "error-after", "stall-after"}
	for _, name := range amounts {
		if flags.Changed(name) && strings.HasPrefix(flags.Lookup(name).Value.String(), "-") {
			return fmt.Errorf("--%s cannot be negative", name)
		}
	}
	return nil
}

func (p *replayCommand) run(c *cobra.Command, arguments []string) error {
	err := p.checkFlags(c.Flags(), arguments)
	if err != nil {
		return usageError{err}
	}
	p.player.Log = func(line string) { p.log.Print(term.Line(line)) }
	if p.scenario != "" {
		handler, err := clientprobe.NewHandler(p.scenario, p.tool, p.player.Log)
		if err != nil {
			return err
		}
		return p.serve(c.Context(), "the scenario "+term.Line(p.scenario), handler)
	}

	r, err := begin(c, arguments, &p.inputs, &p.output)
	if r == nil {
		return err
	}
	library, err := replay.NewLibrary(p.gap)
	if err != nil {
		return err
	}
	defer library.Close()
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

	order := " in turn"
	switch {
	case library.Len() == 0:
		return r.end(nil)
	case p.match && !library.HasRequests():
		return errors.New("--match needs requests, and the input has only responses; record both with ssescope proxy")
	case p.match:
		order = ", each to the request that fits it"
	}
	handler := &replay.Server{Player: p.player, Library: library, Match: p.match}
	return p.serve(r.ctx, term.Count(library.Len(), "response")+order, handler)
}

func (p *replayCommand) serve(ctx context.Context, what string, handler http.Handler) error {
	server, err := p.server.listen()
	if err != nil {
		return err
	}
	screen := p.output.screen()
	screen.Println("Base URL: ", screen.Paint(term.Bold, server.URL()+"/v1"))
	screen.Println("Serving ", what, ". Ctrl-C stops.")
	err = screen.Flush()
	if err != nil {
		return err
	}

	p.log = serve.StartLog(screen)
	server.Refused = p.log.Refused
	return errors.Join(server.Serve(ctx, handler), p.log.Close())
}

func completeClientScenario(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, scenario := range clientprobe.Scenarios() {
		names = append(names, cobra.CompletionWithDesc(scenario.Name, scenario.Sends))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
