package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/probe/probeview"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
)

type probeCommand struct {
	config     probe.Config
	connection connectionFlags
	output     output

	models        []string
	dialect       stream.Dialect
	only          []string
	contextTokens int
	costly        bool
	list          bool
	dryRun        bool
}

func newProbe() *cobra.Command {
	var p probeCommand
	c := &cobra.Command{
		Use:   "probe TARGET [TARGET...]",
		Short: "Send test requests, and say whether a server streams right",
		Long: `Send a server a fixed set of hard requests, and say whether it streams right.
Each result tells a fault of the server from a weak model, and from an option
that is ignored or not supported. --list explains the scenarios.

A TARGET is a base URL with --model, or PROVIDER:MODEL such as qwen:qwen-max.
A URL is tried in each dialect that it answers. Give a server and then its
gateway to see what the gateway breaks, or several providers to compare them.

Requests to a provider cost money. --dry-run shows them, and sends nothing.

Exit status: 0 if no fault was found; 1 if one was; 2 if a target could not be
tested at all, or the run was interrupted.`,
		Example: `  ssescope probe http://localhost:8000/v1 --model qwen3
  ssescope probe http://localhost:8000/v1 http://localhost:4000/v1 --model qwen3
  ssescope probe openai:gpt-4o qwen:qwen-max kimi:kimi-k2.5
  ssescope probe qwen:qwen-max --only call,values --dir captures`,
		RunE: p.run,
	}
	budget := probe.DefaultBudget()
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&p.models, "model", nil, "the model's `NAME`: once for all the URLs, or once for each")
		choiceFlag(c, &p.dialect, "dialect", "try only this dialect on a URL: %s", probe.Dialects()...)
		flags.StringSliceVar(&p.only, "only", nil, "run only these `SCENARIOS`, and what they build on")
		flags.BoolVar(&p.list, "list", false, "explain the scenarios and the outcomes")
		flags.BoolVar(&p.config.Strict, "strict", false, "make an ignored option a fault")
		flags.StringSliceVar(&p.config.Ignore, "ignore", nil, "accept the findings of these `RULES`, such as 'usage-*'")
		flags.StringVar(&p.config.Dir, "dir", "", "keep a capture of each exchange in this `FOLDER`")
		flags.IntVar(&p.config.Budget.Requests, "max-requests", budget.Requests,
			"send at most `N` requests in each dialect")
		flags.IntVar(&p.config.Budget.Tokens, "max-tokens", budget.Tokens,
			"ask for at most `N` output tokens in each dialect")
		flags.BoolVar(&p.costly, "costly", false, "also run overflow, which sends a very long prompt")
		flags.IntVar(&p.contextTokens, "context", probe.DefaultContext, "the model's context in `TOKENS`, for overflow")
		flags.BoolVar(&p.dryRun, "dry-run", false, "print each request as a curl command, and send nothing")
	})
	p.formats().define(c, &p.output)
	group(c, requestFlags, p.connection.define)
	c.RegisterFlagCompletionFunc("only", completeScenario)
	return c
}

func completeScenario(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, s := range probe.Scenarios(probe.DefaultContext) {
		names = append(names, cobra.CompletionWithDesc(s.Name, s.Sends))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// A probeWriter writes a report in one format.
type probeWriter func(*term.Screen, *probe.Report) error

func (p *probeCommand) formats() formats[probeWriter] {
	drawn := func(draw view.Draw, describe func(*probe.Report) []view.Block) probeWriter {
		return func(screen *term.Screen, r *probe.Report) error {
			var names []string
			for _, target := range r.Targets {
				names = append(names, target.Name)
			}
			title := "probe " + strings.Join(names, " ")
			return draw(screen, view.Document{Title: title, Version: version(), Blocks: describe(r)})
		}
	}
	// These leave their errors with the screen.
	written := func(write func(*term.Screen, *probe.Report)) probeWriter {
		return func(screen *term.Screen, r *probe.Report) error {
			write(screen, r)
			return nil
		}
	}
	return formats[probeWriter]{
		{"text", drawn(terminal.Draw, probeview.Report)},
		{"json", written(probeview.JSON)},
		{"junit", written(probeview.JUnit)},
		{"markdown", drawn(markdown.Draw, probeview.Report)},
		{"html", drawn(page.Draw, probeview.Page)},
	}
}

func (p *probeCommand) run(c *cobra.Command, arguments []string) error {
	screen := p.output.screen()
	if p.list {
		scenarios := probeview.List(probe.Scenarios(probe.DefaultContext))
		return printBlocks(screen, slices.Concat(scenarios, []view.Block{view.Gap{}}, probeview.Outcomes()))
	}
	err := p.configure(arguments)
	if err != nil {
		return err
	}
	plan, err := p.config.Plan()
	if err != nil {
		return err
	}
	complain(probeview.Cost(&p.config, plan))
	if p.dryRun {
		return printBlocks(screen, probeview.Plan(plan))
	}

	grid := newLiveGrid(os.Stderr, p.output.colour)
	p.config.OnProgress = grid.draw
	report, err := probe.Run(c.Context(), p.config)
	grid.erase()
	if err != nil {
		return err
	}
	write := p.formats().chosen(&p.output)
	err = errors.Join(write(screen, report), screen.Flush())
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return p.exitStatus(report)
}

// configure checks the arguments and the flags, and completes the configuration from them.
func (p *probeCommand) configure(arguments []string) error {
	const largestContext = 10_000_000
	switch {
	case len(arguments) == 0:
		return usageError{errors.New("probe needs a target: a base URL with --model, or PROVIDER:MODEL")}
	case p.config.Budget.Requests < 1 || p.config.Budget.Tokens < 1:
		return usageError{errors.New("--max-requests and --max-tokens must be at least 1")}
	case p.contextTokens < 1 || p.contextTokens > largestContext:
		return usageError{fmt.Errorf("--context must be from 1 to %s", term.Number(largestContext))}
	}

	err := probe.CheckRules(p.config.Ignore)
	if err != nil {
		return err
	}

	template, settings, err := p.connection.resolve()
	if err != nil {
		return err
	}
	p.config.Settings = settings
	p.config.NewTransport = func() *http.Transport { return live.NewTransport(settings.Insecure) }

	flags := probe.TargetFlags{Models: p.models, Dialect: p.dialect, Template: template}
	p.config.Targets, err = probe.ParseTargets(arguments, flags)
	if err != nil {
		return err
	}
	p.config.Scenarios, err = probe.Choose(probe.Scenarios(p.contextTokens), p.only, p.costly)
	return err
}

func (p *probeCommand) exitStatus(report *probe.Report) error {
	untested := report.UntestedTargets()
	// Output that goes to a file would hide why the run failed.
	if !term.IsTerminal(os.Stdout) {
		for _, target := range untested {
			complain(target.Name + ": nothing could be tested: " + report.ColumnsOf(target)[0].Results[0].Summary)
		}
	}
	switch {
	case report.Count(probe.Fault) > 0:
		return exitFault
	case len(untested) > 0 || report.Interrupted:
		return exitCannotRun
	default:
		return nil
	}
}

func printBlocks(screen *term.Screen, blocks []view.Block) error {
	return errors.Join(terminal.Draw(screen, view.Of(blocks...)), screen.Flush())
}
