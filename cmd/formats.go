package cmd

import (
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// A format is one value of --format, and how the command writes it.
type format[Writer any] struct {
	name  string
	write Writer
}

// formats is a command's one table of formats. The first is the default.
type formats[Writer any] []format[Writer]

// define adds --format and --color to a command.
func (table formats[Writer]) define(c *cobra.Command, o *output) {
	names := make([]string, len(table))
	for i, row := range table {
		names[i] = row.name
	}
	o.format = names[0]
	group(c, outputFlags, func(*pflag.FlagSet) {
		choiceFlag(c, &o.format, "format", "one of %s", names...)
	})
	o.defineColour(c)
}

// chosen returns the writer of the format that the flags ask for.
func (table formats[Writer]) chosen(o *output) Writer {
	i := slices.IndexFunc(table, func(row format[Writer]) bool { return row.name == o.format })
	return table[i].write
}

// output holds the flags that say how results are written.
type output struct{ format, colour string }

// defineColour adds --color to a command that has only one format.
func (o *output) defineColour(c *cobra.Command) {
	o.colour = "auto"
	group(c, outputFlags, func(*pflag.FlagSet) {
		choiceFlag(c, &o.colour, "color", "one of %s; NO_COLOR is honoured", "auto", "always", "never")
	})
}

func (o *output) screen() *term.Screen {
	return term.NewScreen(os.Stdout, term.DisplayOf(os.Stdout, o.colour))
}
