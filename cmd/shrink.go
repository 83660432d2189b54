package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/shrink"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/coding"
)

type shrinkCommand struct {
	inputs   inputFlags
	output   output
	rule     string
	keepText bool
}

func newShrink() *cobra.Command {
	var s shrinkCommand
	c := &cobra.Command{
		Use:   "shrink [INPUT...]",
		Short: "Make a small bug report, with nothing private in it",
		Long: `Write the fewest events, and the least request, that still show a finding: by
default the most severe. All but the protocol's own structure is replaced by
placeholders. If the finding depends on some private text, stderr lists it.

Given the two sides of a gateway, upstream first, it says which has the fault,
and shows both if the gateway brings it in.

The result is the stream itself where that shows the finding, and otherwise a
capture. Every command reads both.

` + aboutInputs + `

Exit status: 0 if a result was written; 1 if there is no such finding; 2 if the
input cannot be read.`,
		Example: `  ssescope shrink sample:broken-tool-index
  ssescope shrink captures/ --rule timing-buffered > repro.jsonl
  ssescope shrink sample:broken-markup --format markdown
  ssescope shrink direct.sse gateway.sse --format markdown`,
		RunE: s.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&s.rule, "rule", "", "keep the finding of the rule with this `ID`, which may be one of probe's")
		flags.BoolVar(&s.keepText, "keep-text", false, "leave out events, but scrub only credentials")
	})
	c.RegisterFlagCompletionFunc("rule", completeRule)
	s.formats().define(c, &s.output)
	s.inputs.define(c)
	return c
}

// A shrinkWriter writes a result in one format.
type shrinkWriter struct {
	isPasted bool
	write    func(*term.Screen, *shrink.Result) error
}

func (s *shrinkCommand) formats() formats[shrinkWriter] {
	return formats[shrinkWriter]{
		{"text", shrinkWriter{write: writeShrunk}},
		{"markdown", shrinkWriter{isPasted: true, write: writeIssue}},
	}
}

// writeShrunk writes the exact bytes, unless a terminal would act on them.
func writeShrunk(screen *term.Screen, result *shrink.Result) error {
	text := string(result.Text)
	if term.IsTerminal(os.Stdout) {
		text = term.Block(text)
	}
	_, err := screen.WriteString(text)
	return err
}

func writeIssue(screen *term.Screen, result *shrink.Result) error {
	return markdown.Draw(screen, view.Of(result.Issue(version())...))
}

func (s *shrinkCommand) run(c *cobra.Command, arguments []string) error {
	goal, err := shrink.GoalOf(s.rule)
	if err != nil {
		return err
	}
	r, err := begin(c, arguments, &s.inputs, &s.output)
	if r == nil {
		return err
	}
	r.keepsRefusals = true
	r.printsBytes = true
	collector, err := shrink.NewCollector(goal, len(r.groups))
	if err != nil {
		return err
	}
	err = r.each(func(i int, in *source.Input, _ *term.Screen) job {
		argument := 0
		if i >= len(r.groups[0]) {
			argument = 1 // only two are told apart
		}
		observer := collector.Observer(argument)
		return job{keepWire: true, Observer: stream.Observer{
			Event: func(s *stream.Stream, e *stream.Event) {
				in.WaitForEarlier()
				observer.Event(s, e)
			},
			Stream: func(s *stream.Stream) {
				in.WaitForEarlier()
				observer.Stream(s)
			},
		}}
	})
	if err := r.end(err); err != nil {
		return err
	}

	name, isFound := collector.Source()
	wantsMissing := goal.Rule == nil || goal.Rule == assemble.StreamMissing
	if missing := collector.Missing(); !isFound && missing != "" && wantsMissing {
		return fmt.Errorf("%s holds no stream, so there is nothing to shrink\n"+
			"validate says what it holds instead; report that", missing)
	}
	if !isFound {
		complain(s.whyNothing(goal, collector.Seen()))
		return exitFault
	}
	writer := s.formats().chosen(&s.output)
	options := shrink.Options{KeepText: s.keepText, Pasteable: writer.isPasted, File: rereader(r, name)}
	result, err := collector.Shrink(r.ctx, options)
	if errors.Is(err, shrink.ErrNotShown) {
		return fmt.Errorf("%w\nleave out flags such as --dialect, and give a file in place of a pipe", err)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(writer.write(r.screen, result), r.screen.Flush()); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	stderr := term.NewScreen(os.Stderr, term.DisplayOf(os.Stderr, s.output.colour))
	return errors.Join(terminal.Draw(stderr, view.Of(result.Summary()...)), stderr.Flush())
}

func (s *shrinkCommand) whyNothing(goal shrink.Goal, seen []*stream.Rule) string {
	reason := "there is no error or warning to shrink"
	if goal.Rule != nil {
		reason = "there is no " + goal.Rule.ID + " finding to shrink"
		if goal.Rule.ID != s.rule {
			reason += ", which is how a capture shows " + s.rule
		}
	}
	if len(seen) == 0 {
		return reason
	}
	ids := make([]string, len(seen))
	for i, rule := range seen {
		ids[i] = rule.ID
	}
	return reason + "\nthe input has other findings, so --rule can choose " + strings.Join(ids, ", ")
}

// rereader returns a function that reads an input again, or nil if it cannot be.
func rereader(r *run, name string) func() ([]byte, error) {
	inputs := slices.Concat(r.groups...)
	i := slices.IndexFunc(inputs, func(in *source.Input) bool { return in.Name == name })
	if i < 0 || inputs[i].IsLive() || name == source.StdinName {
		return nil
	}
	return func() ([]byte, error) {
		file, err := inputs[i].Open()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		plain, err := coding.Decode(file, "")
		if err != nil {
			return nil, err
		}
		return io.ReadAll(plain)
	}
}
