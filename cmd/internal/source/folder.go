package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/input"
)

// A SkippedError says that a file in a folder was left out, which does not fail the run.
type SkippedError struct {
	Reason string
	// MayBeCapture says that the user could have meant the file to be read, and so must be told its name.
	MayBeCapture bool
}

func (e *SkippedError) Error() string { return "skipped: " + e.Reason }

// filesIn lists a folder's files by name, at any depth.
func filesIn(folder string) ([]*Input, error) {
	var inputs []*Input
	root := filepath.Clean(folder) + string(filepath.Separator) // the separator follows a link to a folder
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			inputs = append(inputs, &Input{Name: path, Folder: folder, err: withoutPath(err)})
			return nil
		}
		isHidden := path != root && strings.HasPrefix(entry.Name(), ".")
		switch {
		case entry.IsDir() && isHidden:
			return filepath.SkipDir
		case entry.IsDir():
		case isHidden && !isSSEName(path):
		default:
			inputs = append(inputs, fileInFolder(folder, path, isHidden))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, fmt.Errorf("%s: the folder holds no files", folder)
	}
	sortNaturally(inputs)

	isListed := map[string]bool{}
	for _, in := range inputs {
		isListed[in.path] = true
	}
	for _, in := range inputs {
		in.requestPath = requestFileOf(in.path, func(path string) bool { return isListed[path] })
	}
	return withoutBodyFiles(inputs), nil
}

// sortNaturally sorts by name, with numbers by their value, so that the turns 9 and 10 are read in order.
func sortNaturally(inputs []*Input) {
	keys := make(map[*Input]string, len(inputs))
	for _, in := range inputs {
		keys[in] = sortKey(in.Name)
	}
	slices.SortStableFunc(inputs, func(a, b *Input) int { return strings.Compare(keys[a], keys[b]) })
}

// sortKey puts the length of each number before it. A separator sorts first, so that a folder's files stay together.
func sortKey(name string) string {
	const digits = "0123456789"
	name = strings.ReplaceAll(name, string(filepath.Separator), "\x00")
	var key strings.Builder
	for start := strings.IndexAny(name, digits); start >= 0; start = strings.IndexAny(name, digits) {
		rest := strings.TrimLeft(name[start:], digits)
		number := strings.TrimLeft(name[start:len(name)-len(rest)], "0")
		key.WriteString(name[:start] + "0" + string(rune(len(number))) + number)
		name = rest
	}
	return key.String() + name
}

// fileInFolder returns the input for an entry that is not a folder. Only a regular file will be read:
// a named pipe could block for ever, and a link to a folder could lead in a circle.
func fileInFolder(folder, path string, isHidden bool) *Input {
	in := &Input{Name: path, Folder: folder}
	info, err := os.Stat(path)
	switch {
	case isHidden:
		in.err = &SkippedError{Reason: "it is hidden; name it to read it", MayBeCapture: true}
	case err != nil && isSSEName(path):
		in.err = withoutPath(err)
	case err != nil:
		in.err = &SkippedError{Reason: withoutPath(err).Error(), MayBeCapture: isCaptureName(path)}
	case info.IsDir():
		in.err = &SkippedError{Reason: "it is a link to a folder; name it to read it", MayBeCapture: true}
	case !info.Mode().IsRegular():
		in.err = &SkippedError{Reason: "it is not a regular file", MayBeCapture: isCaptureName(path)}
	default:
		in.path = path
		in.Size = info.Size()
	}
	return in
}

// endWithoutStream says how a file in a folder ends if reading it found no stream.
// One that was plainly meant to hold a stream is reported as a broken one. Any other is skipped.
func (in *Input) endWithoutStream(err error, streams *selection) error {
	empty, isEmpty := errors.AsType[*input.NoStreamError](err)
	switch {
	case !isEmpty || in.Folder == "":
		return err
	case isSSEName(in.path) || empty.LooksLikeCapture:
		streams.addMissing(in.Name, empty.Hint)
		return nil
	case in.requestPath != "" && (isCaptureName(in.path) || !strings.HasSuffix(in.requestPath, requestSuffix)):
		reason := "no stream found, so " + in.requestPath + " was not checked either: " + empty.Hint
		return &SkippedError{Reason: reason, MayBeCapture: true}
	default:
		mayBeCapture := isCaptureName(in.path) && !empty.OtherTraffic
		return &SkippedError{Reason: "no stream found: " + empty.Hint, MayBeCapture: mayBeCapture}
	}
}

func isSSEName(path string) bool {
	return extensionOf(path) == ".sse"
}

// isCaptureName reports whether a file has a name that captures and logs are commonly saved under.
func isCaptureName(path string) bool {
	extensions := []string{
		".sse", ".jsonl", ".ndjson", ".har", ".log", ".txt", ".rtf", ".out",
		".http", ".stream", ".eventstream", ".bin", ".trace", ".dump",
	}
	return slices.Contains(extensions, extensionOf(path)) || strings.HasSuffix(path, requestSuffix)
}

// extensionOf returns a file's extension in lower case. It looks past what compression and log rotation add,
// so that of gateway.log.2.gz is ".log".
func extensionOf(path string) string {
	path = strings.ToLower(path)
	for {
		extension := filepath.Ext(path)
		isNumber := extension != "" && strings.Trim(extension, ".-0123456789") == ""
		if !isNumber && extension != ".gz" && extension != ".zst" {
			return extension
		}
		path = strings.TrimSuffix(path, extension)
	}
}
