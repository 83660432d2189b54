package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/cmd/internal/clientprobe"
	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/nearest"
	"github.com/ssescope/ssescope/validate"
)

type probeCommand struct {
	config     probe.Config
	connection connectionFlags
	output     output
	client     clientFlags

	models        []string
	dialect       stream.Dialect
	only          []string
	contextTokens int
	costly        bool
	list          bool
	dryRun        bool

	full           bool
	failOn         string
	baselineFile   string
	updateBaseline bool
}

// The values of --fail-on.
const (
	failOnAny        = "any"
	failOnIntroduced = "introduced"
)

func newProbe() *cobra.Command {
	var p probeCommand
	c := &cobra.Command{
		Use:   "probe [flags] (TARGET... | -- COMMAND)",
		Short: "Test whether a server streams right, or a client reads right",
		Long: `Send a server a fixed set of hard requests, and say whether it streams right.
Each result tells a fault of the server from a weak model, and from an option
that is ignored or not supported. --list explains the scenarios.

A TARGET is a base URL with --model, or PROVIDER:MODEL such as qwen:qwen-max.
A URL is tried in each dialect that it answers. Give a server and then its
gateway to see what the gateway breaks, or several providers to compare them.

Requests to a provider cost money. --dry-run shows them, and sends nothing.

With -- COMMAND, ssescope is the server: it runs the command once for each
scenario, and says whether that client reads streams right. "probe --list --"
explains those scenarios.

Exit status: 0 if no fault was found; 1 if one was; 2 if a target, or its
tools, could not be tested at all, or the run was interrupted.`,
		Example: `  ssescope probe http://localhost:8000/v1 --model qwen3
  ssescope probe http://localhost:8000/v1 http://localhost:4000/v1 --model qwen3
  ssescope probe http://localhost:8000/v1 --model qwen3 --baseline known.json
  ssescope probe openai:gpt-4o qwen:qwen-max kimi:kimi-k2.5
  ssescope probe qwen:qwen-max --only call,values --dir captures
  ssescope probe -- python agent.py
  ssescope probe --tool get_weather -- node bot.js`,
		RunE: p.run,
	}
	budget := probe.DefaultBudget()
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&p.models, "model", nil, "the model's `NAME`: once for all the URLs, or once for each")
		choiceFlag(c, &p.dialect, "dialect", "try only this dialect on a URL: %s", probe.Dialects()...)
		flags.StringSliceVar(&p.only, "only", nil, "run only these `SCENARIOS`, and what they build on")
		flags.BoolVar(&p.list, "list", false, "explain the scenarios and the outcomes")
		flags.BoolVar(&p.config.Strict, "strict", false, "make a fault of an ignored option, or a provider's design")
		flags.BoolVar(&p.full, "full", false, "show each problem's advice and curl command, and all warnings")
		p.failOn = failOnAny
		choiceFlag(c, &p.failOn, "fail-on", "which faults fail the run, all or a later target's own: %s",
			failOnAny, failOnIntroduced)
		flags.StringVar(&p.baselineFile, "baseline", "", "accept the problems in this `FILE`, and fail only on others")
		flags.BoolVar(&p.updateBaseline, "update-baseline", false, "write this run's problems to the baseline")
		flags.StringSliceVar(&p.config.Ignore, "ignore", nil, "accept the findings of these `RULES`, such as 'usage-*'")
		flags.StringVar(&p.config.Dir, "dir", "", "keep a capture of each exchange in this `FOLDER`")
		flags.IntVar(&p.config.Budget.Requests, "max-requests", budget.Requests,
			"send at most `N` requests in each dialect")
		flags.IntVar(&p.config.Budget.Tokens, "max-tokens", budget.Tokens,
			"spend at most `N` output tokens in each dialect")
		flags.BoolVar(&p.costly, "costly", false, "also run overflow, which sends a very long prompt")
		flags.IntVar(&p.contextTokens, "context", probe.DefaultContext, "the model's context in `TOKENS`, for overflow")
		flags.BoolVar(&p.dryRun, "dry-run", false, "print each request as a curl command, and send nothing")
	})
	p.client.define(c)
	p.formats().define(c, &p.output)
	group(c, requestFlags, p.connection.define)
	c.RegisterFlagCompletionFunc("only", completeScenario)
	return c
}

