//go:build !unix

package proc

import "os/exec"

func startGroup(cmd *exec.Cmd) error { return cmd.Start() }

func killGroup(int) {}
