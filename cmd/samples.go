package cmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/samples"
)

func newSamples() *cobra.Command {
	var out output
	c := &cobra.Command{
		Use:   "samples [NAME]",
		Short: "List the built-in sample streams, or print one",
		Long: `List the built-in sample streams, or print one. Any command reads one as
sample:NAME. They are written to match what each provider sends, not recorded.`,
		Example: `  ssescope samples
  ssescope samples qwen-tool-calls | ssescope --events`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSample,
		RunE: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) == 1 {
				return printSample(out.screen(), arguments[0])
			}
			return listSamples(out.screen())
		},
	}
	out.defineColour(c)
	return c
}

func printSample(screen *term.Screen, name string) error {
	data, err := samples.Read(strings.TrimPrefix(name, "sample:"))
	if err != nil {
		return err
	}
	screen.Write(data)
	return screen.Flush()
}

func listSamples(screen *term.Screen) error {
	var rows view.Rows
	for _, sample := range samples.List() {
		rows.Add(sample.Name, view.Words(sample.About))
	}
	hint := view.Paragraph{Text: view.Words("All are written, not recorded. Use one as sample:NAME.")}
	screen.Fail(terminal.Draw(screen, view.Of(rows, view.Gap{}, hint)))
	return screen.Flush()
}

func completeSample(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, sample := range samples.List() {
		names = append(names, cobra.CompletionWithDesc(sample.Name, sample.About))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
