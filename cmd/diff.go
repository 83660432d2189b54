package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/report"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/validate"
)

type diffCommand struct {
	inputs  inputFlags
	output  output
	options diff.Options
	view    diff.View
	text    render.DiffView
}

func newDiff() *cobra.Command {
	var d diffCommand
	c := &cobra.Command{
		Use:   "diff INPUT INPUT [INPUT...]",
		Short: "Compare streams chunk by chunk",
		Long: `Compare streams: the two sides of a gateway, several providers, or a stream and
a whole reply. Each further input is compared with the first. Ids, times,
padding and chunk boundaries do not count, unless --exact is given.

` + aboutInputs + `

Exit status: 0 if the messages are the same; 1 if they differ; 2 if an input
cannot be read.`,
		Example: `  ssescope diff sample:openai-text sample:gateway-text
  ssescope diff sample:openai-tool-calls sample:qwen-tool-calls
  ssescope diff openai:gpt-4o qwen:qwen-max -d @sample:tool-calls-request
  ssescope diff --shape last-week.jsonl today.jsonl`,
		RunE: d.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		choiceFlag(c, &d.view, "view", "override the choice of view: %s", diff.ViewChunks, diff.ViewProviders, diff.ViewMeaning)
		flags.IntVarP(&d.text.Context, "context", "C", 2, "show `N` unchanged rows around each change")
		flags.BoolVar(&d.text.Chunks, "chunks", false, "show every chunk, and fold nothing")
		flags.StringSliceVar(&d.options.Ignore, "ignore", nil, "do not count these `FIELDS`, such as usage or reasoning")
		flags.BoolVar(&d.options.Exact, "exact", false, "count ids, times and chunk boundaries too")
		flags.BoolVar(&d.options.Shape, "shape", false, "count only the habits of the wire format")
	})
	c.MarkFlagsMutuallyExclusive("exact", "shape")
	c.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(diff.Fields(), cobra.ShellCompDirectiveNoFileComp))
	d.output.define(c, "json", "markdown", "html")
	d.inputs.define(c)
	return c
}

func (d *diffCommand) run(c *cobra.Command, arguments []string) error {
	if len(arguments) < 2 {
		return usageError{errors.New("diff needs two inputs or more; write - for stdin")}
	}
	for _, field := range d.options.Ignore {
		first := field[:strings.IndexAny(field+".", ".[")]
		if !slices.Contains(diff.Fields(), first) && !d.options.Exact && !d.options.Shape { // which can name any member
			return fmt.Errorf("there is no field %q; did you mean %s?", field, validate.Nearest(first, diff.Fields()))
		}
	}
	r, err := begin(c, arguments, &d.inputs, &d.output)
	if r == nil {
		return err
	}
	sides, names, err := d.read(r)
	if err == nil && len(sides) == 1 && r.unreadable { // one provider's failure does not lose the other's answer
		for _, t := range sides[0] {
			if d.output.format == "text" {
				(&render.MessageView{Screen: r.screen}).Stream(t.Stream)
			} else if d.output.format == "json" {
				render.StreamJSON(r.screen, t.Stream)
			}
		}
	} else if err == nil && len(sides) > 1 {
		err = d.show(r, d.compare(sides), names)
	}
	return r.end(err)
}

// read returns the streams and the name of each argument that has any.
func (d *diffCommand) read(r *run) (sides [][]*diff.Track, names []string, err error) {
	tracks := map[*source.Input][]*diff.Track{}
	err = r.each(func(_ int, in *source.Input, _ *term.Screen) job {
		recorder := new(diff.Recorder)
		return job{Observer: recorder.Observer(), finish: func() { tracks[in] = recorder.Tracks() }}
	})
	for i, inputs := range r.groups {
		var side []*diff.Track
		for _, in := range inputs {
			side = append(side, tracks[in]...)
		}
		if len(side) > 0 {
			sides, names = append(sides, side), append(names, r.names()[i])
		} else if !r.unreadable {
			complain(r.names()[i] + ": it has no stream to compare")
			r.unreadable = true
		}
	}
	return sides, names, err
}

// compare holds each stream of the first side against its partner in every other.
func (d *diffCommand) compare(sides [][]*diff.Track) []render.Comparison {
	var all []render.Comparison
	for column, side := range sides[1:] {
		for i, pair := range diff.Pairs(sides[0], side) {
			if pair.A == nil || column == 0 {
				i = len(all)
				all = append(all, render.Comparison{Tracks: make([]*diff.Track, len(sides)), Results: make([]*diff.Result, len(sides)-1)})
			}
			c, result := &all[i], diff.Compare(pair, d.options)
			c.Tracks[0], c.Tracks[column+1], c.Results[column] = pair.A, pair.B, result
			if c.View = cmp.Or(d.view, result.View()); len(sides) > 2 && d.view == "" {
				c.View = diff.ViewProviders
			}
		}
	}
	return all
}

func (d *diffCommand) show(r *run, comparisons []render.Comparison, names []string) error {
	r.faulty = slices.ContainsFunc(comparisons, render.Comparison.Differs)
	d.text.Screen, d.text.Exact, d.text.Shape, d.text.Context = r.screen, d.options.Exact, d.options.Shape, max(0, d.text.Context)
	switch d.output.format {
	case "json":
		for _, c := range comparisons {
			render.DiffJSON(r.screen, c, names)
		}
	case "markdown":
		report.MarkdownDiff(r.screen, comparisons, d.text)
	case "html":
		page := &report.Page{Title: r.title("diff"), Version: version()}
		for _, c := range comparisons {
			if len(comparisons) == 1 || c.Differs() {
				page.AddComparison(c, d.text.Context)
			}
		}
		if len(comparisons) > 1 {
			page.Summary = render.Tally(comparisons)
		}
		return page.Write(r.screen)
	default:
		d.text.Show(comparisons)
	}
	return nil
}
