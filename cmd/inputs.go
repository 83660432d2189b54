package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/samples"
)

// inputFlags are the flags of every command that reads streams.
type inputFlags struct {
	config      source.Config
	requestFile string

	// These are for the inputs that are sent to a server.
	connection connectionFlags
	body       bodyFlags
	urls       []string
	showsHeads struct{ both, response bool }
	dryRun     bool
}

func (f *inputFlags) define(c *cobra.Command) {
	options := &f.config.Options
	options.Handling = input.Auto
	group(c, readingFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&f.config.Stream, "stream", "",
			"read only the stream with this `N|ID`: its number, its id, or a request id")
		choiceFlag(c, &options.Dialect, "dialect", "skip detection: %s", inspect.Dialects()...)
		choiceFlag(c, &options.Handling, "input",
			"wire if the bytes are exactly the server's, or paste if a person or a logger handled them",
			input.Auto, input.Wire, input.Paste)
		choiceFlag(c, &options.Provider, "provider",
			"skip detection of the provider, such as xai or perplexity", provider.Names()...)
		flags.StringVar(&f.requestFile, "request", "", "the request's body as a `FILE`, for the rules that need it")
		flags.StringVar(&options.TextPath, "text-path", "",
			"for SSE of no known dialect, the JSON `PATH` of the text, such as $.answer")
	})
	group(c, requestFlags, func(flags *pflag.FlagSet) {
		f.body.define(flags)
		flags.StringVarP(&f.config.Template.Method, "method", "X", "", "the `METHOD`; with a body it is POST")
		f.connection.define(flags)
		flags.BoolVarP(&f.showsHeads.both, "verbose", "v", false, "show the HTTP headers on stderr")
		flags.StringVar(&f.config.Save, "save", "", "record the exchange in a new `FILE`")
		flags.BoolVar(&f.dryRun, "dry-run", false, "print each request as a curl command, and send nothing")
		f.defineCurlOnly(flags)
	})
	c.ValidArgsFunction = completeInput

	run := c.RunE
	c.RunE = func(c *cobra.Command, arguments []string) error {
		isOnlyV := len(arguments) == 0 && c.Flags().NFlag() == 1 && f.showsHeads.both
		if isOnlyV && !c.HasParent() { // as in most programs
			_, err := fmt.Fprintln(c.OutOrStdout(), c.Name(), "version", c.Version)
			return err
		}
		return run(c, append(arguments, f.urls...))
	}
}

// defineCurlOnly adds the flags that are there only so that a curl command can be pasted.
func (f *inputFlags) defineCurlOnly(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.urls, "url", nil, "")
	flags.MarkHidden("url")
	flags.BoolVarP(&f.showsHeads.response, "include", "i", false, "")
	flags.MarkHidden("include")

	alwaysOn := map[string]string{
		"no-buffer": "N", "silent": "s", "show-error": "S", "location": "L", "fail": "f",
		"fail-with-body": "", "compressed": "", "no-progress-meter": "",
	}
	for name, letter := range alwaysOn {
		flags.BoolP(name, letter, false, "")
		flags.MarkHidden(name)
	}
}

func completeInput(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var matches []cobra.Completion
	if strings.HasPrefix(typed, "sample:") || typed == "sample" {
		for _, sample := range samples.List() {
			matches = append(matches, cobra.CompletionWithDesc("sample:"+sample.Name, sample.About))
		}
		return matches, cobra.ShellCompDirectiveNoFileComp
	}
	for _, name := range provider.Names() {
		if len(typed) >= 2 && strings.HasPrefix(name, typed) {
			matches = append(matches, name+":")
		}
	}
	files, _ := filepath.Glob(typed + "*") // a bad pattern matches nothing
	if len(matches) == 0 || len(files) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return matches, cobra.ShellCompDirectiveNoSpace
}

// resolve returns the inputs of each argument.
func (f *inputFlags) resolve(arguments []string) ([][]*source.Input, error) {
	flagReadsStdin := f.body.readsStdin() || f.requestFile == "-"
	if flagReadsStdin && (len(arguments) == 0 || slices.Contains(arguments, "-")) {
		return nil, errors.New("stdin is named twice, as an input and for a flag, and can be read only once")
	}
	template, settings, err := f.connection.resolve()
	if err != nil {
		return nil, err
	}
	template.Method = f.config.Template.Method
	if f.showsHeads.both || f.showsHeads.response {
		settings.OnHead = live.HeadPrinter(os.Stderr, f.showsHeads.both)
	}
	f.config.Arguments = arguments
	f.config.Template = template
	f.config.Settings = settings
	err = errors.Join(f.body.fill(&f.config.Template), f.readRequest())
	if err != nil {
		return nil, err
	}

	groups, err := source.Resolve(&f.config)
	if err != nil {
		return nil, err
	}
	isSent := func(in *source.Input) bool { return in.Request != nil }
	sendsRequest := slices.ContainsFunc(slices.Concat(groups...), isSent)
	if !sendsRequest && (settings.OnHead != nil || f.connection.user != "" || len(f.urls) > 0) {
		return nil, errors.New("-v, -i, -u and --url are for requests, and no input is a URL or PROVIDER:MODEL")
	}
	return groups, nil
}

func (f *inputFlags) readRequest() error {
	switch f.requestFile {
	case "":
		return nil
	case "GET", "POST", "PUT", "PATCH", "DELETE": // as curl means it
		f.config.Template.Method = f.requestFile
		return nil
	}
	body, err := source.ReadRequest(f.requestFile)
	if err != nil {
		return fmt.Errorf("--request: %w", err)
	}
	f.config.Options.Request = body
	return nil
}
