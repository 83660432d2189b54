//go:build linux

package cmd_test

import (
	"bufio"
	"io"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestNoSignalLeavesTheCommandRunning(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGKILL} {
		proxy := exec.Command("ssescope", "proxy", "--upstream", "http://127.0.0.1:1", "--dir", t.TempDir(),
			"--", "sh", "-c", "ulimit -c 0; echo started; exec sleep 60")
		output, _ := proxy.StdoutPipe()
		err := proxy.Start()
		if err != nil {
			t.Fatal(err)
		}
		bufio.NewReader(output).ReadString('\n')
		proxy.Process.Signal(signal)

		timeout := time.AfterFunc(30*time.Second, func() { output.Close() })
		_, err = io.ReadAll(output) // which ends once neither process has the pipe open
		timeout.Stop()
		proxy.Wait()
		status := proxy.ProcessState.ExitCode()
		if err != nil || (signal != syscall.SIGKILL && status != 128+int(signal)) {
			t.Errorf("%v: got %v and the status %d", signal, err, status)
		}
	}
}
