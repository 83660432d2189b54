package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A run is one command's reading of its inputs.
type run struct {
	ctx    context.Context
	groups [][]*source.Input // of each argument
	wanted string            // the value of --stream
	screen *term.Screen

	streams, skipped int
	unreadable       bool
	faulty           bool
}

// begin resolves a command's inputs. It returns nil if there is nothing more to do.
func begin(c *cobra.Command, arguments []string, flags *inputFlags, out *output) (*run, error) {
	if len(arguments) == 0 && term.IsTerminal(os.Stdin) {
		return nil, c.Help()
	}
	groups, err := flags.resolve(arguments)
	if err != nil {
		return nil, err
	}
	r := &run{ctx: c.Context(), groups: groups, wanted: flags.config.Stream, screen: out.screen()}
	if !flags.dryRun {
		return r, nil
	}
	requests := slices.DeleteFunc(slices.Concat(groups...), func(in *source.Input) bool { return in.Request == nil })
	if len(requests) == 0 {
		return nil, errors.New("--dry-run shows requests, and no input is a URL or PROVIDER:MODEL")
	}
	for _, in := range requests {
		r.screen.Println(term.Block(in.Request.Curl()))
	}
	return nil, r.screen.Flush()
}

// A job is what a command does with one input. It runs beside those of other inputs, and writes only to its own screen.
type job struct {
	stream.Observer
	last   func() // called after the last stream, and may write
	finish func() // called in the order of the inputs, one at a time
}

// each reads every input. An input that cannot be read is reported, and stops no other.
func (r *run) each(newJob func(index int, in *source.Input, screen *term.Screen) job) error {
	inputs := slices.Concat(r.groups...)
	bar := newProgress(inputs)
	defer bar.clear()
	return source.Each(r.ctx, inputs, bar.around(os.Stdout), func(ctx context.Context, i int, out io.Writer) func() {
		in, screen, streams := inputs[i], term.NewScreen(out, r.screen.Display), 0
		j := newJob(i, in, screen)
		visitor := source.Visitor{Observer: j.Observer, Wait: func() { screen.Flush() }, Progress: bar.add}
		visitor.Stream = func(s *stream.Stream) { streams++; j.Stream(s) }
		err := in.Read(ctx, visitor)
		if j.last != nil {
			j.last()
		}
		screen.Flush()
		return func() {
			if r.streams += streams; j.finish != nil {
				j.finish()
			}
			if _, empty := errors.AsType[*inspect.NoStreamError](err); empty && in.Folder != "" {
				r.skipped++
			} else if err != nil {
				bar.clear()
				complain(in.Name + ": " + err.Error())
				r.unreadable = true
			}
		}
	})
}

// end writes what is left, and gives the exit status.
func (r *run) end(err error) error {
	if err == nil {
		err = r.screen.Flush()
	}
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	if r.skipped > 0 {
		complain("skipped " + term.Count(r.skipped, "file") + " with no stream")
	}
	switch {
	case r.unreadable:
		return exitCannotRun
	case r.ctx.Err() != nil && (r.streams == 0 || !r.faulty):
		return errors.New("interrupted before the end of the input")
	case r.streams == 0 && r.wanted != "":
		return fmt.Errorf("no stream has the number or id %q; without --stream, inspect shows them all", r.wanted)
	case r.streams == 0:
		return errors.New("no stream found")
	case r.faulty:
		return exitFault
	}
	return nil
}
