package integration

import (
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/validate"
)

// appServer starts a server on the package ai in front of a model's, and returns its URL.
func appServer(t *testing.T, modelURL string) string {
	address := freeAddress(t)
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		t.Fatal(err)
	}
	server := exec.Command("node", "client_server.mjs", port, modelURL)
	server.Env = []string{}
	start(t, server)
	waitFor(t, "http://"+address, time.Minute)
	return "http://" + address
}

func TestDiffShowsWhatABackendLoses(t *testing.T) {
	for _, test := range []struct{ sample, path, want string }{
		{"qwen-tool-calls", "/", "same message"},
		{"qwen-reasoning", "/", "same message"},
		{"qwen-reasoning", "/lossy", "different"},
	} {
		model, _ := listening(t, "replay", "sample:"+test.sample, "--speed", "0")
		saved := filepath.Join(t.TempDir(), "ui.jsonl")
		contains(t, ssescope("validate", appServer(t, model)+test.path, "-d", "{}", "--strict", "--save", saved), "✓")
		contains(t, ssescope("diff", "sample:"+test.sample, saved), test.want)
	}
}

// The clients of version 5 and later show nothing for the old format, so its reading is held against its own client.
func TestOldDataStreamReadsAsItsClientDoes(t *testing.T) {
	rules, err := validate.Match("ui-old-format")
	if err != nil {
		t.Fatal(err)
	}
	call := strings.Join([]string{
		`g:"Hm."`,
		`b:{"toolCallId":"a","toolName":"f"}`,
		`c:{"toolCallId":"a","argsTextDelta":"{\"n\":1}"}`,
		`9:{"toolCallId":"a","toolName":"f","args":{"n":1}}`,
		`a:{"toolCallId":"a","result":6}`,
		"",
	}, "\n")
	body := append([]byte(call), examples.Of(rules[0]).Failing...)
	tr := newTrial(t, "old", body, inspect.Options{Handling: inspect.Wire})
	old := library{client: stream.Client("ai-4"), dialect: tr.stream.Dialect, run: node("ai-4")}
	o := old.run(t, serveTrials(t, []trial{tr})...)[0]
	if got, want := tr.gists(old, o); got != want || !strings.Contains(want, "Hm.") {
		t.Errorf("it gave %s %s, and the stream says %s", got, o.Error, want)
	}
}
