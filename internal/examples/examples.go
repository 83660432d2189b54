// Package examples holds an example of each rule, which is its test and its help.
// They are kept out of package validate so that they do not end up in a user's binary.
package examples

import (
	"embed"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
)

//go:embed rules
var files embed.FS

// An Example is an input that breaks a rule, and the same input mended. Both are written, not recorded.
type Example struct {
	Failing, Fixed []byte
	Request        []byte           // the request that both answer, if the rule needs it
	Handling       inspect.Handling // how they must be read
	Client         stream.Client    // the client that they are checked for, if the rule needs one
}

// signs writes out what a text file cannot hold plainly.
var signs = strings.NewReplacer(
	"␍\n", "\r",
	"⟨CR⟩", "\r",
	"␠", " ",
	"⟨BOM⟩", "\ufeff",
	"⟨FF⟩", "\xff",
	"⟨1001 [⟩", strings.Repeat("[", 1001),
	"⟨100 empty deltas⟩\n", strings.Repeat(emptyDelta, 100),
)

const emptyDelta = `data: {"id":"c1","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":""}}]}` +
	"\n\n"

// Of returns a rule's example as it is shown, with signs such as ␍ for what cannot be seen.
func Of(rule *stream.Rule) Example {
	text, _ := files.ReadFile("rules/" + rule.ID + ".txtar") // Only a command's own rules have none.
	archive := txtar.Parse(text)
	example := Example{Handling: inspect.Handling(strings.TrimSpace(string(archive.Comment)))}
	for _, file := range archive.Files {
		switch file.Name {
		case "failing":
			example.Failing = file.Data
		case "fixed":
			example.Fixed = file.Data
		case "client":
			example.Client = stream.Client(strings.TrimSpace(string(file.Data)))
		case "request":
			example.Request = file.Data
		}
	}
	return example
}

// Bytes returns the example with the bytes that its signs stand for.
func (e Example) Bytes() Example {
	e.Failing = []byte(signs.Replace(string(e.Failing)))
	e.Fixed = []byte(signs.Replace(string(e.Fixed)))
	return e
}
