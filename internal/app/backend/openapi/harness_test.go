package openapi_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/registry"
)

// echo answers with the request: its first line, the headers that differ between requests, and its body.
func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Method, " ", r.RequestURI)
	for _, name := range []string{"Authorization", "Cookie", "X-Language", "X-Agent", "Content-Type"} {
		if value := r.Header.Get(name); value != "" {
			fmt.Fprintf(w, " | %s: %s", name, value)
		}
	}
	if body, _ := io.ReadAll(r.Body); len(body) > 0 {
		fmt.Fprintf(w, " | %s", body)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// open loads a manifest whose one API has the given keys. files lie beside it, by their paths.
func open(t *testing.T, keys string, files map[string]string) (*catalog.Set, error) {
	t.Helper()
	dir := t.TempDir()
	all := map[string]string{"tools.yaml": "approval: inbox\napis:\n  - {name: desk, " + keys + "}\n"}
	maps.Copy(all, files)
	for name, text := range all {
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

func mustOpen(t *testing.T, keys string, files map[string]string) *catalog.Set {
	t.Helper()
	set, err := open(t, keys, files)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// echoed loads a document whose API is an [echo] at /base.
func echoed(t *testing.T, document, moreKeys string) *catalog.Set {
	t.Helper()
	keys := fmt.Sprintf("openapi: api.yaml, url: '%s/base/', %s", serve(t, echo), moreKeys)
	return mustOpen(t, keys, map[string]string{"api.yaml": document})
}

// withPaths returns a document of the given paths.
func withPaths(paths string) string {
	return "openapi: 3.1.0\npaths: {" + strings.ReplaceAll(paths, "\t", " ") + "}\n"
}

func names(set *catalog.Set) string {
	var all []string
	for _, tool := range set.Registry.Tools() {
		all = append(all, tool.Name)
	}
	return strings.Join(all, " ")
}

func lookup(t *testing.T, set *catalog.Set, name string) *registry.Tool {
	t.Helper()
	tool, found := set.Registry.Lookup(name)
	if !found {
		t.Fatalf("there is no %s among %s; the warnings are %q", name, names(set), set.Warnings)
	}
	return tool
}

// call is [backendtest.Call], after the tool's schema has had its say.
func call(t *testing.T, set *catalog.Set, name, arguments string) string {
	t.Helper()
	tool := lookup(t, set, name)
	args, err := tool.Input.Prepare([]byte(arguments))
	if err != nil {
		return "invalid: " + err.Error()
	}
	runner := backend.Runner{Handler: tool.Handler, Check: tool.Check}
	return backendtest.Call(backendtest.Approved(t), t, runner, string(args.JSON))
}

type exchange struct{ tool, arguments, want string }

func expectCalls(t *testing.T, set *catalog.Set, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		backendtest.Expect(t, call(t, set, e.tool, e.arguments), e.want)
	}
}
