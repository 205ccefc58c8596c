package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A stored approval holds a digest of its tool's destination, so a change of
// one byte here voids the open requests of whoever upgrades.
func TestDestinationsNeverChange(t *testing.T) {
	url := overHTTP(t, newUpstream("a/b"))
	t.Setenv("UPSTREAM", url)
	t.Setenv("API_TOKEN", "a-token")
	t.Setenv("TENANT", "tenant-one")
	path := write(t, `x-tool: &tool {description: d, params: {id: {type: string}}}
databases:
  file: {url: "sqlite:a.db"}
  remote: {url: "postgres://app:${API_TOKEN}@db.test/shop"}
tools:
  - {<<: *tool, name: list, command: [echo, "<{{id}}>"]}
  - {<<: *tool, name: block, command: {argv: [echo], dir: sub, env: {B: "${API_TOKEN}", A: "${TENANT}"}}}
  - {<<: *tool, name: get, http: {url: "https://a.test/{{id}}"}}
  - <<: *tool
    name: put
    http:
      method: put
      url: "https://a.test/?api_key=${API_TOKEN}"
      headers: {Authorization: "Bearer ${API_TOKEN}", X-Tenant: "${TENANT}"}
      query: {}
      body: {id: "{{id}}", n: 1.10}
  - {<<: *tool, name: sqlite, sql: {database: file, statement: "SELECT :id"}}
  - {<<: *tool, name: postgres, sql: {database: remote, statement: "SELECT :id"}}
servers:
  - {name: a, prefix: a_, url: "${UPSTREAM}"}
  - {name: b, prefix: b_, url: "${UPSTREAM}", headers: {X-Token: "${API_TOKEN}"}}
  - {name: c, prefix: c_, include: pid, command: {argv: ['`+os.Args[0]+`'], env: {PLAY_UPSTREAM: c}}}
  - {name: d, prefix: d_, include: pid, command: ['`+os.Args[0]+`'], dir: sub, env: {PLAY_UPSTREAM: d}}
`)
	if err := os.Mkdir(filepath.Join(filepath.Dir(path), "sub"), 0o700); err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, tool := range open(t, path).Registry.Tools() {
		got.WriteString(tool.Name + " " + tool.Destination + "\n")
	}
	portable := strings.NewReplacer(filepath.Dir(path), "DIR", url, "URL", os.Args[0], "PROGRAM").Replace(got.String())
	want, err := os.ReadFile(filepath.Join("testdata", "destinations.txt"))
	if err != nil {
		t.Fatal(err)
	}
	if portable != string(want) {
		t.Errorf("got\n%s\nwant\n%s", portable, want)
	}
}
