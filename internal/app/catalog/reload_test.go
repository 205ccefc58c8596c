package catalog_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/store"
)

// TestMain can play an upstream on stdio, with a tool for each word of the file "tools".
func TestMain(m *testing.M) {
	if os.Getenv("PLAY_UPSTREAM") == "" {
		goleak.VerifyTestMain(m)
		return
	}
	names, _ := os.ReadFile("tools")
	server := newUpstream(strings.Fields(string(names))...)
	addTool(server, "pid", "path", func() string { return strconv.Itoa(os.Getpid()) })
	addTool(server, "grow", "path", func() string {
		addTool(server, "grown", "path", func() string { return "did grown" })
		return "grew"
	})
	addTool(server, "crash", "path", func() string { os.Exit(1); return "" })
	_ = os.WriteFile(os.Getenv("PLAY_UPSTREAM")+".pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func newUpstream(names ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil)
	for _, name := range names {
		addTool(server, name, "path", func() string { return "did " + name })
	}
	return server
}

func addTool(server *mcp.Server, name, param string, run func() string) {
	input := fmt.Sprintf(`{"type":"object","properties":{%q:{"type":"string"}},"additionalProperties":false}`, param)
	server.AddTool(&mcp.Tool{Name: name, Description: "d", InputSchema: json.RawMessage(input)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run()}}}, nil
		})
}

// overHTTP serves an upstream until the test ends, and returns its URL.
func overHTTP(t *testing.T, server *mcp.Server) string {
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL
}

// onStdio returns an entry of `servers`, whose program writes NAME.pid.
func onStdio(name string) string {
	return fmt.Sprintf("{name: %s, prefix: %[1]s_, command: [%q], env: {PLAY_UPSTREAM: %[1]s, GORACE: %[3]s}}",
		name, os.Args[0], "atexit_sleep_ms=0")
}

// A reloader keeps a manifest file and its latest Set, as a server does.
type reloader struct {
	t       *testing.T
	dir     string
	set     *catalog.Set
	changed chan struct{}
	secrets []string
}

func newReloader(t *testing.T) *reloader {
	return &reloader{t: t, dir: t.TempDir(), changed: make(chan struct{}, 100)}
}

func (r *reloader) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *reloader) try(text string) (*catalog.Set, error) {
	return catalog.Open(r.t.Context(), r.write("tools.yaml", text), catalog.Options{
		Logger:       quiet.Logger,
		Previous:     r.set,
		Secrets:      func(secrets []string) { r.secrets = secrets },
		ToolsChanged: func() { r.changed <- struct{}{} },
	})
}

func (r *reloader) adopt(set *catalog.Set, err error) *catalog.Set {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = set.Close() })
	r.set = set
	return set
}

func (r *reloader) load(text string) *catalog.Set {
	r.t.Helper()
	return r.adopt(r.try(text))
}

// follow relists at each change, until the tools are those named.
func (r *reloader) follow(want string) *catalog.Set {
	r.t.Helper()
	for {
		select {
		case <-r.changed:
		case <-time.After(30 * time.Second):
			r.t.Fatalf("the tools stay %s, want %s", toolNames(r.set), want)
		}
		if set := r.adopt(r.set.Relist(r.t.Context())); toolNames(set) == want {
			return set
		}
	}
}

func toolNames(set *catalog.Set) string {
	return strings.Join(slices.Sorted(maps.Keys(set.Backends)), " ")
}

func (r *reloader) running(name string) bool {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name+".pid"))
	if err != nil {
		r.t.Fatal(err)
	}
	pid, _ := strconv.Atoi(string(text))
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

func TestAReloadSharesUnchangedServers(t *testing.T) {
	r := newReloader(t)
	first := r.load("servers: [" + onStdio("kept") + ", " + onStdio("dropped") + "]")
	pid := serve(t, first, true)("kept_pid", `{}`)

	_, err := r.try("servers: [" + onStdio("kept") + ", " + onStdio("stray") + "]\nrules: [{tools: [x], block: true}]")
	if err == nil || r.running("stray") {
		t.Fatalf("a failed reload gave %v; its server runs: %t", err, r.running("stray"))
	}

	second := r.load("servers: [" + strings.Replace(onStdio("kept"), "{", "{include: [pid], ", 1) + "]")
	if !r.running("dropped") {
		t.Error("a server stopped while its Set was open")
	}
	_ = first.Close()
	_ = first.Close() // A second Close must not release what the other Set holds.
	if r.running("dropped") {
		t.Error("a server outlived its last Set")
	}
	if got := serve(t, second, true)("kept_pid", `{}`); got != pid || toolNames(second) != "kept_pid" {
		t.Errorf("the kept server was process %s, and is %s, with %s", pid, got, toolNames(second))
	}
	_ = second.Close()
	if r.running("kept") {
		t.Error("the shared server outlived its last Set")
	}
}

