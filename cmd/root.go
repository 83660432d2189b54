// Package cmd is the command line of ssescope, with a file for each command.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// An exitStatus ends a command that has said all that there is to say.
type exitStatus int

const (
	exitFault     exitStatus = 1 // a stream is faulty, or the streams differ
	exitCannotRun exitStatus = 2
)

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

const ballastBytes = 12 << 20

// Main runs the command line, and returns the status with which the process should now exit.
func Main() int {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// A second signal ends the process at once. Stop is not deferred: it would add a tenth to a short run.
	context.AfterFunc(ctx, stop)

	// The collector runs whenever the heap has doubled, and on a log the heap is so small that this would be all
	// the time. It counts these bytes as in use, though they take no memory, as nothing touches them.
	ballast := make([]byte, ballastBytes)
	command, err := New().ExecuteContextC(ctx)
	runtime.KeepAlive(ballast)
	if status, said := errors.AsType[exitStatus](err); said {
		return int(status)
	}
	if err == nil {
		return 0
	}
	if _, misused := errors.AsType[usageError](err); misused {
		err = fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	}
	complain(err.Error())
	return int(exitCannotRun)
}

type usageError struct{ error }

func complain(text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(os.Stderr, "ssescope:", term.Line(strings.TrimSuffix(line, "\n")))
	}
}

// New returns the root command.
func New() *cobra.Command {
	root := newInspect()
	root.Use = "ssescope [INPUT...]"
	root.Version = version()
	root.Short = "Inspect, validate and compare streamed LLM responses"
	root.Long = "ssescope inspects, validates and compares streamed LLM responses.\n" +
		"With no command it is ssescope inspect.\n\n" + aboutInputs
	root.Example = `  curl -N https://… -d @request.json | ssescope
  ssescope validate capture.sse
  ssescope diff sample:qwen-tool-calls sample:openai-tool-calls`
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SuggestionsMinimumDistance = 2
	root.Args = refuseMisspeltCommand
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.SetUsageFunc(writeUsage)
	root.AddCommand(
		newInspect(), newValidate(), newTurns(), newProbe(), newDiff(), newStats(),
		newProxy(), newReplay(), newShrink(), newSamples(), newRules(), newInputFlagsTopic(),
	)
	return root
}

// refuseMisspeltCommand is needed because a word that is no command is taken for an input.
func refuseMisspeltCommand(root *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return nil
	}
	word := arguments[0]
	_, err := os.Stat(word)
	isFile := err == nil
	suggestions := root.SuggestionsFor(word)
	if isFile || len(word) <= 2 || len(suggestions) == 0 {
		return nil
	}
	return fmt.Errorf("there is no file or command %q; did you mean ssescope %s?", word, suggestions[0])
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

const aboutInputs = `An INPUT is a file, a folder, - or nothing for stdin, sample:NAME, an http(s)
URL, or PROVIDER:MODEL such as qwen:qwen-max. It can be raw SSE, a curl
transcript, a log, a paste, a HAR file or a cassette, and hold many streams.`
