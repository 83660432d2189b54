package cmd_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// A listener is a command that serves on a free port.
type listener struct {
	address string // host and port
	command *exec.Cmd
	output  *bufio.Reader
}

func listening(t *testing.T, arguments ...string) *listener {
	command := exec.Command("ssescope", append(arguments, "--listen", "127.0.0.1:0")...)
	pipe, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		command.Process.Kill()
		command.Wait()
	})
	l := &listener{command: command, output: bufio.NewReader(pipe)}
	_, url, _ := strings.Cut(l.waitFor(t, "Base URL"), "http://")
	l.address, _, _ = strings.Cut(strings.TrimSpace(url), "/")
	return l
}

// waitFor returns the next line of the output that holds a text.
func (l *listener) waitFor(t *testing.T, text string) string {
	t.Helper()
	for {
		line, err := l.output.ReadString('\n')
		if strings.Contains(line, text) {
			return strings.TrimSuffix(line, "\n")
		}
		if err != nil {
			t.Fatalf("the output ended without %q", text)
		}
	}
}

func TestOnlyLocalClientsAreAnswered(t *testing.T) {
	upstream, _ := server(t)
	for _, arguments := range [][]string{
		{"replay", "sample:openai-text", "--speed", "0"},
		{"proxy", "--upstream", upstream, "--dir", t.TempDir()},
	} {
		url := "http://" + listening(t, append(arguments, "--allow-host", "app.example")...).address
		for header, isAllowed := range map[string]bool{
			"Host: localhost:1":                true,
			"Host: [::1]:1":                    true,
			"Host: App.Example:1":              true,
			"Origin: http://localhost:3000":    true,
			"Origin: https://app.example":      true,
			"Host: rebound.example":            false,
			"Host: localhost.rebound.example":  false,
			"Origin: https://attacker.example": false,
			"Origin: null":                     false,
			"Sec-Fetch-Site: cross-site":       false,
		} {
			if isAllowed {
				require(t, 0, "complete", url, "-d", "{}", "-H", header)
			} else {
				require(t, 2, "--allow-host", url, "-d", "{}", "-H", header)
			}
		}
	}
}

func TestTheProxyLogsEachExchangeWithin80Columns(t *testing.T) {
	replay := listening(t, "replay", "--speed", "0",
		"sample:openai-text", "sample:qwen-tool-calls", "sample:broken-error")
	proxy := listening(t, "proxy", "--upstream", "http://"+replay.address+"/v1", "--dir", t.TempDir())
	for i, want := range []string{"✓ 200  gpt-4o-2024-08-06  stop", "→ get_weather", "✗ 200"} {
		exec.Command("ssescope", "http://"+proxy.address+"/v1/chat/completions", "-d", "{}").Run()
		line := proxy.waitFor(t, fmt.Sprintf("%04d ", i+1))
		if !strings.Contains(line, want) || term.Width(line) > 80 {
			t.Errorf("want %q in %q", want, line)
		}
	}

	upstream, _ := server(t)
	denied := listening(t, "proxy", "--upstream", upstream+"/denied", "--dir", t.TempDir())
	require(t, 2, "401", "http://"+denied.address+"?key="+key, "-d", `{"model":"m","messages":[]}`)
	if line := denied.waitFor(t, "0001 "); !strings.Contains(line, "✗ 401  m  REDACTED has expired") {
		t.Errorf("got %q", line)
	}
}

const upgradeHeaders = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"

func TestTheProxyStopsOnASignalWithASocketOpen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a test cannot send Ctrl-C there")
	}
	for _, isDropped := range []bool{false, true} {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			socket, _, _ := http.NewResponseController(w).Hijack()
			defer socket.Close()
			io.WriteString(socket, "HTTP/1.1 101 Switching Protocols\r\n"+upgradeHeaders)
			if !isDropped {
				io.Copy(io.Discard, socket)
			}
		}))
		defer upstream.Close()
		proxy := listening(t, "proxy", "--upstream", upstream.URL, "--dir", t.TempDir())
		client, err := net.Dial("tcp", proxy.address)
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		io.WriteString(client, "GET / HTTP/1.1\r\nHost: localhost\r\n"+upgradeHeaders)
		if status, _ := bufio.NewReader(client).ReadString('\n'); !strings.Contains(status, "101") {
			t.Fatalf("got %q", status)
		}
		if isDropped {
			io.Copy(io.Discard, client) // the client learns of it, and keeps its own end open
		}

		proxy.command.Process.Signal(os.Interrupt)
		proxy.waitFor(t, "0001 ")
		if err := proxy.command.Wait(); err != nil {
			t.Error(err)
		}
	}
}

