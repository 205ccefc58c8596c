//go:build !unix

package proc

import "os/exec"

func startGroup(cmd *exec.Cmd, _ uint64) error { return cmd.Start() }

func killGroup(int) {}
