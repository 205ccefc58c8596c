// Package testenv finds the outside programs that some tests need.
package testenv

import (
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
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and CI runs every test", names[0])
	}
	t.Skipf("SKIPPED: %s is not installed", names[0])
	return ""
}
