package cmd_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ssescope/ssescope/cmd"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const readmePath = "../README.md"

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	// A console block is one command and its output.
	consoleBlock = regexp.MustCompile("(?s)```console\n\\$ ssescope ([^\n]*)\n.*?```")
)

func readDoc(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// docs returns the text of each page by its path.
func docs(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, readmePath, "../CHANGELOG.md") {
		texts[path] = readDoc(t, path)
	}
	return texts
}

// blocksIn returns the contents of a page's code blocks in one language.
func blocksIn(text, language string) []string {
	var contents []string
	for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		if block[1] == language {
			contents = append(contents, block[2])
		}
	}
	return contents
}

func arguments(command string) (words []string) {
	for _, word := range regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(command, -1) {
		words = append(words, strings.Trim(word, `'"`))
	}
	return words
}

// output returns what a command prints at the width of the docs.
func output(t *testing.T, command string) string {
	t.Helper()
	run := exec.Command("ssescope", arguments(command)...)
	run.Env = append(os.Environ(), "COLUMNS=100")
	text, err := run.CombinedOutput()
	exit, exited := errors.AsType[*exec.ExitError](err)
	foundFault := exited && exit.ExitCode() == 1 // Many examples show a broken stream.
	if err != nil && !foundFault {
		t.Errorf("ssescope %s: %v\n%s", command, err, text)
	}
	return string(text)
}

func compareOrUpdate(t *testing.T, path, have, want string) {
	if *update {
		err := os.WriteFile(path, []byte(want), 0o644)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	difference := cmp.Diff(have, want)
	if difference != "" {
		t.Errorf("%s is stale; run go test ./cmd -update\n%s", path, difference)
	}
}

func TestDocsShowRealOutput(t *testing.T) {
	blocks := 0
	for path, text := range docs(t) {
		current := consoleBlock.ReplaceAllStringFunc(text, func(shown string) string {
			blocks++
			command := consoleBlock.FindStringSubmatch(shown)[1]
			printed := strings.TrimSuffix(output(t, command), "\n")
			return "```console\n$ ssescope " + command + "\n" + printed + "\n```"
		})
		compareOrUpdate(t, path, text, current)
	}
	if blocks == 0 {
		t.Error("the docs show no output")
	}
}

func TestRulesDocIsGenerated(t *testing.T) {
	const path = "../docs/rules.md"
	compareOrUpdate(t, path, readDoc(t, path), output(t, "rules --format markdown"))
}

// A readmeResult is what a command of the README must give.
type readmeResult struct {
	status int
	prints string
	then   string // a further command, which shows what the first one wrote
}

// readmeResults has each command of the README that is not shown with its output.
var readmeResults = map[string]readmeResult{
	`go run ./cmd/ssescope inspect sample:qwen-tool-calls`: {
		prints: "get_weather",
	},
	`go install ./cmd/ssescope`: {
		then:   `cd "$GOBIN" && ./ssescope sample:qwen-tool-calls`,
		prints: "get_weather",
	},
	`curl -N "$BASE_URL/chat/completions" -H "Authorization: Bearer $KEY" --json @request.json | ssescope`: {
		prints: "✓ complete",
	},
	`ssescope validate sample:refused-error`: {
		status: 1,
		prints: "history-reasoning-missing",
	},
	`ssescope proxy --upstream https://api.openai.com/v1 --page -- ./my-agent`: {
		prints: "1 turn in 1 conversation",
	},
	`ssescope turns sample:agent-run`: {
		prints: "results of read_file",
	},
	// The client is ssescope itself, with no tools.
	`ssescope probe -- ./my-client`: {
		prints: "13 passed",
	},
	`ssescope stats openai:gpt-4o qwen:qwen-max kimi:kimi-k2.5 --requests mine.jsonl --repeat 5`: {
		prints: "kimi:kimi-k2.5",
	},
	`ssescope stats gateway.log --by minute --by model`: {
		prints: "qwen-plus",
	},
	// The server answers every request alike, which is a fault.
	`ssescope probe http://localhost:8000/v1 --model qwen3`: {
		status: 1,
		prints: "FAULT",
	},
	`ssescope diff openai:gpt-4o qwen:qwen-max kimi:kimi-k2.5 -d @sample:tool-calls-request`: {
		status: 1,
		prints: "id on later tool fragments",
	},
	`ssescope shrink sample:broken-markup --format markdown > issue.md`: {
		then:   "cat issue.md",
		prints: "ssescope replay repro.sse",
	},
}

// readmeCommands returns the commands in the README's blocks and sentences, except those of its console blocks.
func readmeCommands(t *testing.T) []string {
	text := consoleBlock.ReplaceAllString(readDoc(t, readmePath), "")
	var commands []string
	for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		commands = append(commands, strings.Split(strings.TrimSpace(block[2]), "\n")...)
	}
	for _, span := range regexp.MustCompile("`((?:go|curl|ssescope) [^`]+)`").FindAllStringSubmatch(text, -1) {
		commands = append(commands, span[1])
	}
	return commands
}

