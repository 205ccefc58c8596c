package catalog_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/demo"
	"github.com/mcptools/mcp-tools/store"
)

var quiet = catalog.Options{Logger: slog.New(slog.DiscardHandler)}

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tools.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t testing.TB, path string) *catalog.Set {
	t.Helper()
	set, err := catalog.Open(t.Context(), path, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := set.Close(); err != nil {
			t.Error(err)
		}
	})
	return set
}

// serve returns a function that gives what a model would read of a call, under
// a reviewer who always gives the same answer.
func serve(t *testing.T, set *catalog.Set, approve bool) func(tool, arguments string) string {
	t.Helper()
	opts := set.Options
	opts.Logger, opts.Store = quiet.Logger, cmp.Or(opts.Store, store.Memory())
	opts.Port = approval.Func(func(context.Context, approval.Request) (approval.Decision, error) {
		return approval.Decision{Approved: approve}, nil
	})
	e, err := executor.New(set.Registry, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close(context.Background()) })
	return func(tool, arguments string) string {
		result, err := e.Call(t.Context(), executor.Request{Tool: tool, Arguments: []byte(arguments), RunID: "run"})
		if refusal, ok := errors.AsType[*executor.Error](err); ok {
			return string(refusal.JSON())
		}
		return result.String()
	}
}

// contain checks that there is one line for each wanted text, in order.
func contain(t *testing.T, lines []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(lines, want, strings.Contains) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(lines, "\n"), strings.Join(want, "\n"))
	}
}

func mistakes(t *testing.T, text string) []string {
	t.Helper()
	_, err := catalog.Open(t.Context(), write(t, text), quiet)
	var all manifest.Errors
	if !errors.As(err, &all) {
		t.Fatalf("got %v, want mistakes", err)
	}
	return strings.Split(all.Error(), "\n")
}

func TestMistakesOfEveryStageComeTogether(t *testing.T) {
	contain(t, mistakes(t, `databases:
  main: {url: "sqlite:a.db"}
  other: {url: "mysql://root:hidden-word@host/db"}
tools:
  - name: send_note
    descripton: d
    params:
      path: {type: strng}
      amount: {type: number}
    confirm: args.amout > 1
    command:
      - echo
      - "{{pth}}"
  - name: query
    description: d
    sql:
      database: mian
      statement: SELECT :id
  - {name: fetch, description: d, http: {url: "${SURELY_UNSET}/{{id}}"}}
  - {name: ping, description: d, http: {url: "ftp://example.com"}}
rules:
  - {tools: [send_not, snd_*], confirm: true}
  - {tools: [query], block: "1 +"}
`),
		`tools.yaml:3: the database "other"`,
		`:6: unknown key "descripton" in the tool "send_note"; did you mean "description"?`,
		`:8: unknown type "strng"; did you mean "string"?`,
		`:10: args.amout is not an argument of send_note; did you mean "amount"?`,
		`:13: {{pth}} names no parameter`,
		`:17: "mian" is not in `+"`databases`"+`; did you mean "main"?`,
		`:18: :id names no parameter`,
		`:19: the variable SURELY_UNSET is not set`,
		`:19: {{id}} names no parameter`,
		`:20: write a URL`,
		`:22: "send_not" matches no tool; did you mean "send_note"?`,
		`:22: "snd_*" matches no tool; did you mean "send_*"?`,
		`:23: invalid condition`,
	)
}

func TestWarningsAndProbe(t *testing.T) {
	set := open(t, write(t, `answer_within: 0
databases: {gone: {url: "sqlite:no/such/folder/a.db"}}
tools:
  - {name: a, description: d, confirm: true, idempotent: true, retries: 1, command: [surely-not-installed]}
  - {name: b, description: d, command: ["git status"]}
  - {name: c, description: d, command: {argv: [sh], dir: absent}}
  - {name: d, description: d, command: [sh]}
auth: {agents: [{name: bot, token: bot-token, tools: [z*]}]}
`))
	contain(t, set.Warnings, ":1: answer_within", ":4: a can need confirmation", ":4: there is no approval port",
		`:8: "z*" matches no tool`)
	contain(t, set.Probe(t.Context()),
		":4: a cannot run", ":5: b cannot run: no shell", ":6: c cannot run: there is no folder",
		`:2: the database "gone"`, ":6: c runs a shell", ":7: d runs a shell")
	if set.Options.AnswerWithin != executor.HoldOpen {
		t.Errorf("answer_within: 0 became %v", set.Options.AnswerWithin)
	}
}

