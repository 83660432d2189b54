package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/turns"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

type turnsCommand struct {
	inputs  inputFlags
	output  output
	rules   validate.Options
	options turns.Options
	only    int // the number of the one turn to show, or 0

	history *validate.History
}

func newTurns() *cobra.Command {
	var t turnsCommand
	c := &cobra.Command{
		Use:   "turns [INPUT...]",
		Short: "Show conversations, and what the client sent back wrongly",
		Long: `Link recorded exchanges into conversations. For each turn, show what the request
added and changed, what came back, and what the client sent back wrongly.

An INPUT must hold requests as well as replies: the folder of ssescope proxy, a
capture, a HAR file or a cassette. Inputs are read in the order given.

Exit status: 0 if there are no errors; 1 if there are; 2 if an input cannot
be read, or holds no request.`,
		Example: `  ssescope turns sample:kimi-conversation
  ssescope turns captures/ --turn 7
  ssescope turns session.har --format html > turns.html`,
		RunE: t.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.IntVar(&t.only, "turn", 0, "show only turn `N`, with its whole request and reply")
		flags.BoolVar(&t.options.Full, "full", false, "show each turn's new messages, reply and findings in full")
		flags.BoolVar(&t.options.Notes, "notes", false, "also print what is legal but trips some servers or clients")
		flags.BoolVar(&t.rules.Strict, "strict", false, "treat warnings as errors")
		flags.StringSliceVar(&t.rules.Ignore, "ignore", nil, "do not check these `RULES`, such as 'history-cache-*'")
	})
	c.RegisterFlagCompletionFunc("ignore", completeRule)
	t.formats().define(c, &t.output)
	t.inputs.define(c)
	return c
}

// A turnsWriter reads the inputs, and writes their conversations in one format.
type turnsWriter func(*run) (turns.Tally, error)

func (t *turnsCommand) formats() formats[turnsWriter] {
	return formats[turnsWriter]{
		{"text", t.writeText},
		{"json", t.writeJSON},
		{"markdown", t.writeMarkdown},
		{"html", t.writePage},
	}
}

func (t *turnsCommand) run(c *cobra.Command, arguments []string) error {
	if c.Flags().Changed("turn") && t.only < 1 {
		return usageError{errors.New("--turn counts from 1")}
	}
	t.options.Request = t.only > 0
	t.options.Full = t.options.Full || t.only > 0
	r, err := begin(c, arguments, &t.inputs, &t.output)
	if r == nil {
		return err
	}
	return t.write(r, t.formats().chosen(&t.output))
}

// printTurns prints the conversations in some captures, as ssescope turns does. Faults in them are no error.
func printTurns(ctx context.Context, screen *term.Screen, files []string) error {
	groups, err := source.Resolve(&source.Config{Arguments: files})
	if err != nil {
		return err
	}
	var t turnsCommand
	err = t.write(&run{ctx: ctx, groups: groups, screen: screen}, t.writeText)
	if errors.Is(err, exitFault) {
		return nil
	}
	return err
}

func (t *turnsCommand) write(r *run, write turnsWriter) error {
	checker, err := validate.New(t.rules)
	if err != nil {
		return err
	}
	t.history = checker.NewHistory()
	r.keepsRefusals = true
	tally, err := write(r)
	r.faulty = tally.Errors > 0
	err = r.end(err)
	switch {
	case err != nil || tally.Turns > 0:
		return err
	case tally.WithoutRequest == r.streams:
		return errors.New("the input has replies but not their requests; " +
			"record both with ssescope proxy, or see the replies with ssescope inspect")
	default:
		return fmt.Errorf("no conversation has a turn %d", t.only)
	}
}

// gatherTurns reads the inputs in order. It keeps what keep makes of each turn that is to be shown,
// and writes each conversation once it is over.
func gatherTurns[Kept any](
	t *turnsCommand, r *run, keep func(turns.Exchange) Kept, write func(*turns.Conversation[Kept]),
) (turns.Tally, error) {
	gatherer := &turns.Gatherer[Kept]{History: t.history, Only: t.only, Keep: keep, Write: write}
	err := r.each(func(_ int, in *source.Input, _ *term.Screen) job {
		return job{Observer: stream.Observer{Stream: func(s *stream.Stream) {
			in.WaitForEarlier()
			gatherer.Add(s)
		}}}
	})
	gatherer.Close()
	return gatherer.Tally, err
}

func (t *turnsCommand) writeJSON(r *run) (turns.Tally, error) {
	keep := func(exchange turns.Exchange) jsontext.Value {
		object, err := t.options.JSON(exchange)
		r.screen.Fail(err)
		return object
	}
	tally, err := gatherTurns(t, r, keep, func(c *turns.Conversation[jsontext.Value]) { turns.WriteJSON(r.screen, c) })
	if tally.Turns > 0 && tally.WithoutRequest > 0 {
		complain("left out " + term.Count(tally.WithoutRequest, "stream") + " with no request")
	}
	return tally, err
}

func (t *turnsCommand) writeText(r *run) (turns.Tally, error) { return t.draw(r, terminal.Draw) }

func (t *turnsCommand) writeMarkdown(r *run) (turns.Tally, error) { return t.draw(r, markdown.Draw) }

// draw writes each conversation as soon as it is over.
func (t *turnsCommand) draw(r *run, draw view.Draw) (turns.Tally, error) {
	tally, err := gatherTurns(t, r, t.options.Row, func(c *turns.Conversation[view.Row]) {
		r.screen.Fail(draw(r.screen, view.Of(turns.Section(c), view.Gap{})))
	})
	if tally.Turns == 0 {
		return tally, err
	}
	return tally, cmp.Or(err, r.drawVerdicts(draw)(r.screen, view.Of(tally.Verdict(t.options.Notes))))
}

func (t *turnsCommand) writePage(r *run) (turns.Tally, error) {
	t.options.Folds = true
	var sections page.Selection[view.Block]
	tally, err := gatherTurns(t, r, t.options.Row, func(c *turns.Conversation[view.Row]) {
		sections.Add(turns.Section(c), c.Tally.Tone())
	})
	if err != nil || tally.Turns == 0 {
		return tally, err
	}
	verdict := tally.Verdict(true) // a page folds the notes
	if sections.Omitted() > 0 {
		omitted := term.Count(sections.Omitted(), "conversation")
		verdict.Text = view.Join("; ", verdict.Text, view.Words(omitted+" with the least wrong left off this page"))
	}
	document := view.Document{Title: r.title("turns"), Version: version(), Blocks: append(sections.Items(), verdict)}
	return tally, r.drawPage(r.screen, document)
}
