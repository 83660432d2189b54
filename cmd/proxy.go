package cmd

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/proxy"
	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/validate"
)

type proxyCommand struct {
	output                    output
	upstream, address, folder string
	insecure                  bool

	checker *validate.Checker
	writing sync.Mutex
	screen  *term.Screen
}

func newProxy() *cobra.Command {
	p := new(proxyCommand)
	c := &cobra.Command{
		Use:   "proxy --upstream URL",
		Short: "Record what passes between a client and its server",
		Long: `Forward requests to a server, unchanged and at once, and record each exchange.
Point a client's base URL at the address that is printed. The client sends its
own key; the proxy adds none, and saves none.`,
		Example: `  ssescope proxy --upstream https://api.openai.com/v1
  ssescope proxy --upstream qwen --listen 127.0.0.1:9000 --dir qwen-captures`,
		Args: cobra.NoArgs,
		RunE: p.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&p.upstream, "upstream", "", "the server's base `URL`, or a provider's name")
		flags.StringVar(&p.address, "listen", "127.0.0.1:8484", "the `ADDRESS` to listen on")
		flags.StringVar(&p.folder, "dir", "captures", "the `FOLDER` for the captures")
		flags.BoolVarP(&p.insecure, "insecure", "k", false, "do not check the server's certificate")
	})
	c.RegisterFlagCompletionFunc("upstream", cobra.FixedCompletions(provider.Names(), cobra.ShellCompDirectiveNoFileComp))
	p.output.define(c)
	return c
}

func (p *proxyCommand) run(c *cobra.Command, _ []string) error {
	if p.upstream == "" {
		return usageError{errors.New("proxy needs --upstream URL")}
	}
	upstream, err := live.ParseURL(p.upstream)
	if known, named := provider.Named(p.upstream); named {
		upstream, err = live.BaseURL(known)
	}
	if err != nil {
		return err
	}
	listener, err := listen(p.address)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.folder, 0o700); err != nil {
		return err
	}

	p.checker, _ = validate.New(validate.Options{})
	p.screen = p.output.screen()
	forwarder := &proxy.Proxy{Upstream: upstream, Folder: p.folder, Transport: live.NewTransport(p.insecure), Done: p.report}
	p.screen.Println("Base URL: ", p.screen.Paint(term.Bold, "http://"+listener.Addr().String()+forwarder.BasePath()))
	p.screen.Println(term.Line("Forwarding to " + new(redact.Secrets).URL(upstream.String()) + ", saving in " + p.folder + ". Ctrl-C stops."))
	p.screen.Flush()
	signal.Ignore(syscall.SIGPIPE) // a reader of this log that leaves must not take the clients' streams with it
	err = serve(c.Context(), listener, forwarder, forwarder.Stopping)
	forwarder.Wait()
	return err
}

// report prints a line for an exchange, from its capture.
func (p *proxyCommand) report(file string, x *stream.Exchange, saveErr error) {
	words, worst := []string{x.Method + " " + pathOf(x.URL), fmt.Sprint(x.Status)}, stream.Severity(0)
	var streams []*stream.Stream
	if saved, err := os.Open(file); err == nil {
		streams, _ = inspect.ReadAll(saved, inspect.Options{Source: file}) // other traffic holds no stream
		saved.Close()
	}
	for _, s := range streams {
		if words = append(words, stats.Outcome(s)); s.Timing != nil && s.Timing.FirstToken() >= 0 {
			words = append(words, "first token "+render.Duration(s.Timing.FirstToken()))
		}
		for _, f := range p.checker.Check(s) {
			if f.Severity > stream.SeverityNote {
				words, worst = append(words, f.Rule.ID), max(worst, f.Severity)
			}
		}
	}
	words = append(words, "total "+render.Duration(x.EndedAt), x.EndingDetail, file)
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" || word == "0" })

	p.writing.Lock()
	defer p.writing.Unlock()
	p.screen.Println(p.screen.Paint(render.SeverityStyle(worst), term.Line(strings.Join(words, "  "))))
	if p.screen.Flush(); saveErr != nil {
		complain(saveErr.Error())
	}
}

func pathOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Path
	}
	return address
}
