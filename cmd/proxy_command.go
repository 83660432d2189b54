package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/ssescope/ssescope/cmd/internal/proxy"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// An endedExchange is one that a command made. Clients also list models, count tokens and the like.
type endedExchange struct {
	proxy.Saved
	isForModel bool
}

// runCommand serves while a command runs. It writes nothing until the command has ended, as that owns the terminal.
func (p *proxyCommand) runCommand(
	ctx context.Context, listener net.Listener, forwarder *proxy.Proxy, command []string,
) error {
	var mutex sync.Mutex
	var exchanges []endedExchange
	forwarder.Done = func(saved proxy.Saved) {
		isForModel := dialect.OfRequest(saved.URL, payload.JSON(saved.RequestBody).Value()) != nil
		saved.RequestBody = nil // the file has it
		mutex.Lock()
		defer mutex.Unlock()
		exchanges = append(exchanges, endedExchange{saved, isForModel})
	}
	// The proxy outlives a signal, since the command may go on, or make a last request.
	ctx = context.WithoutCancel(ctx)
	serving, stopServing := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- p.forward(serving, listener, forwarder) }()

	settings := forwarder.Environment("http://"+listener.Addr().String(), p.otherVariables())
	status, err := runToEnd(command, settings)
	stopServing()
	if err := errors.Join(err, <-served); err != nil {
		return err
	}

	slices.SortFunc(exchanges, func(a, b endedExchange) int { return a.Number - b.Number })
	if err := p.showExchanges(ctx, exchanges, settings); err != nil {
		complain(err.Error())
	}
	return exitStatus(status)
}

// otherVariables returns those of the provider that --upstream names, and those of --env.
func (p *proxyCommand) otherVariables() []provider.URLVariable {
	named, _ := provider.Named(p.upstream)
	variables := slices.Clone(named.URLVariables)
	for _, name := range p.variables {
		variables = append(variables, provider.Variable(name))
	}
	return variables
}

// runToEnd runs a command with more variables, and returns its exit status as a shell would.
func runToEnd(command, settings []string) (int, error) {
	child := exec.Command(command[0], command[1:]...)
	child.Env = slices.Concat(os.Environ(), settings, bypassOtherProxies())
	child.Stdin = os.Stdin
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return 0, fmt.Errorf("cannot run the command: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			// A terminal sends Ctrl-C to the command too, and many programs take a second one as an order to quit.
			if received != os.Interrupt || !hasTerminal() {
				_ = child.Process.Signal(received) // it may just have ended
			}
		case err := <-ended:
			return statusOf(child.ProcessState, err)
		}
	}
}

func hasTerminal() bool {
	return slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, term.IsTerminal)
}

// bypassOtherProxies adds loopback to NO_PROXY, or a client would ask its company's proxy for this one.
func bypassOtherProxies() []string {
	var settings []string
	hosts := strings.Trim(os.Getenv("NO_PROXY")+","+os.Getenv("no_proxy"), ",")
	if hosts == "*" || hosts == "*,*" {
		return nil
	}
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"} {
		if os.Getenv(name) != "" {
			hosts := strings.TrimPrefix(hosts+",127.0.0.1", ",")
			settings = []string{"NO_PROXY=" + hosts, "no_proxy=" + hosts}
		}
	}
	return settings
}

func statusOf(state *os.ProcessState, err error) (int, error) {
	const killedBySignal = 128
	if state == nil {
		return 0, err
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return killedBySignal + int(status.Signal()), nil
	}
	return state.ExitCode(), nil
}

// showExchanges writes to stderr, so that the command's own output can be piped.
func (p *proxyCommand) showExchanges(ctx context.Context, exchanges []endedExchange, settings []string) error {
	if len(exchanges) == 0 {
		names := make([]string, len(settings))
		for i, setting := range settings {
			names[i], _, _ = strings.Cut(setting, "=")
		}
		return fmt.Errorf("no request reached the proxy, whose address was in %s\n"+
			"if the command reads another variable, name it with --env", strings.Join(names, ", "))
	}

	screen := term.NewScreen(os.Stderr, term.DisplayOf(os.Stderr, p.output.colour))
	var files []string
	var faults []error
	for _, saved := range exchanges {
		if saved.Status == 0 { // which leaves turns nothing to show
			reason := cmp.Or(saved.EndingDetail, string(saved.Ending))
			complain(fmt.Sprintf("request %d got no answer: %s", saved.Number, reason))
		}
		if saved.isForModel {
			files = append(files, saved.File)
		}
		faults = append(faults, saved.Err)
	}
	screen.Println()
	if len(files) > 0 {
		faults = append(faults, printTurns(ctx, screen, files))
	}
	screen.Println("Saved ", term.Count(len(exchanges), "exchange"), " in ", term.Line(p.folder))
	return errors.Join(append(faults, screen.Flush())...)
}
