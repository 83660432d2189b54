// Package integration tests ssescope with real parts: client libraries, llama.cpp, nginx and Chromium.
// It is a module of its own, so that the main one needs none of them. Every server is on loopback.
package integration

import (
	"bufio"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "ssescope")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "ssescope")
	text, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/ssescope").CombinedOutput()
	if err != nil {
		log.Fatalf("%v\n%s", err, text)
	}
	m.Run()
}

func ssescope(arguments ...string) string {
	text, _ := exec.Command(binary, arguments...).CombinedOutput() // the tests look at what it says
	return string(text)
}

func start(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { command.Process.Kill(); command.Wait() })
}

// listening starts proxy or replay, and returns the base URL that it prints and the rest of its output.
func listening(t *testing.T, arguments ...string) (string, *bufio.Scanner) {
	command := exec.Command(binary, append(arguments, "--listen", "127.0.0.1:0")...)
	out, _ := command.StdoutPipe()
	start(t, command)
	lines := bufio.NewScanner(out)
	lines.Scan()
	address, ok := strings.CutPrefix(lines.Text(), "Base URL: ")
	if !ok || !lines.Scan() {
		t.Fatalf("%v did not start", arguments)
	}
	return address, lines
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func answersOK(url string) bool {
	response, err := http.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func waitFor(t *testing.T, url string, patience time.Duration) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for time.Now().Before(deadline) {
		if answersOK(url) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatalf("%s does not answer", url)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}
