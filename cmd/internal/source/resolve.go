// Package source turns the arguments of a command into inputs, and reads them.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/samples"
)

// Config is what the flags say of every input.
type Config struct {
	Options  input.Options
	Stream   string // the value of --stream, which picks the streams to read
	Template live.Template
	Settings live.Settings
	Save     string
	// Arguments are all of the command's, so that what is shared between inputs can be checked.
	Arguments []string
}

// An Input is one file, pipe, sample or request.
type Input struct {
	Name    string
	Size    int64         // 0 if unknown
	Folder  string        // that it was found in, if it was not named itself
	Request *live.Request // nil unless it is sent to a server

	config      *Config
	path        string
	requestPath string // of the file beside it that holds its request, if there is one
	sample      []byte
	provider    string
	savePath    string
	err         error // why it cannot be read, which does not stop the other inputs

	lateNumbering    *Numbering    // set while it is read, if its streams come before their numbers
	previousFinished chan struct{} // closed once the input before it is done with
}

// stdinArgument stands for stdin on the command line.
const stdinArgument = "-"

// StdinName is the name of the input "-".
const StdinName = "stdin"

// Resolve returns the inputs of each argument: one, or the files of a folder.
// An argument that is the request of another, as in captures/*, has no group.
func Resolve(config *Config) ([][]*Input, error) {
	if len(config.Arguments) == 0 {
		config.Arguments = []string{stdinArgument}
	}
	var groups [][]*Input
	for i, argument := range config.Arguments {
		if argument == stdinArgument && slices.Contains(config.Arguments[:i], stdinArgument) {
			return nil, errors.New("stdin is named twice, and can be read only once; " +
				"save one side to a file, or use <(command)")
		}
		group, err := config.resolve(argument)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}

	var requests []*Input
	for _, in := range slices.Concat(groups...) {
		in.config = config
		if in.Request != nil {
			requests = append(requests, in)
		}
	}
	err := config.checkRequestFlags(requests)
	if err != nil {
		return nil, err
	}
	config.assignSavePaths(requests)
	pairRequests(slices.Concat(groups...))
	return withoutRequestFiles(groups), nil
}

// checkRequestFlags refuses the flags that have no request to apply to, or that would leak a key.
func (c *Config) checkRequestFlags(requests []*Input) error {
	hasBody := c.Template.Body != nil || c.Template.Prompt != ""
	if len(requests) == 0 && c.Save != "" {
		return errors.New("--save records a request, and no input is a URL or PROVIDER:MODEL; to keep a pipe, use tee")
	}
	if len(requests) == 0 && hasBody {
		return errors.New("there is a request body, but no input is a URL or PROVIDER:MODEL; " +
			"to check a capture against its request, use --request")
	}
	for _, in := range requests {
		if c.Template.HasCredential() && in.provider != requests[0].provider {
			return errors.New("a credential given with -H would go to every provider; " +
				"put each key in its own variable instead")
		}
	}
	return nil
}

// assignSavePaths gives each request its own file: the name of --save, with a number if there are several.
func (c *Config) assignSavePaths(requests []*Input) {
	extension := filepath.Ext(c.Save)
	for i, in := range requests {
		in.savePath = c.Save
		if len(requests) > 1 && c.Save != "" {
			in.savePath = strings.TrimSuffix(c.Save, extension) + "-" + strconv.Itoa(i+1) + extension
		}
	}
}

// resolve returns the inputs of one argument. A file that exists wins over any other reading of the name.
func (c *Config) resolve(argument string) ([]*Input, error) {
	if argument == stdinArgument {
		return []*Input{{Name: StdinName, path: stdinArgument}}, nil
	}
	info, statErr := os.Stat(argument)
	if statErr == nil && info.IsDir() {
		return filesIn(argument)
	}

	scheme, rest, _ := strings.Cut(argument, ":")
	known, isProvider := provider.Named(scheme)
	in := &Input{Name: argument}
	var err error
	switch {
	case statErr == nil:
		in.path = argument
		in.Size = info.Size()
		in.requestPath = requestFileOf(argument, isFile)
	case scheme == "sample":
		in.sample, err = samples.Read(rest)
	case strings.HasPrefix(rest, "//"):
		in.Name = c.Template.Conceal(argument)
		in.Request, err = c.Template.ToURL(argument)
	case isProvider && rest != "":
		in.provider = known.Name
		in.Request, err = c.Template.ToProvider(*known, rest)
	default:
		in.Name = redact.Secrets(nil).Text(c.Template.Conceal(argument)) // it may be a header that lacks its -H
		in.err = explainMissing(argument, withoutPath(statErr))
	}
	return []*Input{in}, err
}

// explainMissing adds what the user probably meant to the error for an argument that names no file.
func explainMissing(argument string, err error) error {
	_, sampleErr := samples.Read(argument)
	_, afterColon, _ := strings.Cut(argument, ":")
	isWindowsPath := strings.HasPrefix(afterColon, `\`)
	switch {
	case sampleErr == nil:
		return fmt.Errorf("%w; for the sample, write sample:%s", err, argument)
	case afterColon == "" || isWindowsPath:
		return err
	case '0' <= afterColon[0] && afterColon[0] <= '9': // a port
		return fmt.Errorf("%w; a URL must begin with http:// or https://", err)
	default:
		names := strings.Join(provider.Names(), ", ")
		return fmt.Errorf("%w, and it names no provider; the providers are %s", err, names)
	}
}

// withoutPath takes the file's name out of an error, because the input's name is printed before it.
func withoutPath(err error) error {
	pathError, ok := err.(*fs.PathError)
	if ok {
		return pathError.Err
	}
	return err
}
