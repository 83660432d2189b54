package cmd

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

type statsCommand struct {
	inputs     inputFlags
	repeats    repeatFlags
	output     output
	options    stats.Options
	pricesFile string
}

func newStats() *cobra.Command {
	var s statsCommand
	c := &cobra.Command{
		Use:   "stats [INPUT...]",
		Short: "Measure how often streams fail, in a log or by repeating requests",
		Long: `Total many streams: error rate, commonest faults, time to first token, tokens
and cost. With --by, show a row for each group of a log. With --repeat or
--requests, send the requests to each server, and compare the servers.

Requests to a provider cost money. --dry-run shows them, and sends nothing.

` + aboutInputs + `

Exit status: 0, whatever the streams hold; 2 if an input cannot be read, or the
repeats stop early.`,
		Example: `  ssescope stats sample:gateway-log
  ssescope stats gateway.log --by minute --by field:upstream --since 30m
  ssescope stats before/ after/ --by input
  tail -f gateway.log | ssescope stats --by model
  ssescope stats "$URL" -d @request.json --repeat 100 --concurrency 16
  ssescope stats openai:gpt-4o qwen:qwen-max --requests mine.jsonl --repeat 5`,
		RunE: s.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.Var(&s.options.By, "by",
			"group by provider, model, dialect, source, input, hour, minute, or a log's field:NAME; can be repeated")
		flags.Var(&s.options.Window.Since, "since", "leave out streams before 2026-05-28T20:15, 20:15 (UTC) or 30m ago")
		flags.Var(&s.options.Window.Until, "until", "leave out streams from this time on")
		flags.StringVar(&s.pricesFile, "prices", "", "work out the cost from this `FILE`, in LiteLLM's layout")
	})
	completeFlag(c, "by", cobra.FixedCompletions(stats.Keys(), cobra.ShellCompDirectiveNoFileComp))
	s.repeats.define(c)
	statsFormats().define(c, &s.output)
	s.inputs.define(c)
	return c
}

// A statsResult is the totals of some inputs, or of repeats.
type statsResult struct {
	blocks    func(width int) []view.Block
	writeJSON func(*term.Screen)
}

func statsFormats() formats[func(*term.Screen, statsResult) error] {
	return formats[func(*term.Screen, statsResult) error]{
		{"text", func(screen *term.Screen, result statsResult) error {
			return terminal.Draw(screen, view.Of(result.blocks(screen.Width)...))
		}},
		{"json", func(screen *term.Screen, result statsResult) error {
			result.writeJSON(screen)
			return nil
		}},
		{"markdown", func(screen *term.Screen, result statsResult) error {
			return markdown.Draw(screen, view.Of(result.blocks(0)...))
		}},
	}
}

func (s *statsCommand) run(c *cobra.Command, arguments []string) error {
	err := s.options.Window.Check()
	if err != nil {
		return usageError{err}
	}
	s.options.Prices, err = usage.LoadPrices(s.pricesFile)
	if err != nil {
		return err
	}
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return err
	}
	if s.repeats.areGiven(c) {
		return s.runRepeats(c, arguments, checker)
	}

	s.inputs.config.Options.Lean = true
	r, err := begin(c, arguments, &s.inputs, &s.output)
	if r == nil {
		return err
	}
	totals, err := s.total(r, checker)
	if err == nil {
		err = statsFormats().chosen(&s.output)(r.screen, statsResult{totals.Blocks, totals.WriteJSON})
	}
	return cmp.Or(r.end(err), totals.CheckWindow())
}

// total reads the inputs. The error is one in writing the output.
func (s *statsCommand) total(r *run, checker *validate.Checker) (*stats.Totals, error) {
	r.keepsRefusals = true
	// Unless one stream is picked by its number, inputs need not wait for each other: numbers are put right later.
	r.numbersEachInput = r.wanted == ""
	totals := stats.NewTotals(s.options)
	var mutex sync.Mutex // guards the totals and the progress
	progress := spend.Progress{File: os.Stdout, Colour: s.output.colour}
	stop := func() {}
	if showsProgress(r) {
		stop = redraw(func() {
			mutex.Lock()
			defer mutex.Unlock()
			progress.Draw(totals.Progress(progress.Size()))
		})
	}

	streamsBefore := make([]int, len(slices.Concat(r.groups...)))
	err := r.each(func(index int, in *source.Input, _ *term.Screen) job {
		add := func(final *stream.Stream) {
			sample := stats.Sample{Stream: final, Checked: checker.Check(final), InputIndex: index}
			sample.Input = cmp.Or(in.Folder, in.Name)
			mutex.Lock()
			defer mutex.Unlock()
			totals.Add(sample)
		}
		finish := func() {
			streamsBefore[index] = r.streams
			mutex.Lock()
			defer mutex.Unlock()
			progress.Erase() // A message about the input may follow.
		}
		return job{Observer: stream.Observer{Stream: add}, finish: finish}
	})
	stop()
	progress.Erase()
	if r.numbersEachInput {
		totals.Renumber(streamsBefore)
	}
	return totals, err
}

// showsProgress reports whether a run reads only pipes, as in tail -f log | ssescope stats, and writes to a terminal.
func showsProgress(r *run) bool {
	isNoPipe := func(in *source.Input) bool { return in.Request != nil || !in.IsLive() }
	return r.format == "text" && r.screen.Terminal && !slices.ContainsFunc(slices.Concat(r.groups...), isNoPipe)
}

func (s *statsCommand) runRepeats(c *cobra.Command, targets []string, checker *validate.Checker) error {
	setup := repeatSetup{inputs: &s.inputs, output: &s.output, checker: checker, prices: s.options.Prices}
	r, err := s.repeats.begin(c, targets, setup)
	if r == nil {
		return err
	}
	r.send()
	blocks := func(int) []view.Block { return r.repeats.Blocks() }
	err = statsFormats().chosen(&s.output)(r.screen, statsResult{blocks, r.repeats.WriteJSON})
	shortfalls := r.repeats.Shortfalls()
	if shortfalls == nil || err != nil {
		return r.end(err)
	}
	err = r.screen.Flush()
	isOnTerminal := r.screen.Terminal && r.format == "text" && r.streams > 0
	if err == nil && isOnTerminal {
		return exitCannotRun // the result ends with the reasons
	}
	return cmp.Or(err, shortfalls)
}
