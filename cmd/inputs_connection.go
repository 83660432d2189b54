package cmd

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/source"
)

// connectionFlags say how to reach a server, whatever is sent to it.
type connectionFlags struct {
	headers    []string
	user       string
	maxSeconds float64
	settings   live.Settings
}

func (f *connectionFlags) define(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a `HEADER` as \"Name: value\", or @FILE")
	flags.StringVarP(&f.user, "user", "u", "", "`USER:PASSWORD` for basic authentication")
	flags.Float64VarP(&f.maxSeconds, "max-time", "m", 0, "give up after so many `SECONDS` in all")
	flags.DurationVar(&f.settings.Idle, "idle-timeout", live.DefaultIdle,
		"give up when nothing comes for this `TIME`; 0 never does")
	flags.BoolVarP(&f.settings.Insecure, "insecure", "k", false, "do not check the server's certificate")
}

// resolve returns a template that holds only the headers, and the settings.
func (f *connectionFlags) resolve() (live.Template, live.Settings, error) {
	headers, err := f.headerLines()
	settings := f.settings
	settings.MaxTime = time.Duration(f.maxSeconds * float64(time.Second))
	return live.Template{Headers: headers}, settings, err
}

func (f *connectionFlags) headerLines() ([]string, error) {
	var lines []string
	for _, header := range f.headers {
		name, isFile := strings.CutPrefix(header, "@")
		if !isFile {
			lines = append(lines, header)
			continue
		}
		text, err := source.ReadText(name)
		if err != nil {
			return nil, fmt.Errorf("--header: %w", err)
		}
		lines = append(lines, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })...)
	}

	hasAuthorization := slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasPrefix(strings.ToLower(line), "authorization:")
	})
	switch {
	case f.user == "" || hasAuthorization: // as in curl, the header wins
		return lines, nil
	case !strings.Contains(f.user, ":"):
		return nil, errors.New("-u takes USER:PASSWORD and asks for no password, so keep the colon even with none")
	}
	return append(lines, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(f.user))), nil
}
