package cmd_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestProbeFailsOnlyOnWhatIsNew(t *testing.T) {
	serve := func(body string) string {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			io.WriteString(w, body)
		}))
		t.Cleanup(s.Close)
		return s.URL + "/v1/chat/completions"
	}
	text := streamtest.Role("c") + streamtest.Text("c", "Hello")
	right := serve(text + streamtest.Stop("c"))
	closed := httptest.NewServer(nil)
	closed.Close()
	known := "--baseline=" + filepath.Join(t.TempDir(), "known.json")
	for _, step := range []struct {
		arguments []string
		exit      int
		says      string
	}{
		{[]string{serve(text), serve(text), "--fail-on=introduced"}, 0, "b brings in no problem"},
		{[]string{right, serve(text), "--fail-on=introduced"}, 1, "b brings in 1 problem: stream-cut"},
		{[]string{serve(text), closed.URL, known, "--update-baseline"}, 1, "was not updated"},
		{[]string{serve(text), known}, 2, "does not exist"},
		{[]string{serve(text), known, "--update-baseline"}, 0, "the baseline accepts 1 of 1"},
		{[]string{serve(text), known}, 0, "known"},
		{[]string{serve(streamtest.Text("c", "Hello") + streamtest.Stop("c")), known}, 1, "role-missing"},
		{[]string{right, known}, 0, "stream-cut no longer occurs in probe:openai-chat/no-usage"},
	} {
		command := exec.Command("ssescope", "probe", "--model=m", "--only=no-usage")
		command.Args = append(command.Args, step.arguments...)
		output, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != step.exit || !strings.Contains(string(output), step.says) {
			t.Errorf("want exit status %d and %q, got %v and\n%s", step.exit, step.says, err, output)
		}
	}
}

func TestTheExitStatusOfProbe(t *testing.T) {
	complete := streamtest.Role("c") + streamtest.Text("c", "Hello") + streamtest.Stop("c")
	for _, test := range []struct {
		status int
		body   string
		exit   int
		says   string
	}{
		{http.StatusOK, complete, 0, "1 passed"},
		{http.StatusOK, streamtest.Role("c"), 1, "stream-cut"},
		{http.StatusUnauthorized, `{"error":{"message":"no such key"}}`, 2, "status 401: no such key"},
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			w.WriteHeader(test.status)
			io.WriteString(w, test.body)
		}))
		command := exec.Command("ssescope", "probe", s.URL+"/v1/chat/completions", "--model", "m", "--only", "no-usage")
		output, err := command.CombinedOutput()
		s.Close()
		if command.ProcessState.ExitCode() != test.exit || !strings.Contains(string(output), test.says) {
			t.Errorf("want exit status %d and %q, got %v and\n%s", test.exit, test.says, err, output)
		}
	}
}
