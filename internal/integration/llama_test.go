package integration

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A llama is a running llama-server, with a model of fixed answers.
type llama struct {
	folder  string // holds the script "serve PORT", and a folder of requests
	baseURL string
}

func TestLlamaServer(t *testing.T) {
	folder := os.Getenv("SSESCOPE_LLAMA")
	if folder == "" {
		t.Skip("set SSESCOPE_LLAMA to the folder of a llama.cpp test server")
	}
	address := freeAddress(t)
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		t.Fatal(err)
	}
	start(t, exec.Command(filepath.Join(folder, "serve"), port))
	waitFor(t, "http://"+address+"/health", 8*time.Minute) // the first start installs it

	server := llama{folder: folder, baseURL: "http://" + address + "/v1"}
	t.Run("inspect", server.testInspect)
	t.Run("validate", server.testValidate)
	t.Run("probe", server.testProbe)
}

// send returns the arguments, the same for curl and for ssescope, that send one of the folder's requests.
func (l llama) send(request string) []string {
	endpoint, _, _ := strings.Cut(request, "-")
	if endpoint == "chat" {
		endpoint = "chat/completions"
	}
	return []string{l.baseURL + "/" + endpoint, "-d", "@" + filepath.Join(l.folder, "requests", request+".json")}
}

func (l llama) testInspect(t *testing.T) {
	const hello = "Hello from Zürich and 上海 🌤!"
	tools := []string{hello, "get_weather", `"unit": "celsius"`, "get_time", `"zone": "上海"`, "✓ complete"}
	for request, want := range map[string][]string{
		"chat-text":       {hello, "llamacpp", "✓ complete"},
		"chat-tools":      tools,
		"responses-tools": tools,
		"messages-tools":  tools,
		"chat-reasoning":  {"reasoning  ", hello},
		"chat-length":     {"length (token limit)"},
		"chat-n2":         {"choice 0", "choice 1"},
		"chat-json":       {`{"city":"Oslo","unit":"fahrenheit"}`},
		"chat-error":      {"✗ failed", "500"},
	} {
		contains(t, ssescope(l.send(request)...), want...)

		curl := exec.Command("curl", append(l.send(request), "-sN")...)
		body, err := curl.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		start(t, curl)
		piped := exec.Command(binary)
		piped.Stdin = body
		text, _ := piped.Output() // some of these streams fail, and what is printed says so
		contains(t, string(text), want...)
	}
}

func (l llama) testValidate(t *testing.T) {
	for request, want := range map[string][]string{
		"chat-tools":       {"✓ 1 stream"},
		"chat-n2":          {"usage-early", "usage-repeated"},
		"chat-no-parallel": {"request-parallel-calls"},
		"messages-tools":   {"anthropic-block-overlap", "anthropic-input-missing"},
		"responses-tools": {
			"responses-member-missing", "sequence_number", "output_index", "content_index",
			"item.id", "function_call_arguments.done", "response.output",
		},
	} {
		contains(t, ssescope(append([]string{"validate", "--notes"}, l.send(request)...)...), want...)
	}
	cut := ssescope("validate", l.baseURL+"/responses", "-d", `{"input":"Hi","stream":true,"max_output_tokens":3}`)
	contains(t, cut, "request-limit-unreported")
}

// testProbe holds probe to the known faults of llama.cpp 9222, and to no fault in what it does right.
func (l llama) testProbe(t *testing.T) {
	command := exec.Command(binary, "probe", l.baseURL, "--model", "tiny",
		"--costly", "--context", "4096", "--format", "json")
	output, err := command.Output()
	if command.ProcessState.ExitCode() != 1 {
		t.Fatalf("probe ended with %v", err)
	}

	// These are each scenario's outcome, and then the rules that it must have among its findings.
	want := map[string][]string{
		"openai-chat choices":       {"fault", "usage-early", "probe-usage-not-sum"},
		"openai-chat choice":        {"ignored", "probe-named-tool-ignored", "request-parallel-calls"},
		"openai-chat json":          {"ignored", "request-response-format"},
		"openai-chat reuse":         {"ignored", "probe-keep-alive", "probe-http10-chunked"},
		"openai-chat auto":          {"model"},
		"openai-chat text":          {"pass", "probe-charset-missing"},
		"openai-responses text":     {"fault", "responses-member-missing"},
		"openai-responses limit":    {"fault", "probe-limit-unreported"},
		"openai-responses cut-call": {"fault", "probe-limit-unreported"},
		"anthropic parallel":        {"pass", "anthropic-block-overlap", "anthropic-input-missing"},
	}
	results := 0
	for line := range bytes.Lines(output) {
		var result struct {
			Dialect, Scenario, Outcome, Summary string
			Findings                            []struct{ Rule string }
		}
		err := json.Unmarshal(line, &result)
		if err != nil {
			t.Fatal(err)
		}
		results++

		name := result.Dialect + " " + result.Scenario
		expected := want[name]
		if expected == nil && result.Dialect == "openai-chat" {
			expected = []string{"pass"}
		}
		got := []string{result.Outcome}
		for _, f := range result.Findings {
			got = append(got, f.Rule)
		}
		for _, word := range expected {
			if !slices.Contains(got, word) {
				t.Errorf("%s lacks %s: it is %v: %s", name, word, got, result.Summary)
			}
		}
	}
	if results != 3*21 {
		t.Errorf("there are %d results", results)
	}
}
