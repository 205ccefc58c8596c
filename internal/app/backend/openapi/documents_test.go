package openapi_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/internal/testkit/manifesttest"
)

func referring(reference string) string {
	return withPaths(`/a: {put: {requestBody: {content: {application/json: {schema: {$ref: "` + reference + `"}}}}}}`)
}

const anyURL = "url: 'https://a.example'"

func TestADocumentMayBeManyFiles(t *testing.T) {
	set := mustOpen(t, "openapi: api/main.yaml, url: '"+serve(t, echo)+"'", map[string]string{
		"api/main.yaml":    withPaths(`/a: {$ref: "paths/a.yaml#/a~1b"}`),
		"api/paths/a.yaml": `a/b: {put: {parameters: [{$ref: "../my parts.json#/size"}]}}`,
		"api/my parts.json": `{"size": {"name": "size", "in": "query", "schema": {"$ref": "#/n"}},
			"n": {"maximum": 3}}`,
		"api/paths/notes.txt": "{ not read",
	})
	expectCalls(t, set, []exchange{
		{"put_a", `{"size":3}`, "PUT /a?size=3"},
		{"put_a", `{"size":4}`, "invalid: size..."},
	})
}

func TestADocumentIsRefusedWithThePlace(t *testing.T) {
	aliases := "openapi: 3.1.0\na0: &a0 [xxxxxxxxxxxxxxxx]\n"
	for i := 1; i < 40; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	const outside = "api.yaml:2: the reference ... leads outside the document's folder..."
	for _, c := range []struct{ document, want string }{
		{"", "api.yaml: the file is empty"},
		{"{\n\"openapi\": \"3.0.0\",\n}", "api.yaml:2: not valid JSON..."},
		{"openapi: 3.0.0\npaths:\n  a: b: c", "api.yaml:3: not valid YAML..."},
		{"<!doctype html>", "api.yaml: this is HTML or XML..."},
		{"openapi: 3.0.0\ninfo: caf\xe9", "api.yaml:2: this is not UTF-8 text..."},
		{"name: other", "api.yaml:1: this is no OpenAPI document..."},
		{"swagger: '1.2'", `api.yaml:1: version "1.2" cannot be read...`},
		{"openapi: 3.1.0\npaths: []", "api.yaml:2: the document has no operation under `paths`"},
		{`{"a":` + strings.Repeat("[", 100_000), "api.yaml:1: values are nested more than 256 levels deep"},
		{"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "api.yaml:1: values are nested more than..."},
		{aliases, "api.yaml:...: aliases expand to more than 64 MiB"},
		{strings.Repeat(" ", 65<<20), "api.yaml: a document is at most 64 MiB..."},
		{referring("../secret.yaml"), outside},
		{referring("%2e%2e/secret.yaml"), outside},
		{referring("/secret.yaml"), outside},
		{referring("file:///secret.yaml"), outside},
		{referring("https://other.example/a.yaml"), outside},
	} {
		files := map[string]string{"api/api.yaml": c.document, "secret.yaml": "type: string"}
		_, err := open(t, "openapi: api/api.yaml, "+anyURL, files)
		backendtest.Expect(t, fmt.Sprint(err), `...tools.yaml:3: the API "desk": `+c.want)
	}
}

func TestALinkDoesNotLeadOutOfTheFolder(t *testing.T) {
	inside, outside := t.TempDir(), filepath.Join(t.TempDir(), "secret.yaml")
	document := filepath.Join(inside, "api.yaml")
	err := errors.Join(os.WriteFile(outside, []byte("type: string"), 0o600),
		os.WriteFile(document, []byte(referring("link.yaml")), 0o600),
		os.Symlink(outside, filepath.Join(inside, "link.yaml")))
	if err != nil {
		t.Fatal(err)
	}
	_, err = open(t, "openapi: '"+document+"', "+anyURL, nil)
	backendtest.Expect(t, fmt.Sprint(err), "...api.yaml:2 refers to link.yaml: path escapes...")
}

func TestCredentialsGoOnlyToTheHostThatTheManifestNames(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the document chose a host") })
	var seen atomic.Value
	documents := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r.Header.Get("Authorization") + " " + r.URL.RawQuery)
		switch r.URL.Path {
		case "/api.yaml":
			fmt.Fprintf(w, "servers: [{url: '%s'}]\n%s", other, referring("name.yaml"))
		case "/name.yaml":
			fmt.Fprint(w, "type: string")
		case "/outside.yaml":
			fmt.Fprint(w, referring(other+"/name.yaml"))
		case "/moved.yaml":
			http.Redirect(w, r, other, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	keys := func(document, more string) string {
		return "headers: {Authorization: abc}, query: {k: v}, openapi: '" + documents + document + "', " + more
	}

	set := mustOpen(t, keys("/api.yaml", "url: '"+serve(t, echo)+"'"), nil)
	backendtest.Expect(t, seen.Load().(string), " ")
	backendtest.Expect(t, manifesttest.Call(t, set, "put_a", `{"body":"x"}`),
		`PUT /a?k=v | Authorization: abc`+asJSON+`"x"`)

	mustOpen(t, keys("/api.yaml", "url: '"+documents+"/v1'"), nil)
	backendtest.Expect(t, seen.Load().(string), "abc k=v")

	set = mustOpen(t, keys("/api.yaml", ""), nil)
	backendtest.Expect(t, strings.Join(set.Warnings, "\n"), "...sends its credentials to "+other+"...set `url`")

	for document, want := range map[string]string{
		"/outside.yaml": "...leads outside the document's origin...",
		"/moved.yaml":   "...refused a redirect to another host",
		"/none.yaml":    "...the server answered HTTP 404",
	} {
		_, err := open(t, keys(document, anyURL), nil)
		backendtest.Expect(t, fmt.Sprint(err), want)
	}
}

func TestARelistingDoesNotFetchTheDocumentAgain(t *testing.T) {
	var fetches atomic.Int32
	home := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		fmt.Fprint(w, withPaths(`/a: {get: {}}`))
	})
	relisted, err := mustOpen(t, "openapi: '"+home+"'", nil).Relist(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer relisted.Close()
	if names(relisted) != "get_a" || fetches.Load() != 1 {
		t.Errorf("%d fetches gave %q", fetches.Load(), names(relisted))
	}
}
