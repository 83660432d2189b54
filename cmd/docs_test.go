package cmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ssescope/ssescope/cmd"
)

func docs(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

func arguments(command string) (words []string) {
	for _, word := range regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(command, -1) {
		words = append(words, strings.Trim(word, `'"`))
	}
	return words
}

func output(command string) string {
	text, _ := exec.Command("ssescope", arguments(command)...).CombinedOutput() // many examples fail on purpose
	return string(text)
}

func compareOrUpdate(t *testing.T, path, have, want string) {
	if *update {
		os.WriteFile(path, []byte(want), 0o644)
	} else if difference := cmp.Diff(have, want); difference != "" {
		t.Errorf("%s is stale; run go test ./cmd -update\n%s", path, difference)
	}
}

// Each console block is one command and its real output.
func TestDocsShowRealOutput(t *testing.T) {
	block, blocks := regexp.MustCompile("(?s)```console\n\\$ ssescope ([^\n]*)\n.*?```"), 0
	for path, text := range docs(t) {
		compareOrUpdate(t, path, text, block.ReplaceAllStringFunc(text, func(shown string) string {
			command := block.FindStringSubmatch(shown)[1]
			blocks++
			return "```console\n$ ssescope " + command + "\n" + strings.TrimSuffix(output(command), "\n") + "\n```"
		}))
	}
	if blocks == 0 {
		t.Error("the docs show no output")
	}
}

func TestRulesDocIsGenerated(t *testing.T) {
	const path = "../docs/rules.md"
	text, _ := os.ReadFile(path)
	compareOrUpdate(t, path, string(text), output("rules --format markdown"))
}

// Commands that need a server cannot be run, but their flags must exist. Those that read only samples must run.
func TestExamplesAreValidCommands(t *testing.T) {
	examples := cmd.New().Example
	for _, c := range cmd.New().Commands() {
		if examples += "\n" + c.Example; c.Example == "" {
			t.Errorf("%s has no examples", c.Name())
		}
	}
	for _, text := range docs(t) {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(text, -1) {
			examples += "\n" + block[1]
		}
	}
	for _, found := range regexp.MustCompile(`(?m)(?:^ *|\| )ssescope ([^|#>\n]*)`).FindAllStringSubmatch(examples, -1) {
		c, rest, err := cmd.New().Find(arguments(found[1]))
		if err == nil {
			err = c.ParseFlags(rest)
		}
		if err != nil {
			t.Errorf("ssescope %s: %v", found[1], err)
		}
		inputs := c.Flags().Args()
		if c.Name() != "replay" && len(inputs) > 0 && strings.Count(strings.Join(inputs, " "), "sample:") == len(inputs) && !strings.Contains(found[1], ".json") {
			if text := output(found[1]); strings.Contains(text, "ssescope: ") {
				t.Errorf("ssescope %s: %s", found[1], text)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, text := range docs(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// Each Go block of the docs is part of an example that go test runs.
func TestGoBlocksAreExamples(t *testing.T) {
	withoutSpaces := func(code string) string { return strings.Join(strings.Fields(code), "") }
	var examples string
	for _, pkg := range []string{"inspect", "validate", "diff"} {
		paths, _ := filepath.Glob("../" + pkg + "/*_test.go")
		for _, path := range paths {
			code, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, example := range regexp.MustCompile(`(?s)\nfunc Example.*?\n}\n`).FindAll(code, -1) {
				examples += withoutSpaces(string(example))
			}
		}
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(docs(t)["../docs/library.md"], -1)
	if len(blocks) == 0 {
		t.Error("the library's page shows no code")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, withoutSpaces(block[1])) {
			t.Errorf("no example runs this:\n%s", block[1])
		}
	}
}
