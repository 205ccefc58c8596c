package proc

import "syscall"

// dieWithParent covers the child itself where there is no guardian.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
