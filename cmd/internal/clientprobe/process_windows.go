package clientprobe

import "os/exec"

// isolate does nothing on Windows, where only the command itself is ended.
func isolate(*exec.Cmd) (killDescendants func()) { return func() {} }
