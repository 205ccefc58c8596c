package catalog_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

const withOptionalServer = `
approval: inbox
tools:
  - {name: hello, description: d, command: [echo, hello]}
servers:
  - {name: late, url: %q, prefix: late_, optional: true, start_timeout: 1m}
rules:
  - {tools: [late_delete], confirm: true}
  - {tools: [late_read], max_calls: 1}
  - {block: 'has(args.path) && args.path == "/etc"'}
`

// behind serves an upstream to the requests that pass lets through, and returns its URL.
func behind(t *testing.T, pass func(*http.Request) bool) string {
	upstream := newUpstream("read", "delete")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return upstream }, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !pass(r) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestAnOptionalServersToolsComeLaterUnderTheRules(t *testing.T) {
	var up atomic.Bool
	text := fmt.Sprintf(withOptionalServer, behind(t, func(*http.Request) bool { return up.Load() }))
	r := newReloader(t)
	set := r.load(text)
	backendtest.Expect(t, strings.Join(set.Warnings, "\n"),
		`..."late" is optional...HTTP 503..."late_delete" matches no tool yet...`)
	backendtest.Expect(t, serve(t, set, false)("hello", `{}`), "hello...")

	_, err := r.try(text + "  - {tools: [helo], confirm: true}\n  - {tools: [hello], block: args.x == 1}")
	backendtest.Expect(t, fmt.Sprint(err), `..."helo" matches no tool...args.x is not an argument of hello...`)
	_, err = r.try(strings.Replace(text, "optional: true", "optional: false", 1))
	backendtest.Expect(t, fmt.Sprint(err), `...the server "late": ...HTTP 503...`)
	r.load(text)

	up.Store(true)
	set = r.follow("hello late_delete late_read")
	if len(set.Warnings) > 0 {
		t.Errorf("warnings remain: %q", set.Warnings)
	}
	call := serve(t, set, false)
	backendtest.Expect(t, call("late_delete", `{}`), "...approval-denied...")
	backendtest.Expect(t, call("late_read", `{"path":"/etc"}`), "...blocked...")
	backendtest.Expect(t, call("late_read", `{}`), "did read")
	backendtest.Expect(t, call("late_read", `{}`), "...limit...")
}

func TestASlowOptionalServerHoldsUpNoOther(t *testing.T) {
	ready := make(chan struct{})
	r := newReloader(t)
	set := r.load(fmt.Sprintf(withOptionalServer, behind(t, func(*http.Request) bool {
		select {
		case <-ready:
		case <-t.Context().Done():
		}
		return true
	})))
	backendtest.Expect(t, toolNames(set)+": "+set.Warnings[0], "hello: ...it is still starting")
	close(ready)
	r.follow("hello late_delete late_read")
}

func TestAnOptionalServerThatStartsIsLikeAnyOther(t *testing.T) {
	text := fmt.Sprintf(withOptionalServer, behind(t, func(*http.Request) bool { return true }))
	backendtest.Expect(t, toolNames(open(t, write(t, text))), "hello late_delete late_read")
	_, err := newReloader(t).try(strings.Replace(text, "late_delete", "late_delet", 1))
	backendtest.Expect(t, fmt.Sprint(err), `..."late_delet" matches no tool...`)
}
