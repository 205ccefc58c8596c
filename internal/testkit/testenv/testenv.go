// Package testenv finds the outside programs that some tests need.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the first of names that is installed. With none,
// it skips the test, or fails it when CI=true.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not installed")
	return ""
}

// Missing skips the test for the reason given, or fails it when CI=true. It also
// notes the skip in the file that MCP_TOOLS_SKIPPED names, for `make test` to show.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s, and CI runs every test", reason)
	}
	if f, err := os.OpenFile(os.Getenv("MCP_TOOLS_SKIPPED"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintf(f, "SKIPPED %s: %s\n", t.Name(), reason)
		f.Close()
	}
	t.Skip(reason)
}
