package cmd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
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

func (p *replayCommand) run(c *cobra.Command, arguments []string) (err error) {
	faults := p.player.Faults
	changesResponses := faults != replay.NoFaults() || p.match || c.Flags().Changed("speed") || c.Flags().Changed("gap")
	switch {
	case p.scenario != "" && (len(arguments) > 0 || changesResponses):
		return usageError{errors.New("--scenario makes its own responses, so it takes no input, pace or fault")}
	case p.scenario != "":
		return p.serve(c.Context(), "the scenario "+term.Line(p.scenario), func(log logFunc) (http.Handler, error) {
			return clientprobe.NewHandler(p.scenario, p.tool, log)
		})
	case p.tool != "":
		return usageError{errors.New("--tool is for a --scenario")}
	case p.player.Speed < 0:
		return usageError{errors.New("--speed cannot be negative")}
	case faults.Stall != 0 && faults.StallAfter == replay.Never:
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
	order := " in turn"
	if p.match {
		order = ", each to the request that fits it"
	}
	return p.serve(r.ctx, term.Count(library.Len(), "response")+order, func(log logFunc) (http.Handler, error) {
		return &replay.Server{Player: p.player, Library: library, Match: p.match, Log: log}, nil
	})
}

// A logFunc takes a line that is not escaped.
type logFunc = func(line string)

func (p *replayCommand) serve(ctx context.Context, what string, newHandler func(logFunc) (http.Handler, error)) error {
	var log *serve.Log // which is started before the first request
	handler, err := newHandler(func(line string) { log.Print(term.Line(line)) })
	if err != nil {
		return err
	}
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

	log = serve.StartLog(screen)
	server.Refused = log.Refused
	return errors.Join(server.Serve(ctx, handler), log.Close())
}

func completeClientScenario(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, scenario := range clientprobe.Scenarios() {
		names = append(names, cobra.CompletionWithDesc(scenario.Name, scenario.Sends))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
