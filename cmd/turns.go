package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/turns"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

type turnsCommand struct {
	inputs  inputFlags
	output  output
	rules   validate.Options
	options turns.Options
	prices  string // the path of a file

	history *validate.History
}

func newTurns() *cobra.Command {
	var t turnsCommand
	c := &cobra.Command{
		Use:   "turns [INPUT...]",
		Short: "Show an agent's run: tokens, cost, time, and faults in its history",
		Long: `Link recorded exchanges into conversations. For each turn, show what the request
added and changed, what came back, and what the client sent back wrongly. For
each conversation, show what fills the context, what it cost and what was slow.

An INPUT must hold requests as well as replies: the folder of ssescope proxy, a
capture, a HAR file or a cassette. Inputs are read in the order given.

Exit status: 0 if there are no errors; 1 if there are; 2 if an input cannot
be read, or holds no request.`,
		Example: `  ssescope turns sample:kimi-conversation
  ssescope turns captures/ --prices prices.json
  ssescope turns captures/ --conversation 2 --turn 7
  ssescope turns captures/ --system --tools
  ssescope turns session.har --format html > turns.html`,
		RunE: t.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&t.prices, "prices", "", "work out the cost from a `FILE` of prices, in LiteLLM's layout")
		flags.IntVar(&t.options.Conversation, "conversation", 0, "show only conversation `N`")
		flags.IntVar(&t.options.Turn, "turn", 0, "show only turn `N`, with its whole request and reply")
		flags.BoolVar(&t.options.System, "system", false, "show only the system prompt, of the last turn or of --turn")
		flags.BoolVar(&t.options.Tools, "tools", false, "show only the tools' definitions, likewise")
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
	switch {
	case c.Flags().Changed("turn") && t.options.Turn < 1:
		return usageError{errors.New("--turn counts from 1")}
	case c.Flags().Changed("conversation") && t.options.Conversation < 1:
		return usageError{errors.New("--conversation counts from 1")}
	}
	prices, err := usage.LoadPrices(t.prices)
	if err != nil {
		return err
	}
	t.options.Prices = prices
	t.options.Full = t.options.Full || t.options.Turn > 0
	r, err := begin(c, arguments, &t.inputs, &t.output)
	if r == nil {
		return err
	}
	return t.write(r, t.formats().chosen(&t.output))
}

// printTurns prints the conversations in some captures, as ssescope turns does. Faults in them are no error.
func printTurns(ctx context.Context, screen *term.Screen, files []string, prices *usage.Prices) error {
	groups, err := source.Resolve(&source.Config{Arguments: files})
	if err != nil {
		return err
	}
	t := turnsCommand{options: turns.Options{Prices: prices}}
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
	case tally.Omitted != "":
		return errors.New(tally.Omitted)
	case !tally.HasRequests:
		return errors.New("the input has replies but not their requests; " +
			"record both with ssescope proxy, or see the replies with ssescope inspect")
	case t.options.Conversation == 0:
		return fmt.Errorf("no conversation has a turn %d", t.options.Turn)
	case t.options.Turn == 0:
		return fmt.Errorf("there is no conversation %d", t.options.Conversation)
	default:
		return fmt.Errorf("there is no turn %d in a conversation %d", t.options.Turn, t.options.Conversation)
	}
}

// gather reads the inputs in order, and writes each conversation once it is over.
func (t *turnsCommand) gather(r *run, write func(*turns.Run)) (turns.Tally, error) {
	gatherer := &turns.Gatherer{Options: t.options, History: t.history, Write: write}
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
	t.options.JSON = true
	tally, err := t.gather(r, func(conversation *turns.Run) { conversation.WriteJSON(r.screen) })
	if tally.Turns > 0 && tally.WithoutRequest > 0 {
		leftOut := "left out " + term.Count(tally.WithoutRequest, "stream") + " with no request"
		complain(term.Line(words.Join("; ", leftOut, tally.Omitted)))
	}
	return tally, err
}

func (t *turnsCommand) writeText(r *run) (turns.Tally, error) { return t.draw(r, terminal.Draw) }

func (t *turnsCommand) writeMarkdown(r *run) (turns.Tally, error) { return t.draw(r, markdown.Draw) }

func (t *turnsCommand) draw(r *run, draw view.Draw) (turns.Tally, error) {
	tally, err := t.gather(r, func(conversation *turns.Run) {
		r.screen.Fail(draw(r.screen, view.Of(conversation.Section(), view.Gap{})))
	})
	if tally.Turns == 0 {
		return tally, err
	}
	return tally, cmp.Or(err, r.drawVerdicts(draw)(r.screen, view.Of(tally.Verdict(t.options.Notes))))
}

func (t *turnsCommand) writePage(r *run) (turns.Tally, error) {
	gathered := turns.NewPage(t.options, t.history)
	err := r.each(func(_ int, in *source.Input, _ *term.Screen) job {
		var events describe.Recorder
		add := func(s *stream.Stream) {
			in.WaitForEarlier()
			gathered.Add(s, events.Take(s))
		}
		return job{Observer: stream.Observer{Event: events.Event, Stream: add}, keepWire: true}
	})
	blocks, tally := gathered.Blocks()
	if err != nil || tally.Turns == 0 {
		return tally, err
	}
	document := view.Document{Title: r.title("turns"), Version: version(), Blocks: blocks, Full: t.options.Full}
	return tally, r.drawPage(r.screen, document)
}
