//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

var guard = guardian{shell: "/bin/sh"}

func startGroup(cmd *exec.Cmd, serial uint64) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	// Started first, or a quick child could fork before anybody watched it.
	guard.prepare()
	if err := cmd.Start(); err != nil {
		return err
	}
	guard.watch(child{cmd.Process.Pid, serial})
	return nil
}

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // Usually the group is empty by now.
	guard.forget(leader)
}
