package cmd

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

const (
	inputFlagsTopic = "input-flags"
	namesInLine     = 6
)

// commonFlags lists, for each command that takes the flags for inputs, those that its own help describes.
var commonFlags = map[string][]string{
	"inspect":  {"stream", "data", "prompt", "header", "save"},
	"validate": {"stream", "provider", "request"},
	"turns":    {},
	"diff":     {"data", "prompt", "header"},
	"stats":    {"data", "prompt", "header", "dry-run"},
	"shrink":   {"stream", "request"},
}

// writeUsage writes a command's help below its description.
func writeUsage(c *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", c.UseLine())
	if c.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", c.Example)
	}
	if c.HasAvailableSubCommands() {
		text.WriteString(commandsHelp(c))
	}
	if c.HasParent() {
		text.WriteString(flagsHelp(c))
	}
	_, err := fmt.Fprint(c.OutOrStderr(), text.String())
	return err
}

func commandsHelp(c *cobra.Command) string {
	text := "\nCommands:\n"
	for _, command := range c.Commands() {
		if command.IsAvailableCommand() {
			text += fmt.Sprintf("  %-11s %s\n", command.Name(), command.Short)
		}
	}
	return text + fmt.Sprintf("\nRun %s COMMAND --help for its flags.\n", c.CommandPath())
}

// flagsHelp describes a command's own flags and the shared ones that it is commonly used with, and names the rest.
func flagsHelp(c *cobra.Command) string {
	var named []string
	text := describeFlags(c, func(f *pflag.Flag) bool {
		isShared := headingOf(f) == readingFlags || headingOf(f) == requestFlags
		common, sharesFlags := commonFlags[c.Name()]
		isDescribed := !sharesFlags || !isShared || slices.Contains(common, f.Name)
		if !isDescribed {
			named = append(named, "--"+f.Name)
		}
		return isDescribed
	})
	if len(named) == 0 {
		return text
	}
	text += "\nOther flags for inputs (ssescope help " + inputFlagsTopic + " describes them):\n"
	for line := range slices.Chunk(named, namesInLine) {
		text += "  " + strings.Join(line, " ") + "\n"
	}
	return text
}

// describeFlags lists the visible flags that are wanted, under their headings.
func describeFlags(c *cobra.Command, wanted func(*pflag.Flag) bool) string {
	const narrowest, widest = 80, 100
	width := min(widest, max(narrowest, term.DisplayOf(os.Stdout, "never").Width))

	text := ""
	for _, heading := range headings(c) {
		flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		flags.SortFlags = false
		c.Flags().VisitAll(func(f *pflag.Flag) {
			isListed := headingOf(f) == heading && f.Name != "help" && !f.Hidden
			if isListed && wanted(f) {
				flags.AddFlag(f)
			}
		})
		if flags.HasAvailableFlags() {
			text += fmt.Sprintf("\n%s:\n%s", heading, flags.FlagUsagesWrapped(width))
		}
	}
	return text
}

// headings returns those of a command's flags, in the order in which they were defined.
func headings(c *cobra.Command) []string {
	var all []string
	c.Flags().VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(all, headingOf(f)) {
			all = append(all, headingOf(f))
		}
	})
	return all
}

func headingOf(f *pflag.Flag) string {
	if headings := f.Annotations[groupAnnotation]; len(headings) > 0 {
		return headings[0]
	}
	return ownFlags
}

// newInputFlagsTopic returns the help topic that describes the flags which the commands share.
func newInputFlagsTopic() *cobra.Command {
	topic := &cobra.Command{Use: inputFlagsTopic, Short: "Inputs, and the flags for reading them and sending requests"}
	topic.SetHelpFunc(func(c *cobra.Command, _ []string) {
		var shared cobra.Command
		new(inputFlags).define(&shared)
		all := func(*pflag.Flag) bool { return true }
		fmt.Fprint(c.OutOrStdout(), aboutInputs, "\n", describeFlags(&shared, all))
	})
	return topic
}
