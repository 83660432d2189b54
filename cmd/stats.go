package cmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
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
		Short: "Total many streams, with percentiles and the commonest findings",
		Long: "Total many streams: outcomes, tokens, tool calls, the commonest findings, and\ntimes where there are any.\n\n" + aboutInputs + `

Exit status: 0, whatever the streams hold; 2 if an input cannot be read.`,
		Example: `  ssescope stats sample:gateway-log
  ssescope stats logs/ --by model
  ssescope stats logs/ --format json | jq .tokens`,
		RunE: s.run,
	}
	group(c, ownFlags, func(*pflag.FlagSet) {
		choiceFlag(c, &s.totals.By, "by", "total by one of %s", "provider", "model", "source")
	})
	s.output.define(c, "json")
	s.inputs.define(c)
	return c
}

func (s *statsCommand) run(c *cobra.Command, arguments []string) error {
	r, err := begin(c, arguments, &s.inputs, &s.output)
	if r == nil {
		return err
	}
	checker, _ := validate.New(validate.Options{})
	err = r.each(func(int, *source.Input, *term.Screen) job {
		own := &stats.Totals{By: s.totals.By}
		return job{
			Observer: stream.Observer{Stream: func(of *stream.Stream) { own.Add(of, checker.Check(of)) }},
			finish:   func() { s.totals.Merge(own) },
		}
	})
	for i, g := range s.totals.Groups() {
		if s.output.format == "json" {
			render.StatsJSON(r.screen, s.totals.By, g)
			continue
		}
		if i > 0 {
			r.screen.Println()
		}
		render.Stats(r.screen, s.totals.By, g)
	}
	return r.end(err)
}
