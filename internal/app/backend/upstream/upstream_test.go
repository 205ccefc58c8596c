package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/registry"
)

func fake(t *testing.T, mode string) Settings {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"FAKE_UPSTREAM": mode, "GORACE": "atexit_sleep_ms=0"}
	return Settings{Name: "fake", Argv: []string{self}, Dir: t.TempDir(), Env: env}
}

func connect(t *testing.T, s Settings) *Server {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // The server must outlive it.
	server, err := Connect(ctx, s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func handlerOf(s *Server, name string) registry.Handler {
	specs, _ := s.Tools(backend.Selection{})
	return specs[slices.IndexFunc(specs, func(spec registry.Spec) bool { return spec.Name == name })].Handler
}

func call(t *testing.T, s *Server, name, args string) string {
	t.Helper()
	return backendtest.Call(t.Context(), t, backend.Runner{Handler: handlerOf(s, name)}, args)
}

func describe(s *Server, selection backend.Selection) string {
	specs, warnings := s.Tools(selection)
	var lines []string
	for _, spec := range specs {
		lines = append(lines, spec.Name+": "+spec.Description)
	}
	return strings.Join(append(lines, warnings...), "\n")
}

func TestToolsAreListedWhole(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	selection := backend.Selection{Prefix: "up_", Include: []string{"ech?", "files*", "broken", "pid", "up_answer"}}
	backendtest.Expect(t, describe(server, selection), `up_echo: Echoes.
up_files_read: Read a file
up_pid: The pid tool of the fake server.
tool number 2 is left out: it has no name
tool "broken" is left out: its input schema is not an object
tool "echo" is listed twice; the second is left out
include "up_answer" matches no tool; did you mean "answer"?`)
	specs, _ := server.Tools(selection)
	echo := specs[0]
	exact := string(echo.InputSchema) == exactSchema && echo.OutputSchema == nil
	if !exact || !echo.ReadOnly || !echo.Idempotent {
		t.Errorf("got %+v", echo)
	}
	backendtest.Expect(t, call(t, server, "files_read", `{"n":9007199254740993}`),
		`files/read {"n":9007199254740993}`)
}

func TestACursorLoopEnds(t *testing.T) {
	backendtest.Expect(t, describe(connect(t, fake(t, "loops")), backend.Selection{}),
		"echo: ...the list of tools never ends...")
}

func TestResults(t *testing.T) {
	text := func(s string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, s) }
	structured := func(s, value string) string {
		return `{"content":[` + text(s) + `],"structuredContent":` + value + `}`
	}
	for raw, want := range map[string]registry.Result{
		`{"content":[]}`: {},
		`{"content":[` + text("a") + `,` + text("b") + `]}`:        {Text: "a\nb"},
		`{"content":[` + text(`{ "a": 1 }`) + `]}`:                 {Text: `{ "a": 1 }`},
		`{"structuredContent":{"z":9007199254740993, "a":1.10}}`:   {JSON: []byte(`{"z":9007199254740993,"a":1.10}`)},
		structured("hello", `{"result":"hello"}`):                  {Text: "hello"},
		structured("", `{"result":""}`):                            {},
		structured("5", `{"result":5}`):                            {JSON: []byte(`5`)},
		structured("{\n \"a\": 1\n}", `{"a":1}`):                   {JSON: []byte(`{"a":1}`)},
		`{"content":[{"type":"resource_link","uri":"file:///a"}]}`: {Text: "file:///a"},
		`{"content":[{"type":"image","mimeType":"image/png","data":"AQ=="},
			{"type":"resource","resource":{"uri":"u:1","text":"t"}},
			{"type":"resource","resource":{"uri":"u:2","blob":"Ag=="}}]}`: {
			Text: "t", Media: []registry.Media{{MIMEType: "image/png", Data: []byte{1}}, {Data: []byte{2}, URI: "u:2"}},
		},
	} {
		if got, err := readResult([]byte(raw)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", raw, got, err)
		}
	}
	server := connect(t, fake(t, "serves"))
	backendtest.Expect(t, call(t, server, "answer", `{"isError":true,"content":[`+text("no such file")+`]}`),
		"tool-error: no such file")
	backendtest.Expect(t, call(t, server, "answer", `{"content":"text"}`), "failed: ...not a tool result")
	backendtest.Expect(t, call(t, server, "answer", `{"resultType":"input_required"}`),
		"failed: ...cannot be passed on")
}

func TestProgressAndCancellationArePassedOn(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	ctx, cancel := context.WithCancel(t.Context())
	reports := make(chan registry.Progress, 1)
	ctx = registry.NewContext(ctx, registry.Call{}, func(p registry.Progress) { reports <- p; cancel() })
	if _, err := handlerOf(server, "slow")(ctx, backendtest.Arguments(t, `{}`)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	got := <-reports
	if want := (registry.Progress{Done: 1, Total: 4, Message: "begun"}); got != want {
		t.Errorf("got %+v", got)
	}
	backendtest.Expect(t, call(t, server, "cancelled", `{}`), "yes")
}

func TestADeadProgramIsRestartedAndNoCallRepeated(t *testing.T) {
	s := fake(t, "serves")
	server := connect(t, s)
	first := call(t, server, "pid", `{}`)
	backendtest.Expect(t, call(t, server, "crash", `{}`), "failed: server fake: ...exit status 1...out of luck")
	if second := call(t, server, "pid", `{}`); second == first || strings.HasPrefix(second, "failed") {
		t.Errorf("the pid was %s, then %s", first, second)
	}
	if crashes, _ := os.ReadFile(filepath.Join(s.Dir, "crashes")); string(crashes) != "x" {
		t.Errorf("the tool ran %d times", len(crashes))
	}
}

func TestCloseFailsTheCallsInFlight(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	ctx := registry.NewContext(t.Context(), registry.Call{}, func(registry.Progress) { go server.Close() })
	if _, err := handlerOf(server, "slow")(ctx, backendtest.Arguments(t, `{}`)); err == nil {
		t.Error("the call succeeded")
	}
	backendtest.Expect(t, call(t, server, "echo", `{}`), "failed: ...was closed")
}

func TestConnectGivesTheCause(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer refusing.Close()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer dropping.Close()
	for want, s := range map[string]Settings{
		"...exit status 3...No module named 'mcp'":   fake(t, "dies"),
		"start no-such-program: ...not found...":     {Argv: []string{"no-such-program"}},
		"...HTTP 401; check the server's headers...": {URL: refusing.URL + "/hunter2"},
		"...EOF":         {URL: dropping.URL + "/?key=hunter2"},
		"write a url...": {URL: "hunter2"},
	} {
		_, err := Connect(t.Context(), s)
		backendtest.Expect(t, fmt.Sprint(err), want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v quotes the URL", err)
		}
	}
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, errSlow)
	defer cancel()
	if _, err := Connect(ctx, fake(t, "silent")); !errors.Is(err, errSlow) {
		t.Errorf("got %v", err)
	}
}

// httpUpstream is a go-sdk server that can forget its sessions, as a restart would.
type httpUpstream struct {
	options *mcp.StreamableHTTPOptions
	handler atomic.Pointer[mcp.StreamableHTTPHandler]
	runs    atomic.Int32
	onRun   atomic.Pointer[func()]
}

func (u *httpUpstream) restart(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, nil)
	t.Cleanup(func() {
		for session := range server.Sessions() {
			_ = session.Close()
		}
	})
	server.AddTool(&mcp.Tool{Name: "run", InputSchema: map[string]any{"type": "object"}},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := fmt.Sprint(u.runs.Add(1), " ", req.Extra.Header.Get("Authorization"), " ",
				req.Extra.Header.Get(versionHeader))
			if hook := u.onRun.Swap(nil); hook != nil {
				(*hook)()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	u.handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, u.options))
}

