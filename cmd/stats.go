package cmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

type statsCommand struct {
	inputs inputFlags
	output output
	totals stats.Totals
}

func newStats() *cobra.Command {
	var s statsCommand
	c := &cobra.Command{
		Use:   "stats [INPUT...]",
		Short: "Total many streams, and show where they fail most",
		Long: `Total many streams: outcomes, tokens, tool calls, the commonest findings, and
times where there are any. With --by, show one row for each group, worst first,
with an example to pass to --stream.

` + aboutInputs + `

Exit status: 0, whatever the streams hold; 2 if an input cannot be read.`,
		Example: `  ssescope stats sample:gateway-log
  ssescope stats logs/ --by model
  ssescope stats gateway.log --by field:upstream
  ssescope stats gateway.log --by hour
  ssescope stats logs/ --format json | jq .tokens`,
		RunE: s.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.Var(&s.totals.By, "by", "group by provider, model, dialect, source, hour, or a log's field:NAME")
	})
	c.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(stats.Groupings(), cobra.ShellCompDirectiveNoFileComp))
	s.formats().define(c, &s.output)
	s.inputs.define(c)
	return c
}

func (s *statsCommand) formats() formats[func(*term.Screen) error] {
	drawnBy := func(draw view.Draw) func(*term.Screen) error {
		return func(screen *term.Screen) error { return draw(screen, view.Of(stats.Blocks(&s.totals)...)) }
	}
	writeJSON := func(screen *term.Screen) error {
		stats.WriteJSON(screen, &s.totals)
		return nil
	}
	return formats[func(*term.Screen) error]{
		{"text", drawnBy(terminal.Draw)},
		{"json", writeJSON},
		{"markdown", drawnBy(markdown.Draw)},
	}
}

func (s *statsCommand) run(c *cobra.Command, arguments []string) error {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return err
	}
	s.inputs.config.Options.Lean = true
	r, err := begin(c, arguments, &s.inputs, &s.output)
	if r == nil {
		return err
	}
	r.keepsRefusals = true
	// Unless one stream is picked by its number, inputs need not wait for each other: numbers are put right in merging.
	r.numbersEachInput = r.wanted == ""

	err = r.each(func(int, *source.Input, *term.Screen) job {
		own := &stats.Totals{By: s.totals.By}
		add := func(final *stream.Stream) { own.Add(final, checker.Check(final)) }
		merge := func() {
			streamsBefore := 0
			if r.numbersEachInput {
				streamsBefore = r.streams
			}
			s.totals.Merge(own, streamsBefore)
		}
		return job{Observer: stream.Observer{Stream: add}, finish: merge}
	})
	if err == nil {
		err = s.formats().chosen(&s.output)(r.screen)
	}
	return r.end(err)
}