func TestRules(t *testing.T) {
	t.Setenv("API_TOKEN", "very/secret")
	call := serve(t, open(t, write(t, `tools:
  - name: pay
    description: d
    params: {amount: {type: number, optional: true}, fee: {type: integer, default: 0}}
    confirm: args.amount > 100
    command: [echo, paid]
  - {name: one_a, description: d, command: [echo, first]}
  - {name: one_b, description: d, command: [echo, second]}
  - {name: show, description: d, command: {argv: [sh, -c, 'echo $T ops@example.com'], env: {T: "${API_TOKEN}"}}}
rules:
  - {tools: [pay], confirm: args.fee == 7}
  - {tools: [pay], confirm: false}
  - {block: has(args.fee) && 10 / (args.fee - 1) > 5, message: Lower the fee.}
  - {tools: [one_*], max_calls: 2}
  - {tools: [show], redact: email}
`)), false)
	contain(t, []string{
		call("pay", `{"amount":100}`),
		call("pay", `{"amount":100.000000000000000001}`),
		call("pay", `{"amount":1,"fee":7}`),
		call("pay", `{}`),
		call("pay", `{"amount":1,"fee":2}`),
		call("pay", `{"amount":1,"fee":1}`),
		call("one_a", `{}`), call("one_b", `{}`), call("one_a", `{}`),
		call("show", `{}`),
	},
		"paid", "approval-denied", "approval-denied", "approval-denied", "Lower the fee.", "could not be checked",
		"first", "second", "run-limit-exceeded", "[redacted] [redacted]",
	)
}

func TestStarter(t *testing.T) {
	set := open(t, write(t, manifest.Starter))
	contain(t, append(set.Warnings, set.Probe(t.Context())...))
	call := serve(t, set, true)
	contain(t, []string{
		call("greet", `{"name":"-n $(id)"}`), call("list_notes", `{}`), call("add_note", `{"text":"50% \\n"}`),
		call("list_notes", `{}`),
	}, "Hello, -n $(id)!", "No notes yet.", "Saved.", `{"text":"50% \\n"}`)
}

func TestDemo(t *testing.T) {
	path, err := demo.Install(filepath.Join(t.TempDir(), "new"))
	if err != nil {
		t.Fatal(err)
	}
	set := open(t, path)
	contain(t, append(set.Warnings, set.Probe(t.Context())...))
	if _, ok := set.Options.Port.(*approval.Inbox); !ok {
		t.Errorf("the port is %T", set.Options.Port)
	}
	denied, call := serve(t, set, false), serve(t, set, true)
	contain(t, []string{
		call("get_shipping_rate", `{"destination":"de","weight_kg":2.5}`),
		call("get_shipping_rate", `{"destination":"NZ","weight_kg":1}`),
		call("list_customers", `{}`),
		denied("send_invoice", `{"customer":"acme","amount":5}`),
		call("send_invoice", `{"customer":"nobody","amount":5}`),
		call("send_invoice", `{"customer":"acme","amount":10000.01}`),
		call("send_invoice", `{"customer":"acme","amount":12.5}`),
		call("list_invoices", `{}`),
		call("list_invoices", `{"customer":"globex"}`),
	}, `"price":13`, `"price":24`, `"globex"`, "approval-denied", "tool-error", "guardrail-blocked", `"id":1,`,
		`"amount":12.5`, "[]")
}

func TestServers(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "files"}, nil)
	type file struct {
		Path string `json:"path"`
	}
	for _, name := range []string{"read", "write", "remove"} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "d",
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *mcp.CallToolRequest, file) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "did " + name}}}, nil, nil
			})
	}
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(upstream.Close)
	t.Setenv("FILES", upstream.URL)
	const files = "servers:\n  - {name: files, url: '${FILES}', prefix: f_, include: [read, write]}\n"

	set := open(t, write(t, files+"rules: [{tools: [f_write], confirm: \"args.path != 'tmp'\"}]"))
	call := serve(t, set, false)
	contain(t, []string{call("f_read", `{"path":"a"}`), call("f_write", `{"path":"a"}`),
		call("f_write", `{"path":"tmp"}`)},
		"did read", "approval-denied", "did write")
	if len(set.Backends) != 2 || set.Backends["f_read"] != "servers" {
		t.Errorf("backends: %v", set.Backends)
	}

	contain(t, mistakes(t, files+`  - {name: gone, command: [surely-not-installed], prefix: g_}
tools: [{name: f_read, description: d, command: [x]}]
rules: [{tools: [g_any, write], confirm: true}, {tools: [f_write], block: args.pth == ""}]`),
		`:2: the server "files" has a tool "f_read"`, `:3: the server "gone"`, `did you mean "f_write"?`,
		`did you mean "path"?`)
}

func TestDocumentedManifestLoads(t *testing.T) {
	page, err := os.ReadFile("../../../docs/manifest.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]
	contain(t, open(t, write(t, string(example))).Warnings)
}

func BenchmarkOpen(b *testing.B) {
	for _, n := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var text strings.Builder
			text.WriteString("tools:\n")
			for i := range n {
				fmt.Fprintf(&text, "  - {name: t%d, description: d, params: {a: {type: number}}, confirm: args.a > "+
					"1, command: [echo, '{{a}}']}\n", i)
			}
			path := write(b, text.String())
			for b.Loop() {
				open(b, path)
			}
		})
	}
}
