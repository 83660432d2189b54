package cmd

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd"
	"github.com/ssescope/ssescope/cmd/internal/pairing"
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
		Long: `Compare the two sides of a gateway, several providers, or a stream and a whole
reply. Each further input is compared with the first: its message, how it ended,
its errors, and its request. Ids, times, padding and chunk boundaries do not
count, unless --exact is given.

Inputs with many streams are compared pair by pair. If few of their streams
pair, you get one table of each input's habits instead: how its server forms a
stream, such as where it puts the usage.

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
		views := []diff.View{diff.ViewChunks, diff.ViewProviders, diff.ViewMeaning}
		const about = "show what a gateway changed (chunks), how providers differ (providers), " +
			"or whether the answer is the same (meaning)"
		choiceFlag(c, &o.View, "view", about, views...)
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
		{"json", func(r *run) diffcmd.Writer { return diffcmd.NewJSONWriter(r.screen, d.options) }},
		{"markdown", drawnBy(markdown.Draw)},
		{"html", func(r *run) diffcmd.Writer {
			document := view.Document{Title: r.title("diff"), Version: version()}
			return diffcmd.NewPageWriter(r.screen, r.drawPage, document, d.options)
		}},
	}
}

// onePairGrowth is by how many percent the heap may grow between collections, until an input shows a second stream.
// All of a single pair stays in memory to the end, so letting the heap double would only raise the peak.
const onePairGrowth = 30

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

	usualGrowth := debug.SetGCPercent(onePairGrowth)
	sides, wait := readSides(r)
	var inputs []diffcmd.Input
	var streams []*pairing.Input
	for i, name := range r.names() {
		in := pairing.NewInput(sides[i])
		if in.IsEmpty() {
			r.reportEmpty(i)
			continue
		}
		inputs = append(inputs, diffcmd.Input{Letter: diffcmd.Letter(i), Name: name})
		streams = append(streams, in)
	}
	if slices.ContainsFunc(streams, (*pairing.Input).HasSeveral) {
		debug.SetGCPercent(usualGrowth)
	}
	differs, err := d.compare(inputs, streams, d.formats().chosen(&d.output)(r))
	wait()

	r.faulty = differs
	return r.end(err)
}

// checkIgnored refuses a misspelt field, which would otherwise be counted in silence.
func (d *diffCommand) checkIgnored() error {
	if d.options.Exact || d.options.Shape { // these can name any member, or any word of a habit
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

// compare compares the inputs that have streams, and writes the result.
func (d *diffCommand) compare(inputs []diffcmd.Input, streams []*pairing.Input, w diffcmd.Writer) (bool, error) {
	switch len(inputs) {
	case 0:
		return false, nil
	case 1: // one provider's failure does not lose the other's answer
		return false, w.Lone(streams[0].All())
	}

	asksForHabits := d.options.Shape || d.options.View == diff.ViewProviders
	mustPair := d.options.Exact || d.options.View != ""
	if !asksForHabits && pairing.CrossApplication(streams) {
		mustPair = true
		for _, in := range streams {
			in.JoinToolLoops()
		}
	}
	hasSeveral := slices.ContainsFunc(streams, (*pairing.Input).HasSeveral)
	if hasSeveral && (asksForHabits || (!mustPair && !pairing.AreRelated(streams))) {
		survey := &diffcmd.Survey{Unrelated: !asksForHabits}
		for i, input := range inputs {
			survey.Add(input, streams[i].All())
		}
		return survey.Differs(d.options), w.Survey(survey)
	}

	differs := false
	comparisons := func(yield func(diffcmd.Comparison) bool) {
		for group := range pairing.Groups(streams) {
			comparison := diffcmd.Compare(inputs, group, d.options.Options)
			differs = differs || comparison.Differs()
			if !yield(comparison) {
				return
			}
		}
	}
	err := w.Pairs(comparisons, hasSeveral)
	return differs, err
}
