package integration

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestLlamaServer needs a folder with a script, serve PORT, that runs llama-server with a model of fixed answers, and its requests.
func TestLlamaServer(t *testing.T) {
	folder := os.Getenv("SSESCOPE_LLAMA")
	if folder == "" {
		t.Skip("set SSESCOPE_LLAMA to the folder of a llama.cpp test server")
	}
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	start(t, exec.Command(filepath.Join(folder, "serve"), port))
	waitFor(t, "http://"+address+"/health", 8*time.Minute) // the first start installs it
	send := func(request string) []string {
		kind, _, _ := strings.Cut(request, "-")
		return []string{"http://" + address + "/v1/" + strings.Replace(kind, "chat", "chat/completions", 1), "-d", "@" + filepath.Join(folder, "requests", request+".json")}
	}

	const hello = "Hello from Zürich and 上海 🌤!"
	tools := []string{hello, "get_weather", `"unit": "celsius"`, "get_time", `"zone": "上海"`, "✓ complete"}
	for request, want := range map[string][]string{
		"chat-text": {hello, "llamacpp", "✓ complete"}, "chat-tools": tools, "responses-tools": tools, "messages-tools": tools,
		"chat-reasoning": {"reasoning  ", hello}, "chat-length": {"length (token limit)"}, "chat-n2": {"choice 0", "choice 1"},
		"chat-json": {`{"city":"Oslo","unit":"fahrenheit"}`}, "chat-error": {"✗ failed", "500"},
	} {
		contains(t, ssescope(send(request)...), want...)

		curl, piped := exec.Command("curl", append(send(request), "-sN")...), exec.Command(binary)
		piped.Stdin, _ = curl.StdoutPipe()
		start(t, curl)
		text, _ := piped.Output()
		contains(t, string(text), want...)
	}

	for request, want := range map[string][]string{
		"chat-tools":       {"✓ 1 stream"},
		"chat-n2":          {"usage-early", "usage-repeated"},
		"chat-no-parallel": {"request-parallel-calls"},
		"responses-tools":  {"responses-member-missing", "sequence_number", "output_index", "content_index", "an item's id", "function_call_arguments.done", "output of response.created"},
		"messages-tools":   {"anthropic-block-overlap", "anthropic-input-missing"},
	} {
		contains(t, ssescope(append([]string{"validate", "--notes"}, send(request)...)...), want...)
	}
	cut := ssescope("validate", "http://"+address+"/v1/responses", "-d", `{"input":"Hi","stream":true,"max_output_tokens":3}`)
	contains(t, cut, "request-limit-unreported")
}
