package cmd

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/proxy"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/validate"
)

type proxyCommand struct {
	output    output
	server    serverFlags
	upstream  string
	folder    string
	variables []string
	insecure  bool
}

func newProxy() *cobra.Command {
	p := new(proxyCommand)
	c := &cobra.Command{
		Use:   "proxy --upstream URL [-- COMMAND...]",
		Short: "Record what passes between a client and its server",
		Long: `Forward requests to a server, unchanged and at once, and record each exchange.
Point a client's base URL at the address that is printed. The client sends its
own key; the proxy adds none, and saves none.

With a COMMAND, the proxy takes a free port and runs the command with the base
URL variables of the server's SDKs set. When the command ends, the proxy shows
the conversation on stderr, and exits with the command's status.`,
		Example: `  ssescope proxy --upstream https://api.openai.com/v1
  ssescope proxy --upstream anthropic -- python agent.py
  ssescope proxy --upstream qwen --listen 127.0.0.1:9000 --dir qwen-captures`,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&p.upstream, "upstream", "", "the server's base `URL`, or a provider's name")
		p.server.define(flags, "127.0.0.1:8484")
		flags.StringVar(&p.folder, "dir", "captures", "the `FOLDER` for the captures")
		flags.StringSliceVar(&p.variables, "env", nil, "also set this `VARIABLE` of the command to the proxy's URL")
		flags.BoolVarP(&p.insecure, "insecure", "k", false, "do not check the server's certificate")
	})
	names := cobra.FixedCompletions(provider.Names(), cobra.ShellCompDirectiveNoFileComp)
	c.RegisterFlagCompletionFunc("upstream", names)
	p.output.defineColour(c)
	return c
}

func (p *proxyCommand) run(c *cobra.Command, command []string) error {
	switch {
	case p.upstream == "":
		return usageError{errors.New("proxy needs --upstream URL")}
	case len(command) > 0 && c.ArgsLenAtDash() != 0:
		return usageError{errors.New("a command to run goes after --, as in: proxy --upstream URL -- python agent.py")}
	case len(command) == 0 && len(p.variables) > 0:
		return usageError{errors.New("--env sets a variable of a command, and there is none after --")}
	}
	upstream, err := p.upstreamURL()
	if err != nil {
		return err
	}
	if len(command) > 0 && !c.Flags().Changed("listen") {
		p.server.address = "127.0.0.1:0"
	}
	listener, err := p.server.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := os.MkdirAll(p.folder, 0o700); err != nil {
		return err
	}

	forwarder := &proxy.Proxy{Upstream: upstream, Folder: p.folder, Transport: live.NewTransport(p.insecure)}
	if len(command) > 0 {
		return p.runCommand(c.Context(), listener, forwarder, command)
	}
	return p.runAlone(c.Context(), listener, forwarder)
}

func (p *proxyCommand) upstreamURL() (*url.URL, error) {
	if known, isNamed := provider.Named(p.upstream); isNamed {
		return live.BaseURL(*known)
	}
	return live.ParseURL(p.upstream)
}

// forward serves until ctx ends, and returns when every exchange has been saved.
func (p *proxyCommand) forward(ctx context.Context, listener net.Listener, forwarder *proxy.Proxy) error {
	defer forwarder.Wait()
	return p.server.serve(ctx, listener, forwarder, forwarder.Stopping)
}

// runAlone serves until it is interrupted, and prints a line for each exchange.
func (p *proxyCommand) runAlone(ctx context.Context, listener net.Listener, forwarder *proxy.Proxy) error {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return err
	}
	screen := p.output.screen()
	screen.Println("Base URL: ", screen.Paint(term.Bold, "http://"+listener.Addr().String()+forwarder.BasePath()))
	screen.Println("Forwarding to ", term.Line(new(redact.Secrets).URL(forwarder.Upstream.String())))
	screen.Println("Saving in ", term.Line(p.folder), "; a file's name ends in its number below. Ctrl-C stops.")
	if err := screen.Flush(); err != nil {
		return err
	}

	log := startLog(screen)
	history := checker.NewHistory()
	var checking sync.Mutex
	forwarder.Done = func(saved proxy.Saved) {
		checking.Lock()
		defer checking.Unlock()
		log.print(summaryOf(saved, history, screen.Display))
		if saved.Err != nil {
			complain(saved.Err.Error())
		}
	}
	return errors.Join(p.forward(ctx, listener, forwarder), log.close())
}

// summaryOf reads an exchange back from its capture, and returns its lines for the log.
func summaryOf(saved proxy.Saved, history *validate.History, display term.Display) string {
	var s *stream.Stream
	var findings stream.Findings
	if file, err := os.Open(saved.File); err == nil {
		defer file.Close()
		streams, _ := inspect.ReadAll(file, inspect.Options{Source: saved.File}) // other traffic holds no stream
		if len(streams) > 0 {
			s = streams[0]
			findings = history.Check(s).Findings
		}
	}
	var lines []string
	for _, line := range proxy.Summarise(saved, s, findings) {
		switch line.Severity {
		case stream.SeverityError:
			line.Text = display.Paint(term.Red, line.Text)
		case stream.SeverityWarning:
			line.Text = display.Paint(term.Yellow, line.Text)
		}
		lines = append(lines, line.Text)
	}
	return strings.Join(lines, "\n")
}