func (u *httpUpstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	u.handler.Load().ServeHTTP(w, r)
}

func TestHTTPReconnectsAndRepeatsNoCall(t *testing.T) {
	for _, options := range []*mcp.StreamableHTTPOptions{{}, {Stateless: true, JSONResponse: true}} {
		u := &httpUpstream{options: options}
		u.restart(t)
		listener := httptest.NewServer(u)
		t.Cleanup(listener.Close)
		server := connect(t, Settings{URL: listener.URL + "/mcp",
			Headers: map[string]string{"Authorization": "Bearer t"}})
		backendtest.Expect(t, call(t, server, "run", `{}`), "1 Bearer t "+handshakeVersion)
		u.restart(t)
		backendtest.Expect(t, call(t, server, "run", `{}`), "2 ...")
		u.onRun.Store(new(listener.CloseClientConnections))
		backendtest.Expect(t, call(t, server, "run", `{}`), "failed: ...")
		backendtest.Expect(t, call(t, server, "run", `{}`), "4 ...")
	}
}

func TestAServerWithoutTheHandshakeIsReached(t *testing.T) {
	u := &httpUpstream{options: &mcp.StreamableHTTPOptions{Stateless: true}}
	u.restart(t)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(versionHeader) > handshakeVersion {
			u.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":%d,"message":"too old"}}`,
			mcp.CodeUnsupportedProtocolVersion)
	}))
	t.Cleanup(listener.Close)
	backendtest.Expect(t, call(t, connect(t, Settings{URL: listener.URL}), "run", `{}`), "1  2026-...")
}
