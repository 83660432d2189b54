package cmd

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

const groupAnnotation = "ssescope_group"

// The groups of flags, in the order of the help.
const (
	ownFlags     = "Flags"
	faultFlags   = "Faults"
	outputFlags  = "Output"
	readingFlags = "Reading"
	requestFlags = "Requests, for a URL or PROVIDER:MODEL"
)

// group puts the flags that define adds under a heading of the help.
func group(c *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	c.Flags().SortFlags = false
	define(c.Flags())
	c.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Annotations[groupAnnotation] == nil {
			c.Flags().SetAnnotation(f.Name, groupAnnotation, []string{heading})
		}
	})
}

// usage writes a command's help below its description.
func usage(c *cobra.Command) error {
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

func flagsHelp(c *cobra.Command) string {
	const narrowest, widest = 80, 100
	width := min(widest, max(narrowest, term.DisplayOf(os.Stdout, "never").Width))

	text := ""
	for _, heading := range []string{ownFlags, faultFlags, outputFlags, readingFlags, requestFlags} {
		flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		flags.SortFlags = false
		c.Flags().VisitAll(func(f *pflag.Flag) {
			if headingOf(f) == heading && f.Name != "help" {
				flags.AddFlag(f)
			}
		})
		if flags.HasAvailableFlags() {
			text += fmt.Sprintf("\n%s:\n%s", heading, flags.FlagUsagesWrapped(width))
		}
	}
	return text
}

func headingOf(f *pflag.Flag) string {
	if headings := f.Annotations[groupAnnotation]; len(headings) > 0 {
		return headings[0]
	}
	return ownFlags
}

// completeFlag gives a flag its shell completions. It can fail only if the flag is not defined, or has some already.
func completeFlag(c *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := c.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

// A choice is a flag's value that must be one of a list.
type choice[Name ~string] struct {
	value   *Name
	allowed []Name
}

func (c choice[Name]) String() string { return string(*c.value) }

func (c choice[Name]) Type() string { return "NAME" }

func (c choice[Name]) Set(text string) error {
	if !slices.Contains(c.allowed, Name(text)) {
		return errors.New("it must be one of " + strings.Join(c.names(), ", "))
	}
	*c.value = Name(text)
	return nil
}

func (c choice[Name]) names() []string {
	names := make([]string, len(c.allowed))
	for i, name := range c.allowed {
		names[i] = string(name)
	}
	return names
}

// choiceFlag defines a flag that takes one of a list, which also completes it.
// A %s in the help stands for the list.
func choiceFlag[Name ~string](c *cobra.Command, value *Name, name, help string, allowed ...Name) {
	v := choice[Name]{value, allowed}
	c.Flags().Var(v, name, strings.Replace(help, "%s", strings.Join(v.names(), ", "), 1))
	completeFlag(c, name, cobra.FixedCompletions(v.names(), cobra.ShellCompDirectiveNoFileComp))
}
