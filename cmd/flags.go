package cmd

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const groupAnnotation = "ssescope_group"

// The headings of flags in the help.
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
