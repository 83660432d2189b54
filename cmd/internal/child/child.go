// Package child runs a user's command against a server of ours.
package child

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// urlPlaceholder stands for the server's address in a command, for clients that read no variable.
const urlPlaceholder = "{url}"

// forwardedSignals are those that people send to end a program.
var forwardedSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT}

// Command returns a command that is pointed at the server: by the NAME=VALUE settings, which are added to the
// environment, and by its URL in place of {url} in the arguments.
func Command(arguments []string, serverURL string, settings []string) *exec.Cmd {
	command := exec.Command(arguments[0])
	for _, argument := range arguments[1:] {
		command.Args = append(command.Args, strings.ReplaceAll(argument, urlPlaceholder, serverURL))
	}
	command.Env = slices.Concat(os.Environ(), settings, bypassOtherProxies())
	command.SysProcAttr = dieWithParent()
	return command
}

// bypassOtherProxies adds loopback to NO_PROXY, or a client would ask its company's proxy for our server.
func bypassOtherProxies() []string {
	isSet := func(name string) bool { return os.Getenv(name) != "" || os.Getenv(strings.ToLower(name)) != "" }
	hasProxy := slices.ContainsFunc([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, isSet)
	hosts := strings.Trim(os.Getenv("NO_PROXY")+","+os.Getenv("no_proxy"), ",")
	bypassesAll := hosts == "*" || hosts == "*,*"
	if !hasProxy || bypassesAll {
		return nil
	}
	hosts = strings.TrimPrefix(hosts+",127.0.0.1", ",")
	return []string{"NO_PROXY=" + hosts, "no_proxy=" + hosts}
}

// Run runs a command in our place: with our terminal, and with the signals that we get.
// It returns the exit status as a shell would.
func Run(command *exec.Cmd) (int, error) {
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr

	signals := make(chan os.Signal, len(forwardedSignals))
	for _, forwarded := range forwardedSignals {
		if !signal.Ignored(forwarded) { // as SIGHUP is under nohup
			signal.Notify(signals, forwarded)
		}
	}
	defer signal.Stop(signals)

	// Linux takes the thread that started a process for its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := command.Start()
	if err != nil {
		return 0, fmt.Errorf("cannot run the command: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case received := <-signals:
			if !isFromTerminal(received) {
				_ = command.Process.Signal(received) // it may just have ended
			}
		case err := <-ended:
			if command.ProcessState == nil {
				return 0, err
			}
			return Status(command.ProcessState), nil
		}
	}
}

// isFromTerminal reports whether a terminal has sent a signal to the command too.
// Many programs take a second Ctrl-C as an order to quit at once.
func isFromTerminal(received os.Signal) bool {
	hasTerminal := slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, term.IsTerminal)
	return hasTerminal && received == os.Interrupt
}

// Status returns the exit status of a process as a shell would.
func Status(state *os.ProcessState) int {
	const killedBySignal = 128
	status, hasStatus := state.Sys().(syscall.WaitStatus)
	if hasStatus && status.Signaled() {
		return killedBySignal + int(status.Signal())
	}
	return state.ExitCode()
}
