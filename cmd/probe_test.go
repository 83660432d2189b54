package cmd_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestTheExitStatusOfProbe(t *testing.T) {
	whole := streamtest.Role("c") + streamtest.Text("c", "Hello") + streamtest.Stop("c")
	for _, test := range []struct {
		status int
		body   string
		exit   int
		says   string
	}{
		{http.StatusOK, whole, 0, "1 passed"},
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
