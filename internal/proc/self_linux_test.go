package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

// The test's process stands for a program that links this package through the library.
func TestRunningProgramsLeavesTheProcessAndItsOwnChildrenAlone(t *testing.T) {
	own := exec.Command("sh", "-c", "read -r _; exit 7")
	input, _ := own.StdinPipe()
	if err := own.Start(); err != nil {
		t.Fatal(err)
	}
	line := newLifeline(t)
	p := shell("echo ready; sleep 10")
	p.Stdout = line.w
	ctx, cancel := context.WithCancel(t.Context())
	go func() { line.awaitLine(); cancel() }()
	_ = Run(ctx, p)

	_ = input.Close()
	err := own.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 {
		t.Errorf("the program's own child ended with %v", err)
	}
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); dumpable != 1 {
		t.Errorf("dumpable is %d, %v", dumpable, err)
	}
	if shown, err := os.ReadFile("/proc/self/environ"); len(shown) == 0 || shown[0] == 0 {
		t.Errorf("the environment was erased: %v", err)
	}
}
