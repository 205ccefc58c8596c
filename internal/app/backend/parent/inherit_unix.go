//go:build unix

package parent

import "syscall"

func keepFromChildren(descriptor uint) { syscall.CloseOnExec(int(descriptor)) }