func TestReadmeCommandsRun(t *testing.T) {
	commands := readmeCommands(t)
	for command := range readmeResults {
		if !slices.Contains(commands, command) {
			t.Errorf("the README no longer has: %s", command)
		}
	}
	url := sampleServer(t)
	for _, command := range commands {
		if command == "go test ./..." { // That is what runs this test.
			continue
		}
		want, isCovered := readmeResults[command]
		if !isCovered {
			t.Errorf("add this command of the README to readmeResults: %s", command)
			continue
		}
		t.Run(strings.Join(strings.Fields(command)[:2], " "), func(t *testing.T) {
			shell := readmeShell(t, command, want.then, url)
			printed, err := shell.CombinedOutput()
			if shell.ProcessState.ExitCode() != want.status || !strings.Contains(string(printed), want.prints) {
				t.Errorf("%s: want status %d and %q, got %v and\n%s", command, want.status, want.prints, err, printed)
			}
		})
	}
}

// sampleServer answers chat requests with the sample of the provider that makes the model, and returns its base URL.
func sampleServer(t *testing.T) string {
	openAI := streamtest.Sample(t, "openai-tool-calls")
	replies := map[string]string{
		"qwen-max":  streamtest.Sample(t, "qwen-tool-calls"),
		"kimi-k2.5": streamtest.Sample(t, "kimi-tool-calls"),
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		reply := openAI
		for model, sample := range replies {
			if strings.Contains(string(request), model) {
				reply = sample
			}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, reply)
	})
	s := httptest.NewServer(routes)
	t.Cleanup(s.Close)
	return s.URL + "/v1"
}

// readmeShell prepares a command with the files and variables that the README takes for granted. Every address in
// the command, and that of every provider, becomes the given URL.
func readmeShell(t *testing.T, command, then, url string) *exec.Cmd {
	program := strings.Fields(command)[0]
	for _, needed := range []string{"sh", program} {
		_, err := exec.LookPath(needed)
		if err != nil {
			t.Skip(err)
		}
	}
	script := regexp.MustCompile(`https?://\S+`).ReplaceAllString(command, url)
	if then != "" {
		script += " && " + then
	}
	shell := exec.Command("sh", "-c", script)
	folder := t.TempDir()
	if program == "go" {
		shell.Dir = ".."
		shell.Env = append(os.Environ(), "GOBIN="+folder)
		return shell
	}

	shell.Dir = folder
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "BASE_URL=" + url, "KEY=made-up-key"}
	for _, name := range provider.Names() {
		row, _ := provider.Named(name)
		for _, variable := range row.URLVariables {
			shell.Env = append(shell.Env, variable.Name+"="+url)
		}
		for _, key := range row.Keys {
			shell.Env = append(shell.Env, key.Variable+"=made-up-key")
		}
	}
	files := map[string]string{
		"request.json": streamtest.Sample(t, "tool-calls-request"),
		"mine.jsonl":   `{"messages":[{"role":"user","content":"What is the weather in Shanghai?"}]}` + "\n",
		"gateway.log":  streamtest.Sample(t, "gateway-log"),
		"my-client":    "#!/bin/sh\nssescope openai:gpt-4o --prompt Hello\n",
		"my-agent":     "#!/bin/sh\nssescope openai:gpt-4o -d @request.json > /dev/null\n",
	}
	for name, text := range files {
		err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700)
		if err != nil {
			t.Fatal(err)
		}
	}
	return shell
}

func TestReadmeListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(readDoc(t, readmePath), "\n## Docs\n")
	for path := range docs(t) {
		link := "](" + strings.TrimPrefix(path, "../") + ")"
		if path != readmePath && !strings.Contains(table, link) {
			t.Errorf("the README's table lacks %s", path)
		}
	}
}

// In the help and the other pages, a command's flags must exist. If it reads only samples, it must also run.
func TestExamplesAreValidCommands(t *testing.T) {
	examples := []string{cmd.New().Example}
	for _, c := range cmd.New().Commands() {
		if c.Example == "" && c.Runnable() {
			t.Errorf("%s has no examples", c.Name())
		}
		examples = append(examples, c.Example)
	}
	for _, text := range docs(t) {
		examples = append(examples, blocksIn(text, "sh")...)
	}
	invocation := regexp.MustCompile(`(?m)(?:^ *|\| )ssescope ([^|#>\n]*)`)
	for _, found := range invocation.FindAllStringSubmatch(strings.Join(examples, "\n"), -1) {
		command := found[1]
		c, rest, err := cmd.New().Find(arguments(command))
		if err == nil {
			err = c.ParseFlags(rest)
		}
		if err != nil {
			t.Errorf("ssescope %s: %v", command, err)
			continue
		}
		serves := c.Name() == "replay"
		needsFile := strings.Contains(command, ".json")
		if serves || needsFile || !areSamples(c.Flags().Args()) {
			continue
		}
		text := output(t, command)
		if strings.Contains(text, "ssescope: ") {
			t.Errorf("ssescope %s: %s", command, text)
		}
	}
}

func areSamples(inputs []string) bool {
	isOther := func(input string) bool { return !strings.HasPrefix(input, "sample:") }
	return len(inputs) > 0 && !slices.ContainsFunc(inputs, isOther)
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	for path, text := range docs(t) {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			file, anchor := found[1], found[2]
			target := text
			if file != "" {
				target = readDoc(t, filepath.Join(filepath.Dir(path), file))
			}
			if anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s: no heading for the link to %s#%s", path, file, anchor)
			}
		}
	}
}

// anchorsOf returns the anchor that GitHub gives to each heading of a page.
func anchorsOf(text string) []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// Each Go block of the docs is part of an example that go test runs.
func TestGoBlocksAreExamples(t *testing.T) {
	withoutSpaces := func(code string) string { return strings.Join(strings.Fields(code), "") }
	exampleFunction := regexp.MustCompile(`(?s)\nfunc Example.*?\n}\n`)
	var examples string
	for _, pkg := range []string{"inspect", "validate", "diff"} {
		paths, _ := filepath.Glob("../" + pkg + "/*_test.go")
		for _, path := range paths {
			for _, example := range exampleFunction.FindAllString(readDoc(t, path), -1) {
				examples += withoutSpaces(example)
			}
		}
	}
	blocks := blocksIn(readDoc(t, "../docs/library.md"), "go")
	if len(blocks) == 0 {
		t.Error("the library's page shows no code")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, withoutSpaces(block)) {
			t.Errorf("no example runs this:\n%s", block)
		}
	}
}