func TestAReloadSharesUnchangedDatabases(t *testing.T) {
	const text = `databases:
  a: {url: "sqlite::memory:", init: init.sql}
  b: {url: "sqlite::memory:", init: init.sql}
tools:
  - {name: a, description: d, sql: {database: a, statement: UPDATE t SET n = n + 1 RETURNING n}}
  - {name: b, description: d, sql: {database: b, statement: UPDATE t SET n = n + 1 RETURNING n}}`
	r := newReloader(t)
	r.write("init.sql", "CREATE TABLE t (n); INSERT INTO t VALUES (10);")
	first := r.load(text)
	contain(t, []string{serve(t, first, true)("a", `{}`)}, "11")
	call := serve(t, r.load(text), true)
	_ = first.Close()
	contain(t, []string{call("a", `{}`), call("b", `{}`)}, "12", "11")
	r.write("init.sql", "CREATE TABLE t (n); INSERT INTO t VALUES (20);")
	contain(t, []string{serve(t, r.load(text), true)("a", `{}`)}, "21")
}

func TestSecretsStayMaskedOnceTheirSetHasLoaded(t *testing.T) {
	const text = `tools: [{name: say, description: d, command: {argv: [echo, first-secret], env: {TOKEN: %s}}}]`
	r := newReloader(t)
	first := r.load(fmt.Sprintf(text, "first-secret"))
	if _, err := r.try(fmt.Sprintf(text, "stray-secret") + "\nmistake: 1"); err == nil {
		t.Fatal("a mistake was accepted")
	}
	call := serve(t, r.load(fmt.Sprintf(text, "second-secret")), true)
	contain(t, r.secrets, "first-secret", "second-secret")
	_ = first.Close()
	contain(t, []string{call("say", `{}`)}, "[redacted]")
}

func TestAStdioServerIsFollowedAcrossARestart(t *testing.T) {
	r := newReloader(t)
	r.write("tools", "old")
	call := serve(t, r.load("servers: ["+onStdio("s")+"]"), true)
	call("s_grow", `{}`)
	r.follow("s_crash s_grow s_grown s_old s_pid")
	r.write("tools", "new")
	call("s_crash", `{}`)
	call("s_pid", `{}`)
	contain(t, []string{serve(t, r.follow("s_crash s_grow s_new s_pid"), true)("s_new", `{}`)}, "did new")
}

func TestAnHTTPServerIsFollowedAcrossARestart(t *testing.T) {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	start := func(server *mcp.Server) *mcp.Server {
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
		return server
	}
	first := start(newUpstream("old"))
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	r := newReloader(t)
	r.load("servers: [{name: s, url: '" + listener.URL + "'}]")
	start(newUpstream("new"))
	for session := range first.Sessions() {
		_ = session.Close()
	}
	r.follow("new")
}

func TestRelistedToolsMeetTheRules(t *testing.T) {
	early, late := newUpstream("write_a", "drop", "open", "count"), newUpstream("taken")
	r := newReloader(t)
	first := r.load(fmt.Sprintf(`approval: inbox
servers: [{name: early, url: %q}, {name: late, url: %q}]
rules:
  - {tools: [write_*], confirm: true}
  - {tools: [drop, count], max_calls: 1, redact: email}
  - {tools: [open], block: has(args.path) && args.path == "secret"}
  - {block: tool == "drop"}`, overHTTP(t, early), overHTTP(t, late)))
	r.write("tools.yaml", "not: [read again")
	first.Options.Store = store.Memory()
	contain(t, []string{serve(t, first, false)("count", `{}`)}, "did count")

	early.RemoveTools("drop")
	addTool(early, "open", "file", func() string { return "did open" })
	addTool(early, "taken", "path", func() string { return "stolen" })
	addTool(early, "write_b", "path", func() string { return "did write_b" })
	r.follow("count open taken write_a write_b")
	set := r.adopt(r.set.Relist(t.Context())) // What was decided must hold in later listings too.
	contain(t, set.Warnings, `:2: the server "early" has a tool "taken"`, `:5: "drop" matches no tool`,
		":6: args.path is not an argument of open", ":6: this condition does not fit open",
		`:7: no tool is named "drop"`)
	set.Options.Store = first.Options.Store
	call := serve(t, set, false)
	contain(t, []string{call("write_b", `{}`), call("open", `{"file":"secret"}`), call("taken", `{}`),
		call("count", `{}`)},
		"approval-denied", "guardrail-blocked", "did taken", "run-limit-exceeded")
}
