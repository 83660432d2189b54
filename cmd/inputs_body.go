package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/internal/redact"
)

// bodyFlags are the three ways to say what is sent: as in curl, as a prompt, or from a recording.
type bodyFlags struct {
	data   []dataFlag
	prompt string
	resend string
}

// A dataFlag is one use of -d or its relatives, whose order matters.
type dataFlag struct{ name, value string }

func (f *bodyFlags) define(flags *pflag.FlagSet) {
	data := func(name, letter, help string) {
		flags.FuncP(name, letter, help, func(value string) error {
			f.data = append(f.data, dataFlag{name, value})
			return nil
		})
		flags.Lookup(name).Hidden = help == ""
	}
	data("data", "d", "send this `BODY`, or that in @FILE, @sample:NAME or @- for stdin")
	data("json", "", "as -d, and accept JSON: a `BODY` or @FILE")
	data("data-raw", "", "")
	data("data-binary", "", "")
	flags.StringVar(&f.prompt, "prompt", "", "send one user message with this `TEXT`, in place of a body")
	flags.StringVar(&f.resend, "resend", "", "send the request recorded in a `FILE` again; FILE#N picks one of several")
}

func (f *bodyFlags) readsStdin() bool {
	return f.resend == "-" || slices.ContainsFunc(f.data, func(d dataFlag) bool { return d.value == "@-" })
}

// fill gives a template its body.
func (f *bodyFlags) fill(t *live.Template) error {
	switch {
	case f.prompt != "" && len(f.data) > 0:
		return errors.New("--prompt stands in for a body, so it cannot go with -d or --json")
	case f.resend != "" && (f.prompt != "" || len(f.data) > 0):
		return errors.New("--resend gives the body, so it cannot go with -d, --json or --prompt")
	case f.resend != "":
		recorded, err := live.RecordedRequest(f.resend, source.ReadFile)
		if err != nil {
			return fmt.Errorf("--resend: %w", err)
		}
		if bytes.Contains(recorded.RequestBody, []byte(redact.Mask)) {
			complain("the recorded body has " + redact.Mask + " in place of a credential, and is sent so")
		}
		t.Resend(recorded)
		return nil
	}

	t.Prompt = f.prompt
	for i, d := range f.data {
		part, err := d.read()
		if err != nil {
			return fmt.Errorf("--%s: %w", d.name, err)
		}
		switch {
		case i == 0:
			t.Body = []byte{}
		case d.name != "json":
			t.Body = append(t.Body, '&')
		}
		t.Body = append(t.Body, part...)
		t.IsJSON = t.IsJSON || d.name == "json"
	}
	return nil
}

func (d dataFlag) read() ([]byte, error) {
	name, isFile := strings.CutPrefix(d.value, "@")
	switch {
	case !isFile || d.name == "data-raw":
		return []byte(d.value), nil
	case d.name == "data-binary":
		return source.ReadFile(name)
	}
	text, err := source.ReadText(name)
	if d.name == "data" { // curl drops line ends here
		text = slices.DeleteFunc(text, func(b byte) bool { return b == '\r' || b == '\n' })
	}
	return text, err
}
