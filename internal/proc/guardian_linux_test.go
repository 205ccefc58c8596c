package proc

import (
	"fmt"
	"os"
	"testing"
)

// Whoever could open it could take the guardian's orders, or name other processes for it to kill.
func TestTheGuardiansInputCannotBeOpenedAsAFile(t *testing.T) {
	guard.prepare()
	guard.mu.Lock()
	process := fmt.Sprint("/proc/", guard.cmd.Process.Pid)
	guard.mu.Unlock()
	if _, err := os.Lstat(process + "/fd/0"); err != nil {
		t.Fatal(err)
	}
	if input, err := os.Open(process + "/fd/0"); err == nil {
		_ = input.Close()
		t.Error("it was opened")
	}
	if environment, err := os.ReadFile(process + "/environ"); err != nil || len(environment) > 0 {
		t.Errorf("the guardian's environment has %d bytes: %v", len(environment), err)
	}
}