func TestCurlsFlagsWork(t *testing.T) {
	url, seen := server(t)
	text := require(t, 0, "Hello", "--url", url, "-d", "{}", "-fsSv", "-u", "me:"+key, "--request", "POST")
	if !strings.Contains(text, "> authorization: REDACTED") || !strings.Contains(text, "< 200 OK") {
		t.Errorf("-v shows no heads in\n%s", text)
	}
	if request := <-seen; !strings.Contains(request, "Basic bWU6") {
		t.Errorf("-u sent no password in %s", request)
	}
	if text := require(t, 0, "< content-type", url, "-d", "{}", "-i"); strings.Contains(text, "> POST") {
		t.Errorf("-i shows the request in\n%s", text)
	}
	require(t, 2, "401", url+"/denied?key="+key, "-d", "{}", "-f")
	require(t, 2, "no input is a URL", "sample:openai-text", "-v")
	require(t, 0, "ssescope version", "-v")
}

func TestAnAnswerIsAlteredOnlyByACredential(t *testing.T) {
	const order = "a81d77e04b6aa1c25d90"
	url := "http://" + listening(t, "replay", "--speed", "0", answerFile(t, "PROJ-1234 "+order+" "+key)).address
	file := filepath.Join(t.TempDir(), "saved.jsonl")
	body := `{"metadata":{"issue_key":"PROJ-1234","order_key":"` + order + `"}}`
	want := "PROJ-1234 " + order + " REDACTED"
	require(t, 0, want, url, "-d", body, "-H", "Authorization: Bearer "+key, "--save", file)
	require(t, 0, want, file)
	require(t, 0, "key-echoed", "validate", file)
	require(t, 0, "key-echoed", "validate", url, "-d", "{}", "-H", "Authorization: Bearer "+key)
}

func answerFile(t *testing.T, answer string) string {
	file := filepath.Join(t.TempDir(), "answer.sse")
	if err := os.WriteFile(file, []byte(streamtest.Chat("c", answer)), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestABinaryStreamPassesThroughTheProxy(t *testing.T) {
	const sample = "sample:bedrock-tool-calls"
	folder := t.TempDir()
	replay := listening(t, "replay", "--speed", "0", sample)
	proxy := listening(t, "proxy", "--upstream", "http://"+replay.address, "--dir", folder)
	t.Setenv("BEDROCK_BASE_URL", "http://"+proxy.address)
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", key)

	want := require(t, 0, "toolUse", sample, "--format", "completion")
	require(t, 0, want, "bedrock:m", "--prompt", "hi", "--format", "completion")
	proxy.waitFor(t, "0001 ")
	require(t, 0, want, folder, "--format", "completion")
}

func TestThePageOpensOnlyAtItsSecretAddress(t *testing.T) {
	upstream, _ := server(t)
	folder := t.TempDir()
	proxy := listening(t, "proxy", "--upstream", upstream, "--dir", folder, "--page", "--allow-host", "*")
	page := strings.TrimPrefix(proxy.waitFor(t, "Page: "), "Page: ")
	require(t, 0, "Hello", "http://"+proxy.address+"/v1/chat/completions", "--prompt", "Which quay?")
	proxy.waitFor(t, "0001 ")

	for _, test := range []struct {
		address, host string
		isShown       bool
	}{
		{page, "", true},
		{page, "rebound.example", false},
		{page[:len(page)-1], "", false},
		{page[:strings.LastIndex(page, "/")], "", false},
	} {
		request, _ := http.NewRequest(http.MethodGet, test.address, nil)
		request.Host = test.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(response.Body)
		if strings.Contains(string(text), "Which quay?") != test.isShown {
			t.Errorf("%+v: got status %d", test, response.StatusCode)
		}
	}
}

func TestReplayServesAScenarioByName(t *testing.T) {
	address := "http://" + listening(t, "replay", "--scenario", "cut").address + "/v1/chat/completions"
	require(t, 1, "stream-cut", "validate", address, "--prompt", "Hi")
}
