package cmd

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/child"
	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/proxy"
	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/turns"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/validate"
)

// pageURLFile holds the page's address in the folder of captures, as a full-screen command hides what was printed.
const pageURLFile = ".page-url"

type proxyCommand struct {
	output     output
	server     serverFlags
	upstream   string
	folder     string
	variables  []string
	insecure   bool
	page       bool
	pricesFile string

	prices  *usage.Prices
	pageURL string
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
URL variables of the server's SDKs set, and its address in place of {url}. When
the command ends, the proxy shows the conversation on stderr, and exits with the
command's status.`,
		Example: `  ssescope proxy --upstream https://api.openai.com/v1
  ssescope proxy --upstream anthropic -- python agent.py
  ssescope proxy --upstream openai --page -- codex -c openai_base_url={url}
  ssescope proxy --upstream qwen --listen 127.0.0.1:9000 --dir qwen-captures`,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&p.upstream, "upstream", "", "the server's base `URL`, or a provider's name")
		p.server.define(flags, "127.0.0.1:8484")
		flags.StringVar(&p.folder, "dir", "captures", "the `FOLDER` for the captures")
		flags.StringSliceVar(&p.variables, "env", nil, "also set this `VARIABLE` of the command to the proxy's URL")
		flags.BoolVar(&p.page, "page", false, "show the turns in a browser as they come, at a private address")
		flags.StringVar(&p.pricesFile, "prices", "", "work out the cost from this `FILE`, as turns does")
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
	case len(command) == 0 && !p.page && p.pricesFile != "":
		return usageError{errors.New("--prices is for the turns that are shown with --page or after a command")}
	}
	upstream, err := p.upstreamURL()
	if err != nil {
		return err
	}
	p.prices, err = usage.LoadPrices(p.pricesFile)
	if err != nil {
		return err
	}
	if len(command) > 0 && !c.Flags().Changed("listen") {
		p.server.address = "127.0.0.1:0"
	}
	server, err := p.server.listen()
	if err != nil {
		return err
	}
	defer server.Listener.Close()
	err = os.MkdirAll(p.folder, 0o700)
	if err != nil {
		return err
	}

	forwarder := &proxy.Proxy{Upstream: upstream, Folder: p.folder, Insecure: p.insecure}
	forwarder.Variables = p.sdkVariables(upstream, len(command) > 0)
	if p.page {
		page := turns.NewLivePage("proxy "+p.folder, version(), newHistory(), p.prices)
		// The page outlives a signal, as the proxy does while a command runs.
		p.pageURL, err = forwarder.ServePage(context.WithoutCancel(c.Context()), page)
		if err != nil {
			return err
		}
	}
	if len(command) > 0 {
		return p.runCommand(c.Context(), server, forwarder, command)
	}
	return p.runAlone(c.Context(), server, forwarder)
}

func (p *proxyCommand) upstreamURL() (*url.URL, error) {
	known, isNamed := provider.Named(p.upstream)
	if isNamed {
		return live.BaseURL(*known)
	}
	return live.ParseURL(p.upstream)
}

// sdkVariables returns the base URL variables of the SDKs that are expected to call. A local server may be anything,
// so its clients are presumed only where a command needs some variable set.
func (p *proxyCommand) sdkVariables(upstream *url.URL, hasCommand bool) []provider.URLVariable {
	named, _ := provider.Named(p.upstream)
	variables := slices.Clone(named.URLVariables)
	if hasCommand || !provider.IsLocal(upstream.Hostname()) {
		variables = append(variables, provider.ClientVariables(upstream)...)
	}
	for _, name := range p.variables {
		variables = append(variables, provider.Variable(name))
	}
	return variables
}

func newHistory() *validate.History {
	checker, _ := validate.New(validate.Options{}) // only an option can be wrong
	return checker.NewHistory()
}

func (p *proxyCommand) printPageURL(screen *term.Screen) {
	if p.page {
		screen.Println("Page: ", screen.Paint(term.Bold, p.pageURL))
	}
}

// runAlone serves until it is interrupted, and prints a line for each exchange.
func (p *proxyCommand) runAlone(ctx context.Context, server *serve.Server, forwarder *proxy.Proxy) error {
	screen := p.output.screen()
	screen.Println("Base URL: ", screen.Paint(term.Bold, server.URL()+forwarder.BasePath()))
	screen.Println("Forwarding to ", term.Line(new(redact.Secrets).URL(forwarder.Upstream.String())))
	screen.Println("Saving in ", term.Line(p.folder), "; a file's name ends in its number below. Ctrl-C stops.")
	p.printPageURL(screen)
	err := screen.Flush()
	if err != nil {
		return err
	}

	log := serve.StartLog(screen)
	history := newHistory()
	server.Refused = log.Refused
	forwarder.OnSaved(func(saved proxy.Saved) {
		log.Print(proxy.LogEntry(saved, history, screen.Display))
		if saved.Err != nil {
			complain(saved.Err.Error())
		}
	})
	return errors.Join(forwarder.Serve(ctx, server), log.Close())
}

// runCommand serves while a command runs, and then shows its turns on stderr, so that its own output can be piped.
func (p *proxyCommand) runCommand(
	ctx context.Context, server *serve.Server, forwarder *proxy.Proxy, command []string,
) error {
	screen := term.NewScreen(os.Stderr, term.DisplayOf(os.Stderr, p.output.colour))
	p.printPageURL(screen)
	_ = screen.Flush() // the screen keeps its error for the last flush
	if p.page {
		file := filepath.Join(p.folder, pageURLFile)
		_ = os.Remove(file) // so that the new one is private, whoever left this
		err := os.WriteFile(file, []byte(p.pageURL+"\n"), 0o600)
		if err != nil {
			return err
		}
		defer os.Remove(file)
	}

	settings := forwarder.Settings(server.URL(), p.variables)
	run, err := forwarder.RunCommand(server, child.Command(command, server.URL(), settings))
	if err != nil {
		return err
	}
	for _, problem := range run.Problems {
		complain(problem)
	}
	if run.Exchanges == 0 {
		var names []string
		for _, setting := range settings {
			name, _, _ := strings.Cut(setting, "=")
			names = append(names, name)
		}
		complain("no request reached the proxy, whose address was in " + strings.Join(names, ", ") + "\n" +
			"name another variable with --env, or write {url} in the command")
		return exitStatus(run.Status)
	}

	screen.Println()
	if len(run.Turns) > 0 {
		err = printTurns(context.WithoutCancel(ctx), screen, run.Turns, p.prices)
	}
	screen.Println("Saved ", term.Count(run.Exchanges, "exchange"), " in ", term.Line(p.folder))
	err = errors.Join(err, screen.Flush())
	if err != nil {
		complain(err.Error())
	}
	return exitStatus(run.Status)
}
