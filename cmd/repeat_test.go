package cmd_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

// flakyServer truncates every fourth stream.
func flakyServer(t *testing.T) string {
	var count atomic.Int32
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, streamtest.Role("c")+streamtest.Text("c", "Hello"))
		if count.Add(1)%4 != 0 {
			io.WriteString(w, streamtest.Stop("c"))
		}
	}))
	t.Cleanup(s.Close)
	return s.URL
}

func TestTheCapturesOfRepeatsGiveTheSameRateAndHoldNoKey(t *testing.T) {
	const rate = "25% (2 of 8; 95% interval 7.1 to 59%)"
	folder := t.TempDir()
	require(t, 0, rate, "stats", flakyServer(t), "--prompt", "Hi", "--repeat", "8", "--concurrency", "3",
		"--dir", folder, "-H", "Authorization: Bearer "+key)
	require(t, 0, rate, "stats", folder)
	if strings.Contains(readDoc(t, filepath.Join(folder, "8.jsonl")), key) {
		t.Error("a capture holds the key")
	}
}

func TestRepeatsFailAJob(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	validate := func(status int, want string, flags ...string) string {
		t.Helper()
		return require(t, status, want, append([]string{"validate", flakyServer(t), "--prompt", "Hi"}, flags...)...)
	}
	validate(0, "✓ 3 streams", "--repeat", "3")
	for format, want := range map[string]string{
		"text": "(stream 4)", "json": `"stream":4`, "junit": `failures="1"`, "sarif": "stream-cut",
		"github": "::error", "markdown": "95% interval", "html": "stream-cut",
	} {
		validate(1, want, "--repeat", "4", "--format", format)
	}
	stopped := validate(2, "stopped after 2 of 3 requests", "--repeat", "3", "--max-requests", "2")
	if strings.Contains(stopped, "✓") {
		t.Errorf("a run that stopped early has a tick:\n%s", stopped)
	}
}
