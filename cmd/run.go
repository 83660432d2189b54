package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A run is one command's reading of its inputs.
type run struct {
	ctx    context.Context
	groups [][]*source.Input // of each argument
	wanted string            // the value of --stream
	format string
	screen *term.Screen
	// wrapOutput, if it is set, stands between the jobs' output, which is in order, and stdout.
	wrapOutput func(stdout io.Writer) io.Writer

	// keepsRefusals makes a file that records only an HTTP error a stream, not an input that cannot be read.
	keepsRefusals bool
	// numbersEachInput counts the streams of each input from 1, not on through the run. No input then waits
	// for another.
	numbersEachInput bool

	// printsBytes says that the text format is a stream's own bytes, to which nothing may be added.
	printsBytes bool

	counting sync.Mutex // guards the counts while arguments are read side by side
	streams  int
	skipped  int              // files in folders that held no stream
	unread   []stream.Finding // one for each input that could not be read
	faulty   bool             // the command found what exit status 1 stands for
	drewPage bool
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
	r := &run{
		ctx:    c.Context(),
		groups: groups,
		wanted: flags.config.Stream,
		format: out.format,
		screen: out.screen(),
	}
	if flags.dryRun {
		return nil, r.printRequests()
	}
	return r, nil
}

// printRequests writes each request as a curl command.
func (r *run) printRequests() error {
	printed := false
	for _, in := range slices.Concat(r.groups...) {
		if in.Request != nil {
			r.screen.Println(term.Block(in.Request.Curl()))
			printed = true
		}
	}
	if !printed {
		return errors.New("--dry-run shows requests, and no input is a URL or PROVIDER:MODEL")
	}
	return r.screen.Flush()
}

// A job is what a command does with one input. It runs beside those of other inputs,
// and writes only to its own screen.
type job struct {
	stream.Observer
	keepWire     bool // events come with the bytes that framed them
	numbersLater bool // the job uses a stream's number only through its input's WhenNumbered

	last   func() // called after the last stream, and may write
	finish func() // called in the order of the inputs, one at a time; run.streams counts those before this one
}

// each reads every input. An input that cannot be read is reported, and stops no other.
// The error is one in writing the output.
func (r *run) each(newJob func(index int, in *source.Input, screen *term.Screen) job) error {
	inputs := slices.Concat(r.groups...)
	numberings := r.numberings(len(inputs))
	bar := newProgress(inputs)
	defer bar.clear()

	stdout := bar.around(os.Stdout)
	if r.wrapOutput != nil {
		stdout = r.wrapOutput(stdout)
	}

	var screenErr error
	writeErr := source.Each(r.ctx, inputs, stdout, func(ctx context.Context, i int, out io.Writer) func() {
		screen := term.NewScreen(out, r.screen.Display)
		j := newJob(i, inputs[i], screen)
		streams := 0
		visitor := r.visitor(j.Observer, bar, &streams)
		visitor.Numbering = numberings[i]
		visitor.KeepWire = j.keepWire
		visitor.NumbersLater = j.numbersLater
		visitor.Wait = func() { screen.Flush() } // the screen keeps its error for the last flush
		err := inputs[i].Read(ctx, visitor)
		if j.last != nil {
			j.last()
		}
		flushErr := screen.Flush()

		return func() {
			screenErr = cmp.Or(screenErr, flushErr)
			if j.finish != nil {
				j.finish()
			}
			r.streams += streams
			if err != nil {
				bar.clear()
				r.reportUnread(inputs[i], err)
			}
		}
	})
	return cmp.Or(writeErr, screenErr)
}

// eachArgument reads the arguments side by side, and the inputs of each in order. An observer may
// block until another argument has caught up: argumentRead is called when one has no more streams.
// Each input numbers its streams from 1.
func (r *run) eachArgument(observe func(argument int, in *source.Input) stream.Observer, argumentRead func(int)) {
	bar := newProgress(slices.Concat(r.groups...))
	defer bar.clear()

	read := func(argument int, in *source.Input) {
		observer := observe(argument, in)
		streams := 0
		err := in.Read(r.ctx, r.visitor(observer, bar, &streams))

		r.counting.Lock()
		defer r.counting.Unlock()
		r.streams += streams
		if err != nil {
			bar.clear()
			r.reportUnread(in, err)
		}
	}

	var readers sync.WaitGroup
	for argument, inputs := range r.groups {
		readers.Go(func() {
			defer argumentRead(argument)
			for i := 0; i < len(inputs) && r.ctx.Err() == nil; i++ {
				read(argument, inputs[i])
			}
		})
	}
	readers.Wait()
}

// visitor returns what to read an input with, so that the observer is told of its streams, and they are counted.
func (r *run) visitor(observer stream.Observer, bar *progress, streams *int) source.Visitor {
	v := source.Visitor{
		Observer:            observer,
		KeepRecordedRefusal: r.keepsRefusals,
		Progress:            bar.add,
	}
	v.Stream = func(s *stream.Stream) {
		*streams++
		observer.Stream(s)
	}
	return v
}

// numberings returns how each of so many inputs numbers its streams.
func (r *run) numberings(inputs int) []*source.Numbering {
	numberings := make([]*source.Numbering, inputs)
	if r.numbersEachInput || inputs == 1 {
		return numberings
	}
	var previous *source.Numbering
	for i := range numberings {
		numberings[i] = previous.Next()
		previous = numberings[i]
	}
	return numberings
}

// reportUnread counts an input that was skipped or could not be read, and names it unless it is plainly no capture.
func (r *run) reportUnread(in *source.Input, err error) {
	skipped, isSkipped := errors.AsType[*source.SkippedError](err)
	if isSkipped {
		r.skipped++
	} else {
		r.unread = append(r.unread, in.Failure(err))
	}
	if !isSkipped || skipped.MayBeCapture {
		complain(in.Name + ": " + err.Error())
	}
}

// reportEmpty records that an argument which must have a stream has none, unless an error already says why.
func (r *run) reportEmpty(argument int) {
	r.counting.Lock()
	defer r.counting.Unlock()
	inputs := r.groups[argument]
	hasFailed := func(in *source.Input) bool {
		return slices.ContainsFunc(r.unread, func(f stream.Finding) bool { return f.Origin.Source == in.Name })
	}
	if r.ctx.Err() == nil && !slices.ContainsFunc(inputs, hasFailed) {
		r.reportUnread(&source.Input{Name: r.names()[argument]}, errors.New("there is no stream to compare"))
	}
}

// end writes what is left, and gives the exit status. Its argument is the error in writing so far, if any.
func (r *run) end(writeErr error) error {
	if writeErr == nil {
		writeErr = r.writeUnread()
	}
	if writeErr == nil {
		writeErr = r.screen.Flush()
	}
	if writeErr != nil {
		return fmt.Errorf("cannot write the output: %w", writeErr)
	}
	if r.skipped > 0 {
		complain("skipped " + term.Count(r.skipped, "file") + " with no stream")
	}
	foundFault := r.streams > 0 && r.faulty
	switch {
	case len(r.unread) > 0:
		return exitCannotRun
	case foundFault:
		return exitFault
	case r.ctx.Err() != nil:
		return errors.New("interrupted before the end of the input")
	case r.streams == 0 && r.wanted != "":
		return fmt.Errorf("no stream has the number or id %q; without --stream, inspect shows them all", r.wanted)
	case r.streams == 0:
		return errors.New("no stream found")
	default:
		return nil
	}
}
