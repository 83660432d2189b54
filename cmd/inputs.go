package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/samples"
)

// inputFlags are the flags of every command that reads streams.
type inputFlags struct {
	config      source.Config
	requestFile string
	data        []dataFlag
	maxSeconds  float64
	dryRun      bool
}

// A dataFlag is one use of -d or its relatives, whose order matters.
type dataFlag struct{ name, value string }

func (f *inputFlags) define(c *cobra.Command) {
	options, template, settings := &f.config.Options, &f.config.Template, &f.config.Settings
	options.Handling = "auto"
	group(c, readingFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&f.config.Stream, "stream", "", "read only the stream with this `N|ID`")
		choiceFlag(c, &options.Dialect, "dialect", "skip detection: %s", inspect.Dialects()...)
		choiceFlag(c, &options.Handling, "input", "wire: the bytes are the server's; paste: a person or logger handled them", "auto", inspect.Wire, inspect.Paste)
		choiceFlag(c, &options.Provider, "provider", "skip detection of the provider, such as xai or perplexity", provider.Names()...)
		flags.StringVar(&f.requestFile, "request", "", "the request's body as a `FILE`, for the rules that need it")
	})
	group(c, requestFlags, func(flags *pflag.FlagSet) {
		data := func(name, short, help string) {
			flags.FuncP(name, short, help, func(value string) error { f.data = append(f.data, dataFlag{name, value}); return nil })
		}
		data("data", "d", "the `BODY`, or @FILE, @sample:NAME or @- for stdin")
		data("json", "", "as -d, and accept JSON: a `BODY` or @FILE")
		data("data-raw", "", "")
		data("data-binary", "", "")
		flags.StringVar(&template.Prompt, "prompt", "", "send one user message with this `TEXT`, in place of a body")
		flags.StringArrayVarP(&template.Headers, "header", "H", nil, "a `HEADER` as \"Name: value\", or @FILE")
		flags.StringVarP(&template.Method, "method", "X", "", "the `METHOD`; with a body it is POST")
		flags.Float64VarP(&f.maxSeconds, "max-time", "m", 0, "give up after so many `SECONDS` in all")
		flags.DurationVar(&settings.Idle, "idle-timeout", live.DefaultIdle, "give up when nothing comes for this `TIME`; 0 never does")
		flags.BoolVarP(&settings.Insecure, "insecure", "k", false, "do not check the server's certificate")
		flags.StringVar(&f.config.Save, "save", "", "record the exchange in a new `FILE`")
		flags.BoolVar(&f.dryRun, "dry-run", false, "print each request as a curl command, and send nothing")
		for _, alwaysOn := range [...][2]string{{"no-buffer", "N"}, {"silent", "s"}, {"show-error", "S"}, {"location", "L"}, {"compressed", ""}} {
			flags.BoolP(alwaysOn[0], alwaysOn[1], false, "") // so that a curl command can be pasted
			flags.MarkHidden(alwaysOn[0])
		}
		flags.MarkHidden("data-raw")
		flags.MarkHidden("data-binary")
	})
	c.ValidArgsFunction = completeInput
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
	if files, _ := filepath.Glob(typed + "*"); len(matches) == 0 || len(files) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return matches, cobra.ShellCompDirectiveNoSpace
}

// resolve returns the inputs of each argument.
func (f *inputFlags) resolve(arguments []string) ([][]*source.Input, error) {
	c := &f.config
	c.Arguments, c.Settings.MaxTime = arguments, time.Duration(f.maxSeconds*float64(time.Second))
	readsStdin := slices.ContainsFunc(f.data, func(d dataFlag) bool { return d.value == "@-" }) || f.requestFile == "-"
	if readsStdin && (len(arguments) == 0 || slices.Contains(arguments, "-")) {
		return nil, errors.New("stdin is named twice, as an input and for a flag, and can be read only once")
	}
	if len(f.data) > 0 && c.Template.Prompt != "" {
		return nil, errors.New("--prompt stands in for a body, so it cannot go with -d or --json")
	}
	if err := errors.Join(f.readBody(), f.readHeaders(), f.readRequest()); err != nil {
		return nil, err
	}
	return source.Resolve(c)
}

func (f *inputFlags) readBody() error {
	t := &f.config.Template
	for i, d := range f.data {
		part := []byte(d.value)
		if name, fromFile := strings.CutPrefix(d.value, "@"); fromFile && d.name != "data-raw" {
			var err error
			if d.name == "data-binary" {
				part, err = source.ReadFile(name)
			} else if part, err = source.ReadText(name); d.name == "data" { // curl drops line ends here
				part = bytes.ReplaceAll(bytes.ReplaceAll(part, []byte{'\r'}, nil), []byte{'\n'}, nil)
			}
			if err != nil {
				return fmt.Errorf("--%s: %w", d.name, err)
			}
		}
		if t.IsJSON = t.IsJSON || d.name == "json"; i == 0 {
			t.Body = []byte{}
		} else if d.name != "json" {
			t.Body = append(t.Body, '&')
		}
		t.Body = append(t.Body, part...)
	}
	return nil
}

func (f *inputFlags) readHeaders() error {
	var lines []string
	for _, header := range f.config.Template.Headers {
		name, fromFile := strings.CutPrefix(header, "@")
		if !fromFile {
			lines = append(lines, header)
			continue
		}
		text, err := source.ReadText(name)
		if err != nil {
			return fmt.Errorf("--header: %w", err)
		}
		lines = append(lines, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })...)
	}
	f.config.Template.Headers = lines
	return nil
}

func (f *inputFlags) readRequest() error {
	if f.requestFile == "" {
		return nil
	}
	body, err := source.ReadText(f.requestFile)
	if err != nil {
		return fmt.Errorf("--request: %w", err)
	}
	if v, syntax := payload.Parse(body); syntax != nil {
		return fmt.Errorf("--request: %s is not JSON, at line %d: %w", f.requestFile, 1+bytes.Count(body[:syntax.Offset], []byte{'\n'}), syntax)
	} else if v.Kind() != payload.Object {
		return fmt.Errorf("--request: %s is not a JSON object; for an array of tools, use validate --tools", f.requestFile)
	}
	f.config.Options.Request = new(redact.Secrets).Body(body)
	return nil
}
