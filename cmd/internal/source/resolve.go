// Package source turns the arguments of a command into inputs, and reads them.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/samples"
)

// Config is what the flags say of every input.
type Config struct {
	Options  inspect.Options
	Stream   string // the number or id of the only stream to read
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

	config   *Config
	path     string
	sample   []byte
	provider string
	save     string
	err      error // it cannot be read, but the other inputs can
}

const stdin = "-"

// StdinName is the name of the input "-".
const StdinName = "stdin"

// Resolve returns the inputs of each argument: one, or the files of a folder.
func Resolve(config *Config) ([][]*Input, error) {
	if len(config.Arguments) == 0 {
		config.Arguments = []string{stdin}
	}
	var groups [][]*Input
	var requests []*Input
	for i, argument := range config.Arguments {
		if argument == stdin && slices.Contains(config.Arguments[:i], stdin) {
			return nil, errors.New("stdin is named twice, and can be read only once; save one side to a file, or use <(command)")
		}
		group, err := config.resolve(argument)
		if err != nil {
			return nil, err
		}
		for _, in := range group {
			if in.config = config; in.Request != nil {
				requests = append(requests, in)
			}
		}
		groups = append(groups, group)
	}
	return groups, config.share(requests)
}

// share checks the flags that apply to all requests, and gives each its file.
func (c *Config) share(requests []*Input) error {
	switch {
	case len(requests) == 0 && c.Save != "":
		return errors.New("--save records a request, and no input is a URL or PROVIDER:MODEL; to keep a pipe, use tee")
	case len(requests) == 0 && (c.Template.Body != nil || c.Template.Prompt != ""):
		return errors.New("there is a request body, but no input is a URL or PROVIDER:MODEL; to check a capture against its request, use --request")
	}
	for i, in := range requests {
		if c.Template.HasCredential() && in.provider != requests[0].provider {
			return errors.New("a credential given with -H would go to every provider; put each key in its own variable instead")
		}
		if in.save = c.Save; len(requests) > 1 && c.Save != "" {
			extension := filepath.Ext(c.Save)
			in.save = strings.TrimSuffix(c.Save, extension) + "-" + strconv.Itoa(i+1) + extension
		}
	}
	return nil
}

func (c *Config) resolve(argument string) ([]*Input, error) {
	in := &Input{Name: argument}
	scheme, rest, _ := strings.Cut(argument, ":")
	known, isProvider := provider.Named(scheme)
	info, err := os.Stat(argument)
	switch {
	case argument == stdin:
		in.Name, in.path, err = StdinName, stdin, nil
	case err == nil && info.IsDir():
		return filesIn(argument)
	case err == nil:
		in.path, in.Size = argument, info.Size()
	case scheme == "sample":
		in.sample, err = samples.Read(rest)
	case strings.HasPrefix(rest, "//"):
		in.Name = new(redact.Secrets).URL(argument)
		in.Request, err = c.Template.ToURL(argument)
	case isProvider && rest != "":
		in.provider = known.Name
		in.Request, err = c.Template.ToProvider(known, rest)
	default:
		in.err, err = missing(argument, rest, err), nil
		in.Name = new(redact.Secrets).URL(argument)
	}
	return []*Input{in}, err
}

func missing(argument, afterColon string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if _, notSample := samples.Read(argument); notSample == nil {
		return fmt.Errorf("%w; for the sample, write sample:%s", err, argument)
	}
	if afterColon != "" && '0' <= afterColon[0] && afterColon[0] <= '9' {
		return fmt.Errorf("%w; a URL must begin with http:// or https://", err)
	}
	if afterColon != "" && afterColon[0] != '\\' {
		return fmt.Errorf("%w, and it names no provider; the providers are %s", err, strings.Join(provider.Names(), ", "))
	}
	return err
}

// filesIn lists a folder's files by name, at any depth, without hidden ones.
func filesIn(folder string) ([]*Input, error) {
	var inputs []*Input
	root := filepath.Clean(folder) + string(filepath.Separator) // which follows a link to a folder
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			inputs = append(inputs, &Input{Name: path, err: err})
		case path != root && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		default:
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				inputs = append(inputs, &Input{Name: path, path: path, Size: info.Size(), Folder: folder})
			}
		}
		return nil
	})
	if len(inputs) == 0 {
		err = cmp.Or(err, fmt.Errorf("%s: the folder holds no files", folder))
	}
	return inputs, err
}

// ReadFile returns the bytes of a file, a sample, or stdin for "-".
func ReadFile(name string) ([]byte, error) {
	if sample, ok := strings.CutPrefix(name, "sample:"); ok {
		return samples.Read(sample)
	}
	if name == stdin {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(name)
}

// ReadText is like [ReadFile], for a file that an editor may have saved with a byte order mark.
func ReadText(name string) ([]byte, error) {
	data, err := ReadFile(name)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
}
