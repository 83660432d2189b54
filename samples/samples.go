// Package samples embeds small captures, so that every command can be tried with no key.
//
// All of them are written, in the wire shape of the provider that they are named for. None is a recording.
package samples

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

//go:embed *.sse *.jsonl *.json *.log index.txt
var files embed.FS

// A Sample is an embedded file.
type Sample struct {
	Name  string // what [Read] takes, such as "openai-text"
	About string // one line on what it shows
}

// List returns every sample, in the order in which "ssescope samples" prints them.
func List() []Sample {
	index, _ := files.ReadFile("index.txt")
	var all []Sample
	for line := range strings.Lines(string(index)) {
		name, about, _ := strings.Cut(strings.TrimSpace(line), " ")
		all = append(all, Sample{name, strings.TrimSpace(about)})
	}
	return all
}

// Read returns the bytes of the sample with a name, or an error if there is none.
func Read(name string) ([]byte, error) {
	entries, _ := fs.ReadDir(files, ".")
	for _, entry := range entries {
		if file := entry.Name(); file != "index.txt" && strings.TrimSuffix(file, path.Ext(file)) == name {
			return files.ReadFile(file)
		}
	}
	return nil, fmt.Errorf("there is no sample %q; ssescope samples lists them", name)
}
