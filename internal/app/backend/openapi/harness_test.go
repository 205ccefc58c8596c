package openapi_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/internal/testkit/manifesttest"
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
	all := map[string]string{"tools.yaml": "approval: inbox\napis:\n  - {name: desk, " + keys + "}\n"}
	maps.Copy(all, files)
	return manifesttest.Open(t, t.TempDir(), all)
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

type exchange struct{ tool, arguments, want string }

func expectCalls(t *testing.T, set *catalog.Set, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		backendtest.Expect(t, manifesttest.Call(t, set, e.tool, e.arguments), e.want)
	}
}
