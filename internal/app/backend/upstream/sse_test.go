package upstream

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

// sdkServer returns a go-sdk server whose tools pay and look (which only reads) answer with what run returns.
func sdkServer(run func(context.Context, *mcp.CallToolRequest) string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, nil)
	for name, readOnly := range map[string]bool{"pay": false, "look": true} {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: readOnly}
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: hints},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return textResult(run(ctx, req)), nil
			})
	}
	return server
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func overSSE(server *mcp.Server) http.Handler {
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func overHTTP(server *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true})
}

func listen(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return listener
}

// bodyOf returns a request's body, and leaves it to be read again.
func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func TestSSEReconnectsAndRepeatsNoCall(t *testing.T) {
	for _, tool := range []string{"pay", "look"} {
		var runs atomic.Int32
		var listener *httptest.Server
		sdk := sdkServer(func(_ context.Context, req *mcp.CallToolRequest) string {
			run := runs.Add(1)
			if run == 2 {
				listener.CloseClientConnections()
			}
			return fmt.Sprint(run, " ", string(req.Params.Arguments))
		})
		listener = listen(t, overSSE(sdk).ServeHTTP)
		server := connect(t, Settings{URL: listener.URL + "/sse", SSE: true})
		backendtest.Expect(t, call(t, server, tool, `{"n":9007199254740993}`), `1 {"n":9007199254740993}`)
		backendtest.Expect(t, call(t, server, tool, `{}`), "failed: ...")
		backendtest.Expect(t, call(t, server, tool, `{}`), "3 {}")
		listener.CloseClientConnections()
		backendtest.Expect(t, call(t, server, tool, `{}`), "4 {}")
	}
}

func TestARefusedSSECallIsPostedOnceAndFailsNoOther(t *testing.T) {
	for _, status := range []int{303, 307, 400, 404, 500} {
		for _, tool := range []string{"pay", "look"} {
			var posts atomic.Int32
			sse := overSSE(sdkServer(func(context.Context, *mcp.CallToolRequest) string { return "ok" }))
			listener := listen(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(bodyOf(r), methodCallTool) && posts.Add(1) == 1 {
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(status)
					return
				}
				sse.ServeHTTP(w, r)
			})
			server := connect(t, Settings{URL: listener.URL, SSE: true})
			backendtest.Expect(t, call(t, server, tool, `{}`), fmt.Sprintf("...HTTP %d...", status))
			if posts.Load() != 1 {
				t.Errorf("after HTTP %d, %s was posted %d times", status, tool, posts.Load())
			}
			backendtest.Expect(t, call(t, server, tool, `{}`), "ok")
		}
	}
}

func TestAnSSEServerAnnouncesNewTools(t *testing.T) {
	sdk := sdkServer(nil)
	changed := make(chan struct{}, 1)
	url := listen(t, overSSE(sdk).ServeHTTP).URL
	server := connect(t, Settings{URL: url, SSE: true, ToolsChanged: func() { changed <- struct{}{} }})
	sdk.RemoveTools("pay")
	<-changed
	if items := server.items(); len(items) != 1 || items[0].Name != "look" {
		t.Errorf("got %v", items)
	}
}

func TestAStreamThatCannotBeUsedGivesTheCause(t *testing.T) {
	other := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("another origin got a request") })
	stream := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, text)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"...on another host, port or scheme...":    stream("event: endpoint\r\ndata: " + other.URL + "\r\n\r\n"),
		"...ended before it said where to post":    stream(": hello\n\n"),
		"...no stream of events (HTTP 405)...sse`": overHTTP(sdkServer(nil)).ServeHTTP,
	} {
		_, err := Connect(t.Context(), Settings{URL: listen(t, handler).URL + "?key=hunter2", SSE: true})
		backendtest.Expect(t, fmt.Sprint(err), want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v quotes the URL", err)
		}
	}
	_, err := Connect(t.Context(), Settings{URL: listen(t, overSSE(sdkServer(nil)).ServeHTTP).URL})
	backendtest.Expect(t, fmt.Sprint(err), "...needs `transport: sse`")
}

func TestAnUnreadableEventFailsOnlyItsCall(t *testing.T) {
	b := newInbox()
	defer b.stop()
	go b.receiveEvents(newEventReader(strings.NewReader("event: ping\ndata: {}\n\n" +
		`data: {"jsonrpc":"2.0","id":1,"result":"` + strings.Repeat("x", maxMessage) + "\"}\n\n" +
		`data: {"jsonrpc":"2.0","id":2,"result":{]}` + "\n\n" +
		"event: message\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"id\":3,\"result\":{}}\n\n")))
	for _, want := range []string{"...it is over 32 MiB...", "...it is not JSON-RPC...", "...<nil>..."} {
		msg, _ := b.Read(t.Context())
		backendtest.Expect(t, fmt.Sprint(msg), want)
	}
}
