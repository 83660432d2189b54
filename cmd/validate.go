package cmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/report"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

type validateCommand struct {
	inputs    inputFlags
	output    output
	options   validate.Options
	toolsFile string
	notes     bool
}

func newValidate() *cobra.Command {
	var v validateCommand
	c := &cobra.Command{
		Use:   "validate [INPUT...]",
		Short: "Report what is wrong, where, and which clients it breaks",
		Long: "Report what is wrong with each stream, on which line, whose fault it is, and\nwhich clients it breaks. ssescope rules lists the rules.\n\n" + aboutInputs + `

Exit status: 0 if there are no errors; 1 if there are; 2 if an input cannot
be read.`,
		Example: `  ssescope validate sample:broken-tool-index
  ssescope validate sample:qwen-tool-calls --notes
  ssescope validate capture.sse --request request.json --client openai-go
  ssescope validate captures/ --strict --format github`,
		RunE: v.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&v.notes, "notes", false, "also print what is legal but trips some clients")
		flags.BoolVar(&v.options.Strict, "strict", false, "make warnings errors")
		choiceFlag(c, &v.options.Client, "client", "make whatever breaks this client an error: %s", stream.Clients()...)
		flags.StringSliceVar(&v.options.Select, "select", nil, "check only these `RULES`, such as 'tool-*'")
		flags.StringSliceVar(&v.options.Ignore, "ignore", nil, "do not check these `RULES`")
		flags.StringVar(&v.toolsFile, "tools", "", "a `FILE` with the JSON array of declared tools")
	})
	c.RegisterFlagCompletionFunc("select", completeRule)
	c.RegisterFlagCompletionFunc("ignore", completeRule)
	v.output.define(c, "json", "github", "junit", "sarif", "markdown", "html")
	v.inputs.define(c)
	return c
}

func (v *validateCommand) run(c *cobra.Command, arguments []string) (err error) {
	if v.toolsFile != "" {
		if v.options.Tools, err = source.ReadText(v.toolsFile); err != nil {
			return fmt.Errorf("--tools: %w", err)
		}
	}
	checker, err := validate.New(v.options)
	if err != nil {
		return err
	}
	r, err := begin(c, arguments, &v.inputs, &v.output)
	if r == nil {
		return err
	}
	format := v.output.format
	if v.notes = v.notes || len(v.options.Select) > 0; format == "html" {
		return r.end(writePage(r, "validate", checker, v.notes, func(_ *stream.Stream, found stream.Findings) bool {
			return slices.ContainsFunc(found, func(f stream.Finding) bool { return f.Severity == stream.SeverityError })
		}))
	}

	summary := report.NewSummary(checker)
	var all []report.Checked // for the formats that are one document
	err = r.each(func(_ int, in *source.Input, screen *term.Screen) job {
		own, text := report.NewSummary(checker), report.Text{Screen: screen}
		var held []report.Checked
		check := func(s *stream.Stream) {
			found := checker.Check(s)
			own.Add(s, found)
			switch checked := report.NewChecked(s, found, v.notes || format == "json"); format {
			case "text":
				text.Write(checked)
			case "json":
				report.JSON(screen, checked)
			case "github":
				report.GitHub(screen, checked)
			case "markdown":
				report.Markdown(screen, checked)
			default:
				if format == "junit" || len(checked.Findings) > 0 {
					held = append(held, checked)
				}
			}
		}
		return job{
			Observer: stream.Observer{Stream: check},
			last:     func() { text.Close(in.Name) },
			finish:   func() { summary.Merge(own); all = append(all, held...) },
		}
	})

	switch r.faulty = summary.Failed(); {
	case format == "junit":
		report.JUnit(r.screen, all)
	case format == "sarif":
		report.SARIF(r.screen, all, version())
	case format == "json" || r.streams == 0:
	case format == "markdown":
		report.MarkdownSummary(r.screen, summary, v.notes, version())
	default:
		summary.Write(r.screen, v.notes)
	}
	return r.end(err)
}
