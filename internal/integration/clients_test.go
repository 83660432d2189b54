package integration

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ssescope/ssescope/inspect/stream"
)

// An outcome is what a client made of a stream: an error, or a reply in the shape of a chat completion.
type outcome struct {
	Completion json.RawMessage
	Error      string
}

// A runner has one client library stream a reply from each URL.
type runner func(t *testing.T, baseURLs ...string) []outcome

// A library is one version of a client, reading one dialect.
type library struct {
	name    string
	client  stream.Client
	dialect stream.Dialect
	run     runner
}

const (
	chatDialect      = "openai-chat"
	responsesDialect = "openai-responses"
)

func libraries() []library {
	return []library{
		{"chat/openai-node-6", stream.Node, chatDialect, node("openai-6")},
		{"chat/openai-node-7", stream.Node, chatDialect, node("openai-7")},
		{"chat/openai-python", stream.Python, chatDialect, python("chat")},
		{"chat/openai-go", stream.Go, chatDialect, runGo},
		{"chat/ai-sdk", stream.AISDK, chatDialect, node("ai-sdk")},
		{"chat/langchain", stream.LangChain, chatDialect, node("langchain")},
		{"responses/openai-node-6", stream.Node, responsesDialect, node("openai-6-responses")},
		{"responses/openai-node-7", stream.Node, responsesDialect, node("openai-7-responses")},
		{"responses/openai-python", stream.Python, responsesDialect, python("responses")},
		{"ui/ai-5", stream.AI5, "ai-sdk-ui", node("ai-5")},
		{"ui/ai-6", stream.AI6, "ai-sdk-ui", node("ai-6")},
		{"ui/ai-7", stream.AI7, "ai-sdk-ui", node("ai-7")},
		{"agui/0", stream.AGUI0, "ag-ui", node("ag-ui-client-0")},
		{"agui/1", stream.AGUI1, "ag-ui", node("ag-ui-client-1")},
	}
}

func node(name string) runner {
	return func(t *testing.T, baseURLs ...string) []outcome {
		return runScript(t, "node", slices.Concat([]string{"client.mjs", name}, baseURLs))
	}
}

func python(name string) runner {
	return func(t *testing.T, baseURLs ...string) []outcome {
		interpreter := os.Getenv("SSESCOPE_PYTHON")
		if interpreter == "" {
			t.Skip("set SSESCOPE_PYTHON to a Python that has the package openai")
		}
		return runScript(t, interpreter, slices.Concat([]string{"client.py", name}, baseURLs))
	}
}

func runScript(t *testing.T, interpreter string, arguments []string) (outcomes []outcome) {
	var messages bytes.Buffer
	command := exec.Command(interpreter, arguments...)
	command.Env = []string{} // so that no variable turns on LangChain's tracing, or a proxy
	command.Stderr = &messages
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%v; has npm install been run here?\n%s", err, &messages)
	}
	for line := range bytes.Lines(text) {
		var o outcome
		if err := json.Unmarshal(line, &o); err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func runGo(t *testing.T, baseURLs ...string) (outcomes []outcome) {
	for _, baseURL := range baseURLs {
		client := openai.NewClient(option.WithBaseURL(baseURL), option.WithAPIKey("k"), option.WithMaxRetries(0))
		chunks := client.Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{Model: "m"})
		var accumulator openai.ChatCompletionAccumulator
		for chunks.Next() {
			accumulator.AddChunk(chunks.Current())
		}
		if err := chunks.Err(); err != nil {
			outcomes = append(outcomes, outcome{Error: err.Error()})
			continue
		}
		completion, err := json.Marshal(accumulator.ChatCompletion)
		if err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, outcome{Completion: completion})
	}
	return outcomes
}

func TestNodeThroughProxyAndReplay(t *testing.T) {
	replay, _ := listening(t, "replay", "sample:qwen-tool-calls", "sample:openai-text", "--split", "7", "--speed", "0")
	folder := t.TempDir()
	proxy, log := listening(t, "proxy", "--upstream", replay, "--dir", folder)
	turn := node("openai-7")(t, proxy, proxy)
	contains(t, string(turn[0].Completion), `get_time`, `上海`)
	contains(t, string(turn[1].Completion), "Book a day ahead")
	var printed string
	for strings.Count(printed, "first token") < len(turn) && log.Scan() {
		printed += log.Text() + "\n"
	}
	contains(t, printed, "0001 ", "0002 ", "get_weather, get_time")

	again, _ := listening(t, "replay", folder)
	for i, o := range node("openai-7")(t, again, again) {
		if !bytes.Equal(o.Completion, turn[i].Completion) {
			t.Errorf("the replay of the capture gave %s", cmp.Or(o.Error, string(o.Completion)))
		}
	}
	for fault, want := range map[string]string{"--cut-after=4": "Error", "--error-after=4": "injected"} {
		faulty, _ := listening(t, "replay", folder, fault)
		contains(t, node("openai-7")(t, faulty)[0].Error, want)
	}
}
