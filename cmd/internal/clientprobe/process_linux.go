package clientprobe

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// isolate gives a command a session of its own, and returns a function that kills what it has left running.
// Agents start their tools in further sessions, so this process adopts the orphans in order to find them.
func isolate(command *exec.Cmd) (killDescendants func()) {
	const setChildSubreaper = 36 // see prctl(2)
	syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	command.SysProcAttr.Setsid = true
	inherited := childrenInOtherSessions() // from a shell that has replaced itself with this process

	return func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // the group may be empty
		for hasKilled := true; hasKilled; {
			hasKilled = false
			for _, pid := range childrenInOtherSessions() {
				if slices.Contains(inherited, pid) || syscall.Kill(pid, syscall.SIGKILL) != nil {
					continue
				}
				_, _ = syscall.Wait4(pid, nil, 0, nil) // its own children are then ours, for the next round
				hasKilled = true
			}
		}
	}
}

func childrenInOtherSessions() []int {
	own := readProcess("/proc/self/stat")
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	var children []int
	for _, path := range paths {
		p := readProcess(path)
		if p.parent == os.Getpid() && p.session != own.session {
			children = append(children, p.id)
		}
	}
	return children
}

type processIDs struct{ id, parent, session int }

// readProcess reads a stat file, as in proc_pid_stat(5). It gives zeros for a process that has gone.
func readProcess(path string) processIDs {
	stat, _ := os.ReadFile(path)
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	var p processIDs
	var state string
	var group int
	fmt.Sscan(string(stat), &p.id)
	fmt.Sscan(string(afterName), &state, &p.parent, &group, &p.session)
	return p
}
