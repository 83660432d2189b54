//go:build !linux

package child

import "syscall"

// dieWithParent asks for nothing, as only Linux can tie a process to its parent.
func dieWithParent() *syscall.SysProcAttr { return new(syscall.SysProcAttr) }
