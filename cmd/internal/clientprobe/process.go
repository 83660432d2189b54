package clientprobe

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/child"
	"github.com/ssescope/ssescope/cmd/internal/proxy"
	"github.com/ssescope/ssescope/internal/provider"
)

const (
	dummyKey = "sk-ssescope-dummy-key"
	// maxOutputBytes of each of stdout and stderr are kept.
	maxOutputBytes = 16 << 20
)

// environment returns the NAME=VALUE settings that point every known SDK at a server, and that leave it no real key.
func environment(root string, ownVariables []string) []string {
	var settings []string
	variables := slices.Clone(ownVariables)
	for _, name := range provider.Names() {
		known, _ := provider.Named(name)
		// A key that is not set gets the dummy too, or the client might load a real one from a .env file.
		for _, key := range known.Keys {
			if !key.Rare {
				settings = append(settings, key.Variable+"="+dummyKey)
			}
		}
		for _, variable := range known.URLVariables {
			if variable.Excludes == "" || os.Getenv(variable.Name) != "" {
				variables = append(variables, variable.Name)
			}
		}
	}
	for _, setting := range os.Environ() {
		name, value, _ := strings.Cut(setting, "=")
		endsName := func(ending string) bool { return strings.HasSuffix(strings.ToUpper(name), ending) }
		if value != "" && slices.ContainsFunc([]string{"_KEY", "_KEYS", "APIKEY", "_TOKEN", "_SECRET"}, endsName) {
			settings = append(settings, name+"="+dummyKey)
		}
	}
	base, _ := url.Parse(root + "/v1") // the root is a listener's address
	return append(settings, (&proxy.Proxy{Upstream: base}).Environment(root, new(provider.Provider), variables)...)
}

// A process is a command that has ended.
type process struct {
	status         int
	timedOut       bool
	took           time.Duration
	stdout, stderr string
}

// runProcess runs a command with no input and no terminal, and then ends all that it has started.
func runProcess(ctx context.Context, command *exec.Cmd, timeLimit time.Duration) (process, error) {
	stdout, err := newOutput()
	if err != nil {
		return process{}, err
	}
	stderr, err := newOutput()
	if err != nil {
		stdout.close()
		return process{}, err
	}
	command.Stdout = stdout.writer
	command.Stderr = stderr.writer
	killDescendants := isolate(command)

	// Linux takes the thread that started a process for its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	started := time.Now()
	err = command.Start()
	if err != nil {
		stdout.close()
		stderr.close()
		return process{}, fmt.Errorf("cannot run the command: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	keepRunning := context.AfterFunc(ctx, func() { _ = command.Process.Kill() }) // it may just have ended
	_ = command.Wait()                                                           // its state says how it ended

	p := process{status: child.Status(command.ProcessState), timedOut: !keepRunning(), took: time.Since(started)}
	killDescendants()
	p.stdout = stdout.close()
	p.stderr = stderr.close()
	return p, nil
}

// An output collects what is written to a pipe. That of package exec would be waited for until every descendant
// of the command has closed it.
type output struct {
	reader, writer *os.File
	text           chan string
}

func newOutput() (*output, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{reader: reader, writer: writer, text: make(chan string, 1)}
	go func() {
		// An error only says that the pipe was closed.
		text, _ := io.ReadAll(io.LimitReader(reader, maxOutputBytes))
		_, _ = io.Copy(io.Discard, reader)
		o.text <- string(text)
	}()
	return o, nil
}

func (o *output) close() string {
	const maxWait = 2 * time.Second // for a writer that could not be ended
	o.writer.Close()
	defer o.reader.Close()
	timer := time.AfterFunc(maxWait, func() { o.reader.Close() })
	defer timer.Stop()
	return <-o.text
}
