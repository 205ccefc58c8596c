package catalog_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestSlipsThatWouldFailSilentlyAreMistakes(t *testing.T) {
	t.Setenv("BASE", "")
	contain(t, mistakes(t, `tools:
  - {name: pay, description: d, confirm: 'tool in ["pay", "refnd"]', command: [echo]}
  - {name: refund, description: d, params: {id: {type: string}}, http: {url: "${BASE}/{{id}}"}}
  - name: form
    description: d
    http: {url: "https://example.com", headers: {content-type: application/x-www-form-urlencoded}, body: "a=1"}
servers: [{name: s, prefix: s_, command: [cat], include: []}]
rules: [{block: 'tool == "payy"'}]
`),
		`:2: no tool is named "refnd"; did you mean "refund"?`,
		":3: write a URL that starts with http:// or https:// and a host; if it starts with a variable",
		":6: `body` is always JSON",
		":7: name at least one tool",
		`:8: no tool is named "payy"`,
	)
}

func TestSlipsThatMayBeMeantAreWarnings(t *testing.T) {
	t.Setenv("API_TOKEN", "very-secret")
	path := write(t, `x-tool: &tool {description: d, params: {id: {type: string}, n: {type: integer}}}
databases: {db: {url: "sqlite:misspelt.db"}}
tools:
  - {<<: *tool, name: a, command: [echo, "{{ id }}", "{{ end }}"]}
  - {<<: *tool, name: b, command: [sh, -c, "head -{{n}} {{id}}"]}
  - {<<: *tool, name: c, command: {argv: [env], env: {ID: "{{id}}"}}}
  - {<<: *tool, name: d, http: {url: "https://example.com/{id}/{{n}}"}}
  - {<<: *tool, name: e, http: {method: POST, url: "https://example.com", headers: {A: Bearer $API_TOKEN}}}
  - {<<: *tool, name: f, sql: {database: db, statement: "SELECT :n, ':id'"}}
  - {<<: *tool, name: g, command: [sh, -c, 'wc "$1"', sh, "{{id}}"]}
rules: [{tools: [g], block: args.id.startsWith("/etc")}]
`)
	set := open(t, path)
	contain(t, set.Warnings,
		":4: {{ id }} stays as it is",
		":5: {{id}} is part of a script",
		":6: {{id}} is not filled in `env`",
		`:7: the parameter "id" is passed nowhere; write {{id}}`,
		":8: $API_TOKEN stays as it is; for the variable, write ${API_TOKEN}",
		`:9: the parameter "id" is passed nowhere; write :id`,
		`:11: startsWith does not see a path leave its folder by ".."; write args.id.under("/etc")`,
	)
	contain(t, set.Probe(t.Context()), "misspelt.db; check the path")
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), "misspelt.db")); err == nil {
		t.Error("the probe created the database")
	}
}

func TestIntegersArriveInPlainDigits(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI)
	}))
	defer echo.Close()
	t.Setenv("BASE", echo.URL)
	call := serve(t, open(t, write(t, `x-tool: &tool
  description: d
  params: {i: {type: integer}, list: {type: array, items: {type: integer}}, n: {type: number}}
  confirm: args.i != 100 || !(12 in args.list)
databases: {db: {url: "sqlite::memory:"}}
tools:
  - {<<: *tool, name: command, command: [printf, "%s %s %s %s", "{{i}}", "{{list}}", "{{n}}"]}
  - {<<: *tool, name: http, http: {url: "${BASE}/{{i}}?l={{list}}&n={{n}}"}}
  - {<<: *tool, name: sql, sql: {database: db, statement: "SELECT :i / 3 AS i, :list AS list, :n / 4 AS n"}}
`)), false)
	for tool, want := range map[string]string{
		"command": "100 12 1e99 2.0",
		"http":    "/100?l=12&l=1e99&n=2.0",
		"sql":     `[{"i":33,"list":"[12,1e99]","n":0.5}]`,
	} {
		if got := call(tool, `{"i": 1000e-1, "list": [12.0, 1e99], "n": 2.0}`); got != want {
			t.Errorf("%s: got %s, want %s", tool, got, want)
		}
	}
}

func TestVariablesFitTheirPlaceInARequest(t *testing.T) {
	const key = "a+b/c&d#é="
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.URL.Query().Get("key") == key && r.Header.Get("X-Key") == key)
	}))
	defer echo.Close()
	t.Setenv("BASE", echo.URL+"/v1/\r")
	t.Setenv("API_KEY", key+"\n")
	call := serve(t, open(t, write(t, `tools:
  - {name: get, description: d, http: {url: "${BASE}/a?key=${API_KEY}&b=1", headers: {X-Key: "${API_KEY}"}}}
`)), false)
	if got, want := call("get", "{}"), "/v1/a?key=[redacted]&b=1 true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
