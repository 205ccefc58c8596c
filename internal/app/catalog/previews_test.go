package catalog_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
)

// asked returns the request that a call of the tool "act" makes.
func asked(t *testing.T, set *catalog.Set, arguments string) (request approval.Request) {
	t.Helper()
	opts := set.Options
	opts.Logger = quiet.Logger
	opts.Port = approval.Func(func(_ context.Context, req approval.Request) (approval.Decision, error) {
		request = req
		return approval.Decision{}, nil
	})
	e, err := executor.New(set.Registry, opts)
	if err != nil {
		t.Fatal(err)
	}
	_, err = e.Call(t.Context(), executor.Request{Tool: "act", Arguments: []byte(arguments)})
	if e.Close(t.Context()) != nil || request.ID == "" {
		t.Fatalf("nobody was asked: %v", err)
	}
	return request
}

const actTool = `
approval: inbox
databases: {db: {url: "sqlite::memory:", init: init.sql}}
tools:
  - {name: look, description: d, read_only: true, params: {a: {type: string}}, command: [echo, "{{a}}"]}
  - name: act
    description: d
    confirm: true
    params: {a: {type: string}, n: {type: integer, optional: true}}
    `

func actProject(t *testing.T) *reloader {
	r := newReloader(t)
	r.write("init.sql", "CREATE TABLE t (a TEXT, n INT); INSERT INTO t VALUES ('x', 7);")
	return r
}

func TestEffects(t *testing.T) {
	t.Setenv("DESK_TOKEN", "desk-secret-1")
	for backend, want := range map[string]string{
		`command: [git, commit, -m, "{{a}}", "{{n}}"]`: `git commit -m 'it'\''s $x'`,
		`http: {method: PUT, url: "https://desk.example/{{a}}?k=${DESK_TOKEN}",
      headers: {X-Key: abc, X-By: "{{call.caller}}"}}`: "" +
			"PUT https://desk.example/it%27s%20%24x?k=[redacted]\nContent-Type: application/json\n" +
			"X-By: local\nX-Key: [redacted]\n\n{}",
		`sql: {database: db, statement: "UPDATE t SET a = :a, n = :n WHERE a != :a"}`: "" +
			"UPDATE t SET a = :a, n = :n WHERE a != :a\n-- :a = \"it's $x\"\n-- :n = null",
	} {
		if got := asked(t, actProject(t).load(actTool+backend), `{"a":"it's $x"}`).Effect; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestEachKindOfPreview(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"path": %q, "key": %q}`, r.URL.Path, r.Header.Get("Idempotency-Key")[:8])
	}))
	defer site.Close()
	for preview, want := range map[string]string{
		`{sql: {database: db, statement: "SELECT n, a FROM t WHERE a = :a"}}`: `table false [{"n":7,"a":"x"}]`,
		`{sql: {database: db, statement: "DELETE FROM t RETURNING a"}}`:       "table false failed",
		`{command: [echo, "{{a}}"], recheck: true}`:                           "text true x",
		`{command: [sh, -c, "exit 3"]}`:                                       "text false failed",
		`{http: {url: "` + site.URL +
			`/{{a}}"}}`: `json false {"path":"/x","key":"preview-"}`,
		`{tool: look}`:                     "text false x",
		`{diff: {old: "y", new: "{{a}}"}}`: "diff false --- old\n+++ new\n@@ -1 +1 @@\n-y\n",
		`{diff: {file: "{{a}}", new: ""}}`: "diff true --- /dev/null\n+++ x\n",
	} {
		set := actProject(t).load(actTool + "command: [cat]\n    summary: '{{a}} and {{n}}'\n    preview: " + preview)
		request := asked(t, set, `{"a":"x"}`)
		p := request.Preview
		if p.Error != "" {
			p.Content = "failed"
		}
		got := fmt.Sprintf("%s %t %s", p.Format, p.Recheck, p.Content)
		if !strings.HasPrefix(got, want) || request.Summary != "x and (none)" || len(set.Warnings) > 0 {
			t.Errorf("%s: got %q, %q, %q; want %q", preview, got, request.Summary, set.Warnings, want)
		}
	}
}

func TestAFileDiffStaysInItsRoot(t *testing.T) {
	r := actProject(t)
	set := r.load(actTool + `command: [cat]` + "\n" + `    preview: {diff: {file: "{{a}}", new: "", root: work}}`)
	work := filepath.Join(set.Manifest.Dir, "work")
	if err := os.Mkdir(work, 0o755); err != nil {
		t.Fatal(err)
	}
	r.write("outside", "private")
	r.write("work/in", "text\n")
	r.write("work/binary", "\x00")
	for link, target := range map[string]string{"out": "../outside", "up": "..", "same": "in"} {
		if err := os.Symlink(target, filepath.Join(work, link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"in": "-text", "same": "-text", work + "/in": "-text", "binary": "not UTF-8 text: 1 bytes",
		"out": "escapes", "up/outside": "escapes", "up/missing": "escapes", "../outside": "has .. in it",
		work + "2/in": "is outside", "~/in": "depends on the tool", ".": "not a regular file",
	} {
		p := asked(t, set, fmt.Sprintf(`{"a":%q}`, path)).Preview
		if got := p.Content + p.Error; !strings.Contains(got, want) || strings.Contains(got, "private") {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestMistakesInAPreview(t *testing.T) {
	for keys, want := range map[string]string{
		`summary: "{{b}}"`:                                `:11: {{b}} is not an argument of act`,
		`preview: {recheck: true}`:                        ":11: a preview needs one of",
		`preview: {tool: lok}`:                            `did you mean "look"?`,
		`preview: {tool: act}`:                            "act is not read-only",
		`preview: {tool: act, with: {dry: true}}`:         `act has no argument "dry"`,
		`preview: {command: [echo], with: {a: b}}`:        "there is none",
		`preview: {command: [echo, "{{b}}"]}`:             "in the preview of act, {{b}} names no parameter",
		`preview: {diff: {new: a}}`:                       "needs `file` or `old`",
		`preview: {diff: {old: a, new: b}, command: [a]}`: "of one kind",
	} {
		_, err := actProject(t).try(actTool + "command: [cat]\n    " + keys)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}
