package child

import "syscall"

// dieWithParent covers SIGKILL and a crash, which cannot be passed on.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
