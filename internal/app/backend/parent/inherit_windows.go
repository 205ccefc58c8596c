package parent

import "syscall"

func keepFromChildren(descriptor uint) { syscall.CloseOnExec(syscall.Handle(descriptor)) }
