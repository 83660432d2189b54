package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
)

type replayCommand struct {
	inputs  inputFlags
	output  output
	address string
	speed   float64
	gap     time.Duration
	faults  replay.Faults
}

func newReplay() *cobra.Command {
	p := replayCommand{faults: replay.NoFaults()}
	c := &cobra.Command{
		Use:   "replay INPUT...",
		Short: "Serve captured streams as an endpoint, with faults on request",
		Long: `Serve captured streams as an endpoint. Each request, to any path, gets the next
one; after the last it begins again. A capture made by --save or proxy keeps its
status, bytes, read boundaries and timing.

` + aboutInputs,
		Example: `  ssescope replay sample:qwen-tool-calls sample:openai-text
  ssescope replay captures/ --speed 10
  ssescope replay sample:openai-text --split 3 --cut-after 8`,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&p.address, "listen", "127.0.0.1:8485", "the `ADDRESS` to listen on")
		flags.Float64Var(&p.speed, "speed", 1, "multiply the pace by this `FACTOR`; at 0 nothing waits")
		flags.DurationVar(&p.gap, "gap", 20*time.Millisecond, "the `TIME` between events that have no recorded time")
	})
	group(c, faultFlags, func(flags *pflag.FlagSet) {
		after := func(count *int, name, help string) {
			flags.IntVar(count, name, replay.Never, help)
			flags.Lookup(name).DefValue = "0" // which the help leaves out
		}
		after(&p.faults.CutAfter, "cut-after", "hang up after `N` events")
		after(&p.faults.ErrorAfter, "error-after", "send an error after `N` events, and end")
		after(&p.faults.StallAfter, "stall-after", "go silent after `N` events")
		flags.DurationVar(&p.faults.Stall, "stall", 0, "go on after a stall of this `TIME`, not when the client leaves")
		flags.IntVar(&p.faults.Split, "split", 0, "write `N` bytes at a time")
		flags.BoolVar(&p.faults.DropTerminator, "drop-terminator", false, "leave out [DONE], or the dialect's last event")
	})
	p.output.define(c)
	p.inputs.define(c)
	return c
}

func (p *replayCommand) run(c *cobra.Command, arguments []string) error {
	if p.speed < 0 || p.faults.Stall != 0 && p.faults.StallAfter == replay.Never {
		return usageError{errors.New("--speed cannot be negative, and --stall needs --stall-after")}
	}
	r, err := begin(c, arguments, &p.inputs, &p.output)
	if r == nil {
		return err
	}
	var recordings []*capture.Recording
	var names []string
	for _, in := range slices.Concat(r.groups...) {
		found, err := replay.Load(r.ctx, in, r.wanted != "", p.gap)
		if _, empty := errors.AsType[*inspect.NoStreamError](err); err != nil && !(empty && in.Folder != "") {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		recordings, names = append(recordings, found...), append(names, slices.Repeat([]string{in.Name}, len(found))...)
	}
	if r.streams = len(recordings); r.streams == 0 {
		return r.end(nil)
	}
	listener, err := listen(p.address)
	if err != nil {
		return err
	}

	server := replay.NewServer(recordings, p.speed, p.faults)
	var writing sync.Mutex
	server.Served = func(request *http.Request, i int) {
		writing.Lock()
		defer writing.Unlock()
		r.screen.Println(term.Line(fmt.Sprintf("%s %s  %d of %d  %s", request.Method, request.URL.Path, i+1, len(names), names[i])))
		r.screen.Flush()
	}
	r.screen.Println("Base URL: ", r.screen.Paint(term.Bold, "http://"+listener.Addr().String()+"/v1"))
	r.screen.Println("Serving ", term.Count(len(recordings), "response"), " in turn. Ctrl-C stops.")
	r.screen.Flush()
	return serve(r.ctx, listener, server, func() {})
}
