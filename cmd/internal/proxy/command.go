package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/child"
	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Run is what passed through the proxy while a command ran.
type Run struct {
	Status    int // the command's
	Exchanges int
	// Turns are the captures of the requests to a model.
	Turns []string
	// Problems says what was refused, not answered or not recorded.
	Problems []string
}

// RunCommand serves while a command runs. It writes nothing, as the command owns the terminal.
// The proxy outlives a signal, since the command may go on, or make a last request.
func (p *Proxy) RunCommand(server *serve.Server, command *exec.Cmd) (Run, error) {
	var run Run
	var refusals sync.Map
	server.Refused = func(reason string) { refusals.Store(reason, true) }
	p.OnSaved(run.add)

	serving, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- p.Serve(serving, server) }()
	status, err := child.Run(command)
	stop()
	err = errors.Join(err, <-served)

	run.Status = status
	for reason := range refusals.Range {
		run.Problems = append(run.Problems, reason.(string))
	}
	slices.Sort(run.Turns) // the names begin with the time of the request
	run.Turns = slices.Compact(run.Turns)
	return run, err
}

func (r *Run) add(saved Saved) {
	r.Exchanges++
	addProblem := func(text string) { r.Problems = append(r.Problems, fmt.Sprintf("request %d%s", saved.Number, text)) }
	if saved.Status == 0 {
		addProblem(" got no answer: " + cmp.Or(saved.EndingDetail, string(saved.Ending)))
	}
	if saved.Omitted != "" {
		addProblem(": " + saved.Omitted)
	}
	if saved.Err != nil {
		addProblem(": " + saved.Err.Error())
	}
	saved.readTurn(stream.Observer{Stream: func(*stream.Stream) { r.Turns = append(r.Turns, saved.File) }})
}
