package cmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/samples"
)

func newSamples() *cobra.Command {
	var out output
	c := &cobra.Command{
		Use:   "samples [NAME]",
		Short: "List the embedded captures, or print one",
		Long: `List the embedded captures, or print one. Any command reads one as sample:NAME.
They are written in each provider's wire shape; none is a recording.`,
		Example: `  ssescope samples
  ssescope samples qwen-tool-calls | ssescope --events`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			for _, sample := range samples.List() {
				names = append(names, cobra.CompletionWithDesc(sample.Name, sample.About))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, arguments []string) error {
			screen := out.screen()
			if len(arguments) == 1 {
				data, err := samples.Read(strings.TrimPrefix(arguments[0], "sample:"))
				if err != nil {
					return err
				}
				screen.Write(data)
				return screen.Flush()
			}
			const nameWidth = 22
			for _, sample := range samples.List() {
				screen.Hang(screen.Paint(term.Bold, term.Pad(sample.Name, nameWidth)), nameWidth, term.Plain, sample.About)
			}
			screen.Println("\nAll are written, not recorded. Use one as sample:NAME.")
			return screen.Flush()
		},
	}
	out.define(c)
	return c
}
