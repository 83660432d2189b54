package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/nearest"
)

type diffCommand struct {
	inputs  inputFlags
	output  output
	options diffcmd.Options
}

func newDiff() *cobra.Command {
	var d diffCommand
	c := &cobra.Command{
		Use:   "diff INPUT INPUT [INPUT...]",
		Short: "Compare streams: what a gateway changed, or how providers differ",
		Long: `Compare the two sides of a gateway, several providers, or a stream and a
non-streaming response. Each further input is compared with the first: its
message, how it ended, its errors, and its request. Ids, times, padding and
chunk boundaries do not count, unless --exact is given.

Inputs with many streams are compared pair by pair. If few of their streams
pair, you get one table of each input's habits instead: how its server forms a
stream, such as where it puts the usage, and which clients it breaks.

` + aboutInputs + `

Exit status: 0 if they are the same; 1 if they differ; 2 if an input cannot be
read.`,
		Example: `  ssescope diff sample:openai-text sample:gateway-text
  ssescope diff sample:openai-tool-calls sample:qwen-tool-calls
  ssescope diff openai:gpt-4o qwen:qwen-max -d @sample:tool-calls-request
  ssescope diff openai/ qwen/ kimi/
  ssescope diff --shape last-week.jsonl today.jsonl`,
		RunE: d.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		o := &d.options
		const about = "show what a gateway changed (chunks), how providers differ (providers), " +
			"or whether the answer is the same (meaning)"
		choiceFlag(c, &o.View, "view", about, diff.Views()...)
		flags.IntVarP(&o.Context, "context", "C", 2, "show `N` unchanged rows around each change")
		flags.BoolVar(&o.Unfold, "chunks", false, "show every chunk, and fold nothing")
		flags.StringSliceVar(&o.Ignore, "ignore", nil, "do not count these `FIELDS`, such as usage or request")
		flags.BoolVar(&o.Exact, "exact", false, "count ids, times and chunk boundaries too")
		flags.BoolVar(&o.Shape, "shape", false, "count only the habits of the wire format")
	})
	c.MarkFlagsMutuallyExclusive("exact", "shape")
	c.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(diff.Fields(), cobra.ShellCompDirectiveNoFileComp))
	d.formats().define(c, &d.output)
	d.inputs.define(c)
	return c
}

func (d *diffCommand) formats() formats[func(*run) diffcmd.Writer] {
	drawnBy := func(draw view.Draw) func(*run) diffcmd.Writer {
		return func(r *run) diffcmd.Writer {
			return diffcmd.NewTextWriter(r.screen, r.drawVerdicts(draw), d.options)
		}
	}
	return formats[func(*run) diffcmd.Writer]{
		{"text", drawnBy(terminal.Draw)},
		{"json", func(r *run) diffcmd.Writer { return diffcmd.NewJSONWriter(r.screen) }},
		{"markdown", drawnBy(markdown.Draw)},
		{"html", func(r *run) diffcmd.Writer {
			document := view.Document{Title: r.title("diff"), Version: version()}
			return diffcmd.NewPageWriter(r.screen, r.drawPage, document, d.options)
		}},
	}
}

func (d *diffCommand) run(c *cobra.Command, arguments []string) error {
	tooFew := usageError{errors.New("diff needs two inputs or more; write - for stdin")}
	if len(arguments) < 2 {
		return tooFew
	}
	if err := d.checkIgnored(); err != nil {
		return err
	}
	r, err := begin(c, arguments, &d.inputs, &d.output)
	if r == nil {
		return err
	}
	if len(r.groups) < 2 { // one argument was the other's request
		return tooFew
	}

	sides, wait := readSides(r)
	r.faulty, err = diffcmd.Run(r.names(), sides, r.reportEmpty, d.options, d.formats().chosen(&d.output)(r))
	wait()
	return r.end(err)
}

// checkIgnored refuses a misspelt field, which would otherwise be counted in silence.
func (d *diffCommand) checkIgnored() error {
	if d.options.Exact || d.options.Shape { // these can name any field, or any word of a habit
		return nil
	}
	for _, field := range d.options.Ignore {
		first := field[:strings.IndexAny(field+".", ".[")]
		if !slices.Contains(diff.Fields(), first) {
			return fmt.Errorf("there is no field %q; did you mean %s?", field, nearest.Name(first, diff.Fields()))
		}
	}
	return nil
}

// readSides starts to read all arguments side by side, and returns the tracks of each.
// Wait discards the tracks that are left, and returns when the reading has ended.
func readSides(r *run) (sides []chan *diff.Track, wait func()) {
	const tracksAhead = 16
	for range r.groups {
		sides = append(sides, make(chan *diff.Track, tracksAhead))
	}
	observe := func(argument int, _ *source.Input) stream.Observer {
		return diff.Record(func(t *diff.Track) { sides[argument] <- t })
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.eachArgument(observe, func(argument int) { close(sides[argument]) })
	}()
	return sides, func() {
		for _, side := range sides {
			for range side {
			}
		}
		<-done
	}
}
