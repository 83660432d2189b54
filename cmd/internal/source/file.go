package source

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/samples"
)

// ReadFile returns the bytes of a file, a sample, or stdin for "-".
func ReadFile(name string) ([]byte, error) {
	sample, isSample := strings.CutPrefix(name, "sample:")
	switch {
	case isSample:
		return samples.Read(sample)
	case name == stdinArgument:
		return io.ReadAll(os.Stdin)
	default:
		return os.ReadFile(name)
	}
}

// ReadText is like [ReadFile], for a file that an editor may have saved with a byte order mark.
func ReadText(name string) ([]byte, error) {
	data, err := ReadFile(name)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
}

// readBodyFile returns a body that one of WireMock's mappings names. It lies in __files, beside the folder of mappings.
func readBodyFile(mapping, name string) ([]byte, error) {
	root, err := os.OpenRoot(bodyFolderOf(mapping)) // The name is the file's own text, and must not lead elsewhere.
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(filepath.FromSlash(name))
}

const bodyFolder = "__files"

func bodyFolderOf(mapping string) string {
	for folder := filepath.Dir(mapping); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) == "mappings" {
			return filepath.Join(filepath.Dir(folder), bodyFolder)
		}
	}
	return filepath.Join(filepath.Dir(mapping), "..", bodyFolder)
}

// withoutBodyFiles leaves out the files of a folder that are read as the body of one of WireMock's mappings.
func withoutBodyFiles(inputs []*Input) []*Input {
	if !slices.ContainsFunc(inputs, func(in *Input) bool { return strings.Contains(in.path, bodyFolder) }) {
		return inputs
	}
	bodyName := regexp.MustCompile(`"bodyFileName"\s*:\s*"([^"]+)"`)
	isBody := map[string]bool{}
	for _, in := range inputs {
		if filepath.Ext(in.path) != ".json" || strings.Contains(in.path, bodyFolder) {
			continue
		}
		mapping, _ := os.ReadFile(in.path) // An error is reported when the file is read as an input.
		for _, match := range bodyName.FindAllSubmatch(mapping, -1) {
			name := filepath.FromSlash(string(match[1]))
			if filepath.IsLocal(name) {
				isBody[filepath.Join(bodyFolderOf(in.path), name)] = true
			}
		}
	}
	return slices.DeleteFunc(inputs, func(in *Input) bool { return isBody[in.path] })
}
