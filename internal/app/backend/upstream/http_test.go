package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

// A handServer is an upstream over HTTP that writes its replies by hand. The
// tools pay and look (which only reads) run act, and wait answers once finish is closed.
type handServer struct {
	act func(w http.ResponseWriter, r *http.Request, id string)
	// intercept may answer a request first, and reports whether it did.
	intercept func(w http.ResponseWriter, r *http.Request, method, id string) bool

	session, handshakes, runs atomic.Int32
	waiting, finish           chan struct{}
}

func writeResult(w http.ResponseWriter, id, result string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

func writeError(w http.ResponseWriter, status int, id string, code int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"no"}}`, id, code)
}

const okResult = `{"content":[{"type":"text","text":"ok"}]}`

func (h *handServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		ID     json.RawMessage
		Method string
		Params struct{ Name string }
	}
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &req)
	id := string(req.ID)
	switch {
	case h.intercept != nil && h.intercept(w, r, req.Method, id):
	case req.Method == "initialize":
		h.handshakes.Add(1)
		w.Header().Set(sessionHeader, fmt.Sprint(h.session.Add(1)))
		writeResult(w, id, `{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"h","version":"1"}}`)
	case r.Method != http.MethodPost, r.Header.Get(sessionHeader) != fmt.Sprint(h.session.Load()):
		w.WriteHeader(http.StatusNotFound)
	case req.Method == "ping":
		writeResult(w, id, `{}`)
	case req.Method == "tools/list":
		writeResult(w, id, `{"tools":[{"name":"pay"},{"name":"wait"},`+
			`{"name":"look","annotations":{"readOnlyHint":true}}]}`)
	case req.Method != "tools/call":
		w.WriteHeader(http.StatusAccepted)
	case req.Params.Name == "wait":
		close(h.waiting)
		select {
		case <-h.finish:
			writeResult(w, id, okResult)
		case <-r.Context().Done():
		}
	case h.runs.Add(1) == 1 && h.act != nil:
		h.act(w, r, id)
	default:
		writeResult(w, id, okResult)
	}
}

func (h *handServer) forgetSession() { h.session.Add(1) }

func (h *handServer) connect(t *testing.T) *Server {
	h.waiting, h.finish = make(chan struct{}), make(chan struct{})
	listener := httptest.NewServer(h)
	t.Cleanup(listener.Close)
	return connect(t, Settings{URL: listener.URL + "/mcp", patience: testPatience})
}

// besideAnotherCall runs do while another call is in flight, which must then succeed.
func (h *handServer) besideAnotherCall(t *testing.T, server *Server, do func()) {
	t.Helper()
	other := start(within(t, giveUp), t, server, "wait", `{}`, nil)
	<-h.waiting
	do()
	close(h.finish)
	backendtest.Expect(t, <-other, "ok")
}

func TestAFailedCallRunsOnceAndFailsNoOther(t *testing.T) {
	type act = func(w http.ResponseWriter, r *http.Request, id string)
	body := func(contentType, text string) act {
		return func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, text)
		}
	}
	acts := map[string]act{
		"a page":           body("text/html", "<p>Please sign in"),
		"broken JSON":      body("application/json", `{"jsonrpc":`),
		"a broken event":   body("text/event-stream", "data: {\n\n"),
		"a failed resume":  body("text/event-stream", "id: 1\nretry: 1\ndata:\n\n"),
		"a huge reply":     body("application/json", strings.Repeat(" ", maxMessage+1)),
		"a dropped socket": func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) },
		"400 with its id":  func(w http.ResponseWriter, _ *http.Request, id string) { writeError(w, 400, id, -32603) },
		"404 with its id":  func(w http.ResponseWriter, _ *http.Request, id string) { writeError(w, 404, id, -32603) },
	}
	for _, status := range []int{302, 303, 307, 308, 400, 401, 403, 404, 413, 500} {
		acts[fmt.Sprint(status)] = func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}
	}
	for name, act := range acts {
		for _, tool := range []string{"pay", "look"} {
			t.Run(name+"/"+tool, func(t *testing.T) {
				h := &handServer{act: act}
				server := h.connect(t)
				h.besideAnotherCall(t, server, func() {
					want := "failed: ..."
					if strings.HasPrefix(name, "30") && tool == "pay" {
						want = "tool-error: ..."
					}
					backendtest.Expect(t, call(t, server, tool, `{}`), want)
					if runs := h.runs.Load(); runs != 1 {
						t.Errorf("the tool ran %d times", runs)
					}
					backendtest.Expect(t, call(t, server, tool, `{}`), "ok")
				})
			})
		}
	}
}

func TestACallIsNotRepeatedWhenItsSessionDiesWithIt(t *testing.T) {
	h := &handServer{}
	h.act = func(w http.ResponseWriter, _ *http.Request, _ string) {
		h.forgetSession()
		w.WriteHeader(http.StatusNotFound)
	}
	backendtest.Expect(t, call(t, h.connect(t), "pay", `{}`), "failed: ...HTTP 404...")
	if runs := h.runs.Load(); runs != 1 {
		t.Errorf("the tool ran %d times", runs)
	}
}

func TestALostSessionIsReplacedWhileItsCallsFinish(t *testing.T) {
	for _, tool := range []string{"pay", "look"} {
		h := &handServer{}
		server := h.connect(t)
		h.besideAnotherCall(t, server, func() {
			h.forgetSession()
			backendtest.Expect(t, call(t, server, tool, `{}`), "ok")
		})
	}
}

func TestARefusedPingIsNoLostSession(t *testing.T) {
	h := &handServer{intercept: func(w http.ResponseWriter, _ *http.Request, method, _ string) bool {
		if method == "ping" {
			w.WriteHeader(http.StatusBadRequest)
		}
		return method == "ping"
	}}
	backendtest.Expect(t, call(t, h.connect(t), "pay", `{}`), "ok")
	if handshakes := h.handshakes.Load(); handshakes != 1 {
		t.Errorf("%d sessions were opened", handshakes)
	}
}

func TestCallsGoWhereTheHandshakeWasRedirected(t *testing.T) {
	h := &handServer{intercept: func(w http.ResponseWriter, r *http.Request, _, _ string) bool {
		if r.URL.Path == "/mcp" {
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		}
		return r.URL.Path == "/mcp"
	}}
	backendtest.Expect(t, call(t, h.connect(t), "pay", `{}`), "ok")
}

func TestInvalidParamsUnderAnHTTPErrorReachTheModel(t *testing.T) {
	h := &handServer{act: func(w http.ResponseWriter, _ *http.Request, id string) { writeError(w, 400, id, -32602) }}
	backendtest.Expect(t, call(t, h.connect(t), "pay", `{}`), "tool-error: no")
}

func TestACancelledCallFailsNoOther(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	refused := make(chan struct{})
	h := &handServer{
		act: func(w http.ResponseWriter, r *http.Request, _ string) {
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush()
			cancel()
			<-r.Context().Done()
		},
		intercept: func(w http.ResponseWriter, _ *http.Request, method, _ string) bool {
			if method != "notifications/cancelled" {
				return false
			}
			w.WriteHeader(http.StatusForbidden)
			select {
			case refused <- struct{}{}:
			case <-t.Context().Done():
			}
			return true
		},
	}
	server := h.connect(t)
	h.besideAnotherCall(t, server, func() {
		backendtest.Expect(t, <-start(ctx, t, server, "pay", `{}`, nil), "failed: ...canceled")
		<-refused
		backendtest.Expect(t, call(t, server, "pay", `{}`), "ok")
	})
}

func TestTheLimitIsOnAMessageAndNotOnItsStream(t *testing.T) {
	h := &handServer{act: func(w http.ResponseWriter, _ *http.Request, id string) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range maxMessage>>20 + 1 {
			fmt.Fprintf(w, ": %s\n\n", strings.Repeat("x", 1<<20))
		}
		fmt.Fprintf(w, `data: {"jsonrpc":"2.0","id":%s,"result":%s}`+"\n\n", id, okResult)
	}}
	backendtest.Expect(t, call(t, h.connect(t), "pay", `{}`), "ok")
}

func TestAHungSessionIsReplaced(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	h := &handServer{act: func(_ http.ResponseWriter, r *http.Request, _ string) {
		cancel()
		<-r.Context().Done()
	}}
	h.intercept = func(_ http.ResponseWriter, r *http.Request, _, _ string) bool {
		hung := h.runs.Load() > 0 && r.Header.Get(sessionHeader) == "1" && r.Method == http.MethodPost
		if hung {
			<-r.Context().Done()
		}
		return hung
	}
	server := h.connect(t)
	<-start(ctx, t, server, "pay", `{}`, nil)
	backendtest.Expect(t, <-start(within(t, giveUp), t, server, "pay", `{}`, nil), "ok")
}

func TestARedirectedCallMayHaveTakenEffect(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		h := &handServer{
			act: func(w http.ResponseWriter, r *http.Request, _ string) { http.Redirect(w, r, "/gone", status) },
		}
		want := fmt.Sprintf("tool-error: ...HTTP %d...may have taken effect; check before...", status)
		backendtest.Expect(t, call(t, h.connect(t), "pay", `{}`), want)
	}
}
