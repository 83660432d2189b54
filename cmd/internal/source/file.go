package source

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/samples"
)

// requestSuffix ends the name of a file that holds a request: NAME.request.json is the request of NAME.*.
const requestSuffix = ".request.json"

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

// ReadRequest returns the body of a request from a file, without its credentials.
func ReadRequest(name string) ([]byte, error) {
	body, err := ReadText(name)
	if err != nil {
		return nil, err
	}
	value, syntax := payload.Parse(body)
	if syntax != nil {
		line := 1 + bytes.Count(body[:syntax.Offset], []byte{'\n'})
		return nil, fmt.Errorf("%s is not JSON, at line %d: %w", name, line, syntax)
	}
	if value.Kind() != payload.Object {
		return nil, fmt.Errorf("%s is not a JSON object; for an array of tools, use validate --tools", name)
	}
	return new(redact.Secrets).Body(body, "", dialect.Protocols), nil
}

// requestFileOf returns the path of the request that lies beside a file, or "".
// For turn.1.sse that is turn.1.request.json, or else turn.request.json.
func requestFileOf(path string, exists func(path string) bool) string {
	if strings.HasSuffix(path, requestSuffix) {
		return ""
	}
	for stem := path; filepath.Ext(stem) != ""; {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
		if exists(stem + requestSuffix) {
			return stem + requestSuffix
		}
	}
	return ""
}

// withoutRequestFiles leaves out the inputs that are the request of another, and the groups that then are empty.
func withoutRequestFiles(groups [][]*Input) [][]*Input {
	isRequest := map[string]bool{}
	for _, in := range slices.Concat(groups...) {
		if in.requestPath != "" {
			isRequest[in.requestPath] = true
		}
	}
	var kept [][]*Input
	for _, group := range groups {
		group = slices.DeleteFunc(group, func(in *Input) bool { return isRequest[in.path] })
		if len(group) > 0 {
			kept = append(kept, group)
		}
	}
	return kept
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
