package cmd

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/clientprobe"
	"github.com/ssescope/ssescope/cmd/internal/probe"
)

// clientFlags are those of probe -- COMMAND alone.
type clientFlags struct {
	tool      string
	variables []string
}

func (f *clientFlags) define(c *cobra.Command) {
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&f.tool, "tool", "", "call the command's tool of this `NAME`, which it will run")
		flags.StringSliceVar(&f.variables, "env", nil, "also set this `VARIABLE` of the command to the base URL")
	})
}

// run probes the command that follows the dashes.
func (f *clientFlags) run(p *probeCommand, c *cobra.Command, command []string) error {
	if p.list {
		return printBlocks(p.output.screen(), probe.List(clientprobe.Scenarios(), clientprobe.Meanings()))
	}
	err := errors.Join(checkClientUsage(c, command), p.checkIgnored(clientprobe.Rules()))
	if err != nil {
		return err
	}
	scenarios, err := probe.Choose(clientprobe.Scenarios(), p.only, false)
	if err != nil {
		return err
	}

	p.full = true // a fault is of little use without its cause and its cure
	failsControl := false
	err = p.report(clientprobe.Rules(), func() (*probe.Report, error) {
		report, err := clientprobe.Run(c.Context(), clientprobe.Config{
			Policy:     p.config.Policy,
			Command:    command,
			Scenarios:  scenarios,
			Tool:       f.tool,
			Variables:  f.variables,
			TimeLimit:  time.Duration(p.connection.maxSeconds * float64(time.Second)),
			Dir:        p.config.Dir,
			OnProgress: p.config.OnProgress,
		})
		failsControl = err == nil && len(report.Shortfalls()) > 0
		return report, err
	})
	if failsControl && err == exitFault { // then nothing else could be told
		return exitCannotRun
	}
	return err
}

func checkClientUsage(c *cobra.Command, command []string) error {
	serverOnly := []string{
		"model", "dialect", "fail-on", "max-requests", "max-tokens", "costly", "context", "dry-run",
		"header", "user", "idle-timeout", "insecure",
	}
	given := slices.IndexFunc(serverOnly, c.Flags().Changed)
	switch {
	case len(command) == 0:
		return usageError{errors.New("a command to probe goes after --, as in: probe -- python agent.py")}
	case c.ArgsLenAtDash() > 0:
		return usageError{errors.New("probe takes a server, or a command after --, and not both")}
	case given >= 0:
		return usageError{fmt.Errorf("--%s is for probing a server, and not a command", serverOnly[given])}
	default:
		return nil
	}
}
