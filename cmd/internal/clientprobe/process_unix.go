//go:build unix && !linux

package clientprobe

import (
	"os/exec"
	"syscall"
)

// isolate gives a command a session of its own, and returns a function that kills what is left of its group.
func isolate(command *exec.Cmd) (killDescendants func()) {
	command.SysProcAttr.Setsid = true
	return func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // the group may be empty
	}
}
