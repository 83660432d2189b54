package cmd

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

type validateCommand struct {
	inputs         inputFlags
	repeats        repeatFlags
	output         output
	options        validate.Options
	notes          bool
	toolsFile      string
	baselineFile   string
	updateBaseline bool
}

func newValidate() *cobra.Command {
	var v validateCommand
	c := &cobra.Command{
		Use:   "validate [INPUT...]",
		Short: "Report what is wrong, where, and which clients it breaks",
		Long: `Report what is wrong with each stream, on which line, whose fault it is, and
which clients it breaks. Given a request, a server's error or both, say why
the request is refused. With --repeat or --requests, send many requests and
check every response. To see what is checked, run ssescope rules.

` + aboutInputs + `

Exit status: 0 if there are no errors; 1 if there is an error, or a stream is
truncated, failed or was refused; 2 if an input cannot be read, or the repeats
stop early.`,
		Example: `  ssescope validate sample:broken-tool-index
  ssescope validate sample:qwen-tool-calls --notes
  ssescope validate capture.sse --request request.json --client openai-go
  ssescope validate error.txt --request request.json
  ssescope validate captures/ --strict --format github
  ssescope validate "$URL" -d @request.json --repeat 50 --concurrency 8`,
		RunE: v.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&v.notes, "notes", false,
			"also print what is legal but trips some clients, and the rules not checked")
		flags.BoolVar(&v.options.Strict, "strict", false, "treat warnings as errors")
		choiceFlag(c, &v.options.Client, "client",
			"treat whatever breaks this client as an error: %s", stream.Clients()...)
		flags.StringSliceVar(&v.options.Select, "select", nil, "check only these `RULES`, such as 'tool-*'")
		flags.StringSliceVar(&v.options.Ignore, "ignore", nil, "do not check these `RULES`")
		flags.StringVar(&v.toolsFile, "tools", "", "check tool calls against the JSON array of tools in this `FILE`")
		flags.StringVar(&v.baselineFile, "baseline", "",
			"accept the findings listed in this `FILE`, and fail only on new ones")
		flags.BoolVar(&v.updateBaseline, "update-baseline", false, "write this run's findings to the baseline")
	})
	completeFlag(c, "select", completeRule)
	completeFlag(c, "ignore", completeRule)
	v.repeats.define(c)
	validateFormats().define(c, &v.output)
	v.inputs.define(c)
	return c
}

func (v *validateCommand) run(c *cobra.Command, arguments []string) error {
	checker, err := v.newChecker()
	if err != nil {
		return err
	}
	known, err := v.openBaseline(checker)
	if err != nil {
		return err
	}
	validation, err := v.begin(c, arguments, checker)
	if validation == nil {
		return err
	}
	r := validation.run
	validation.notes = v.printsNotes()
	validation.judge.Narrowed = len(v.options.Select) > 0 || len(v.options.Ignore) > 0
	validation.judge.Baseline = known
	err = validateFormats().chosen(&v.output)(validation)
	r.faulty = validation.summary.Failed()

	if err != nil || known == nil {
		return r.end(err)
	}
	status := r.end(nil)
	return cmp.Or(v.closeBaseline(r, known), status)
}

func (v *validateCommand) printsNotes() bool { return v.notes || len(v.options.Select) > 0 }

// begin resolves the inputs, or plans the repeats. It returns nil if there is nothing more to do.
func (v *validateCommand) begin(c *cobra.Command, arguments []string, checker *validate.Checker) (*validation, error) {
	if v.repeats.areGiven(c) {
		r, err := v.repeats.begin(c, arguments, repeatSetup{inputs: &v.inputs, output: &v.output, checker: checker})
		if r == nil {
			return nil, err
		}
		validation := newValidation(r.run, "validate", checker)
		validation.repeating = r
		validation.judge.Unlinked = true
		return validation, nil
	}

	showsReplies := v.output.format == "html"
	mayShowNotes := v.output.format != "text" || v.printsNotes() || v.options.Client != ""
	v.inputs.config.Options.Lean = !showsReplies
	v.inputs.config.Options.CountsNotes = !mayShowNotes
	r, err := begin(c, arguments, &v.inputs, &v.output)
	if r == nil {
		return nil, err
	}
	r.keepsRefusals = true
	return newValidation(r, "validate", checker), nil
}

func (v *validateCommand) newChecker() (*validate.Checker, error) {
	if v.toolsFile != "" {
		tools, err := source.ReadText(v.toolsFile)
		if err != nil {
			return nil, fmt.Errorf("--tools: %w", err)
		}
		v.options.Tools = tools
	}
	return validate.New(v.options)
}

// openBaseline returns nil if none is asked for.
func (v *validateCommand) openBaseline(checker *validate.Checker) (*baseline.Baseline, error) {
	switch {
	case v.baselineFile == "" && v.updateBaseline:
		return nil, usageError{errors.New("--update-baseline needs --baseline FILE")}
	case v.baselineFile == "":
		return nil, nil
	case v.updateBaseline && v.inputs.config.Stream != "":
		return nil, usageError{errors.New("--update-baseline needs every stream, so leave out --stream")}
	}
	options := baseline.Options{Update: v.updateBaseline, Strict: v.options.Strict, Rules: checker.Rules()}
	return baseline.Open(v.baselineFile, options)
}

// closeBaseline saves the baseline, or names its entries that no longer occur. Both need a run that read everything.
func (v *validateCommand) closeBaseline(r *run, known *baseline.Baseline) error {
	readEverything := len(r.unread) == 0 && r.ctx.Err() == nil && r.wanted == "" && r.streams > 0
	switch {
	case v.updateBaseline && readEverything:
		return known.Save()
	case v.updateBaseline:
		complain(v.baselineFile + " was not updated, because not every input was read")
	case readEverything:
		for _, entry := range known.Stale() {
			complain(fmt.Sprintf("%s: %s no longer occurs in %s; --update-baseline removes it",
				v.baselineFile, entry.Rule, entry.Source))
		}
	}
	return nil
}
