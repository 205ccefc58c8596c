// Package manifesttest lets a backend's tests load a manifest and call its tools, as a user would.
// The test must be in a package whose name ends in _test, since this one imports every backend.
package manifesttest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

// Open writes files into dir by their paths, and loads the one named tools.yaml. Its error lists the mistakes.
func Open(t testing.TB, dir string, files map[string]string) (*catalog.Set, error) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	set, err := catalog.Open(t.Context(), filepath.Join(dir, "tools.yaml"), catalog.Options{})
	if err == nil {
		t.Cleanup(func() { _ = set.Close() })
	}
	return set, err
}

// Call validates the arguments by the named tool's schema, and then is [backendtest.Call]. No rule applies.
func Call(t testing.TB, set *catalog.Set, name, arguments string) string {
	t.Helper()
	tool, found := set.Registry.Lookup(name)
	if !found {
		t.Fatalf("there is no tool named %s; the warnings are %q", name, set.Warnings)
	}
	args, err := tool.Input.Prepare([]byte(arguments))
	if err != nil {
		return "invalid: " + err.Error()
	}
	runner := backend.Runner{Handler: tool.Handler, Check: tool.Check}
	return backendtest.Call(backendtest.Approved(t), t, runner, string(args.JSON))
}
