package cmd_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

const key = "secret-key-0123456789"

var opening = streamtest.Role("c") + streamtest.Text("c", "Hello ")

// server answers by path. Each request that reaches it is sent to the channel, as its path and headers.
func server(t *testing.T) (string, chan string) {
	seen := make(chan string, 20)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		seen <- fmt.Sprint(r.URL, r.Header)
		w.Header().Set("Content-Type", "text/event-stream")
		switch first, _, _ := strings.Cut(r.URL.Path[1:], "/"); first {
		case "denied":
			w.Header().Set("Content-Encoding", "gzip")
			w.WriteHeader(http.StatusUnauthorized)
			zipped := gzip.NewWriter(w)
			fmt.Fprintf(zipped, `{"error":{"message":"%s has expired"}}`, key)
			zipped.Close()
		case "moved":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
		case "silent", "cut":
			io.WriteString(w, opening)
			w.(http.Flusher).Flush()
			if first == "cut" {
				panic(http.ErrAbortHandler)
			}
			<-r.Context().Done()
		default:
			io.WriteString(w, opening+streamtest.Stop("c"))
		}
	}))
	t.Cleanup(s.Close)
	return s.URL, seen
}

func require(t *testing.T, status int, want string, arguments ...string) string {
	t.Helper()
	command := exec.Command("ssescope", arguments...)
	text, _ := command.CombinedOutput()
	got := command.ProcessState.ExitCode()
	if got != status || !strings.Contains(string(text), want) || strings.Contains(string(text), key) {
		t.Errorf("%v: want exit status %d and %q, and no key; got %d and\n%s", arguments, status, want, got, text)
	}
	return string(text)
}

func TestHowALiveStreamEnds(t *testing.T) {
	url, _ := server(t)
	require(t, 0, "first token", url, "-d", "{}")
	require(t, 1, "the server hung up", url+"/cut", "-d", "{}")
	require(t, 1, "nothing came for the --idle-timeout of 500ms", url+"/silent", "-d", "{}", "--idle-timeout", "500ms")
	require(t, 1, "--max-time of 500ms ran out", url+"/silent", "-d", "{}", "-m", "0.5")
	require(t, 2, "status 401: REDACTED has expired", url+"/denied?key="+key, "-d", "{}")
}

func TestKeysGoOnlyWhereTheyBelong(t *testing.T) {
	url, seen := server(t)
	elsewhere, seenElsewhere := server(t)
	for _, prefix := range []string{"OPENAI", "DASHSCOPE", "MOONSHOT"} {
		t.Setenv(prefix+"_BASE_URL", url+"/"+prefix)
		t.Setenv(prefix+"_API_KEY", "key-of-"+prefix)
	}
	require(t, 0, "Hello", url, "-d", "{}")
	if strings.Contains(<-seen, "key-of") {
		t.Error("a plain URL got a key from the environment")
	}
	require(t, 0, "Hello", url+"/moved?key="+key+"&to="+elsewhere, "-d", "{}", "-H", "X-Tenant-Pass: "+key)
	first := <-seen
	second := <-seenElsewhere
	if !strings.Contains(first, key) || strings.Contains(second, key) {
		t.Errorf("a redirect took the key: %s", second)
	}

	t.Setenv("MOONSHOT_BASE_URL", url+"/denied/MOONSHOT")
	t.Setenv("MOONSHOT_API_KEY", key)
	text := require(t, 2, "identical", "diff", "openai:o", "kimi:k", "qwen:q", "--prompt", "hi")
	if !strings.Contains(text, "kimi:k: the server answered with status 401") {
		t.Errorf("the failure is not named in\n%s", text)
	}
	keys := map[string]string{"OPENAI": "key-of-OPENAI", "DASHSCOPE": "key-of-DASHSCOPE", "MOONSHOT": key}
	for range 3 {
		request := <-seen
		for prefix, its := range keys {
			if strings.Contains(request, its) != strings.Contains(request, "/"+prefix+"/chat/completions") {
				t.Errorf("the wrong key is in %s", request)
			}
		}
	}
}

func TestSave(t *testing.T) {
	url, _ := server(t)
	shown := map[string]string{"whole": "first token", "cut": "the server hung up", "denied": "REDACTED has expired"}
	for name, status := range map[string]int{"whole": 0, "cut": 1, "denied": 2} {
		file := filepath.Join(t.TempDir(), "saved.jsonl")
		send := []string{
			url + "/" + name + "?key=" + key, "-d", `{"api_key":"` + key + `"}`,
			"-H", "Authorization: Bearer " + key, "--save", file,
		}
		require(t, status, "", send...)
		saved, _ := os.ReadFile(file)
		info, _ := os.Stat(file)
		isPrivate := info.Mode().Perm() == 0o600 || runtime.GOOS == "windows"
		if strings.Contains(string(saved), key) || !isPrivate {
			t.Errorf("%s: the file is %v and holds\n%s", name, info.Mode(), saved)
		}
		require(t, status, shown[name], file)
		require(t, 2, "never overwrites", send...)
	}
}

func TestAPipeIsShownAsItArrivesAndKeptOnInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a test cannot send Ctrl-C there")
	}
	command := exec.Command("ssescope")
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	io.WriteString(in, opening)
	reader := bufio.NewReader(out)
	for shown := ""; !strings.HasSuffix(shown, "Hello"); {
		more, err := reader.ReadString('o')
		shown += more
		if err != nil {
			t.Fatalf("it wrote only %q", shown)
		}
	}
	command.Process.Signal(os.Interrupt)
	rest, _ := io.ReadAll(reader)
	command.Wait()
	saysWhy := strings.Contains(string(rest), "incomplete: reading was interrupted")
	if command.ProcessState.ExitCode() != 1 || !saysWhy {
		t.Errorf("got %v and %s", command.ProcessState, rest)
	}
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /dev/full and SIGPIPE")
	}
	full, _ := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	gone, pipe, _ := os.Pipe()
	gone.Close()
	for out, want := range map[*os.File]string{full: "ssescope: cannot write the output", pipe: ""} {
		var said strings.Builder
		command := exec.Command("ssescope", "sample:openai-text", "sample:llmeu-text")
		command.Stdout = out
		command.Stderr = &said
		command.Run()
		isRight := said.Len() == 0
		if want != "" {
			isRight = strings.HasPrefix(said.String(), want) && command.ProcessState.ExitCode() == 2
		}
		if !isRight {
			t.Errorf("%s: got %v and %q", out.Name(), command.ProcessState, &said)
		}
	}
}

func TestFilesKeepTheirOrder(t *testing.T) {
	folder := t.TempDir()
	var want []string
	for i := range 40 {
		text := fmt.Sprint("answer ", i)
		padding := strings.Repeat(streamtest.Chunk("c", "", ""), (40-i)%7*300)
		body := streamtest.Role("c") + padding + streamtest.Text("c", text) + streamtest.Stop("c")
		os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.sse", i)), []byte(body), 0o600)
		want = append(want, text)
	}
	require(t, 0, strings.Join(want, "\n"), folder, "--format", "content")
}