func completeScenario(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, s := range slices.Concat(probe.Scenarios(probe.DefaultContext), clientprobe.Scenarios()) {
		names = append(names, cobra.CompletionWithDesc(s.Name, s.Sends))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// A probeWriter writes a report in one format.
type probeWriter func(*term.Screen, *probe.Report) error

func (p *probeCommand) formats() formats[probeWriter] {
	drawn := func(draw view.Draw, layout probe.Layout) probeWriter {
		return func(screen *term.Screen, r *probe.Report) error {
			title := "probe"
			for _, target := range r.Targets {
				title += " " + target.Name
			}
			return draw(screen, view.Document{Title: title, Version: version(), Blocks: r.Describe(layout)})
		}
	}
	// These leave their errors with the screen.
	written := func(write func(*probe.Report, *term.Screen)) probeWriter {
		return func(screen *term.Screen, r *probe.Report) error {
			write(r, screen)
			return nil
		}
	}
	layout := probe.Brief
	if p.full {
		layout = probe.Full
	}
	return formats[probeWriter]{
		{"text", drawn(terminal.Draw, layout)},
		{"json", written((*probe.Report).JSON)},
		{"junit", written((*probe.Report).JUnit)},
		{"markdown", drawn(markdown.Draw, layout)},
		{"html", drawn(page.Draw, probe.Page)},
	}
}

func (p *probeCommand) run(c *cobra.Command, arguments []string) error {
	if c.ArgsLenAtDash() >= 0 {
		return p.client.run(p, c, arguments)
	}
	if p.list {
		return printBlocks(p.output.screen(), probe.List(probe.Scenarios(probe.DefaultContext), probe.Meanings()))
	}
	err := p.configure(arguments)
	if err != nil {
		return err
	}
	plan, err := p.config.Plan()
	if err != nil {
		return err
	}
	if p.dryRun {
		complain(plan.Cost())
		var blocks []view.Block
		for _, request := range plan.Requests {
			blocks = append(blocks, request, view.Gap{})
		}
		return printBlocks(p.output.screen(), blocks)
	}
	return p.report(probe.Rules(), func() (*probe.Report, error) {
		complain(plan.Cost())
		return probe.Run(c.Context(), p.config)
	})
}

// report runs a probe that has rules of its own beside validate's, with its progress on a terminal.
// It holds the results against the baseline, writes them, and gives the exit status.
func (p *probeCommand) report(ownRules []*stream.Rule, run func() (*probe.Report, error)) error {
	known, err := p.openBaseline(slices.Concat(validate.Rules(), ownRules))
	if err != nil {
		return err
	}
	progress := spend.Progress{File: os.Stderr, Colour: p.output.colour}
	p.config.OnProgress = func(r *probe.Report) { progress.Draw(r.Progress()) }
	report, err := run()
	progress.Erase()
	if err != nil {
		return err
	}

	report.OnlyIntroduced = p.failOn == failOnIntroduced
	isComplete := !report.Interrupted && len(report.Shortfalls()) == 0
	if known != nil && (isComplete || !p.updateBaseline) {
		report.Accept(known)
	}
	screen := p.output.screen()
	write := p.formats().chosen(&p.output)
	err = errors.Join(write(screen, report), screen.Flush())
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	// Output that goes to a file would hide why the run failed.
	if !term.IsTerminal(os.Stdout) {
		for _, shortfall := range report.Shortfalls() {
			complain(shortfall)
		}
	}
	err = p.closeBaseline(known, isComplete)
	switch {
	case err != nil:
		return err
	case report.Fails():
		return exitFault
	case !isComplete:
		return exitCannotRun
	default:
		return nil
	}
}

// openBaseline returns nil if no baseline is asked for.
func (p *probeCommand) openBaseline(rules []*stream.Rule) (*baseline.Baseline, error) {
	switch {
	case p.baselineFile != "":
		return p.config.OpenBaseline(p.baselineFile, p.updateBaseline, rules)
	case p.updateBaseline:
		return nil, usageError{errors.New("--update-baseline needs --baseline FILE")}
	default:
		return nil, nil
	}
}

// closeBaseline saves the baseline, or names its entries that no longer occur. Both need a complete run.
func (p *probeCommand) closeBaseline(known *baseline.Baseline, isComplete bool) error {
	switch {
	case p.updateBaseline && isComplete:
		return known.Save()
	case p.updateBaseline:
		complain(p.baselineFile + " was not updated, because the run was not complete")
	case known != nil && isComplete:
		for _, entry := range known.Stale() {
			complain(fmt.Sprintf("%s: %s no longer occurs in %s; --update-baseline removes it",
				p.baselineFile, entry.Rule, entry.Source))
		}
	}
	return nil
}

// checkIgnored refuses a pattern of --ignore that matches none of a probe's own rules, or of validate's.
func (p *probeCommand) checkIgnored(ownRules []*stream.Rule) error {
	for _, pattern := range p.config.Ignore {
		_, err := nearest.Rules(pattern, slices.Concat(validate.Rules(), ownRules))
		if err != nil {
			return err
		}
	}
	return nil
}

// configure checks the arguments and the flags, and completes the configuration from them.
func (p *probeCommand) configure(arguments []string) error {
	const maxContext = 10_000_000
	switch {
	case p.client.tool != "" || len(p.client.variables) > 0:
		return usageError{errors.New("--tool and --env are for a command after --")}
	case len(arguments) == 0:
		return usageError{errors.New("probe needs a target: a base URL with --model, PROVIDER:MODEL, or -- COMMAND")}
	case p.failOn == failOnIntroduced && len(arguments) < 2:
		return usageError{errors.New("--fail-on introduced needs two targets: the server, and then its gateway")}
	case p.config.Budget.Requests < 1 || p.config.Budget.Tokens < 1:
		return usageError{errors.New("--max-requests and --max-tokens must be at least 1")}
	case p.contextTokens < 1 || p.contextTokens > maxContext:
		return usageError{fmt.Errorf("--context must be from 1 to %s", term.Number(maxContext))}
	}

	err := p.checkIgnored(probe.Rules())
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

func printBlocks(screen *term.Screen, blocks []view.Block) error {
	return errors.Join(terminal.Draw(screen, view.Of(blocks...)), screen.Flush())
}
