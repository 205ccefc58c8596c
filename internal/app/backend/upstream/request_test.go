package upstream

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func onBothTransports(t *testing.T, test func(t *testing.T, serve func(*mcp.Server) http.Handler, sse bool)) {
	t.Run("http", func(t *testing.T) { test(t, overHTTP, false) })
	t.Run("sse", func(t *testing.T) { test(t, overSSE, true) })
}

func TestOAuthTokensAreFetchedRenewedAndMasked(t *testing.T) {
	onBothTransports(t, func(t *testing.T, serve func(*mcp.Server) http.Handler, sse bool) {
		var issued, runs atomic.Int32
		var revoke, issuerIsDown atomic.Bool
		token := func() string { return fmt.Sprint("access-token-", issued.Load()) }
		issuer := listen(t, func(w http.ResponseWriter, r *http.Request) {
			if _, secret, _ := r.BasicAuth(); secret != "secret" || issuerIsDown.Load() {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			issued.Add(1)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer"}`, token())
		})
		handler := serve(sdkServer(func(context.Context, *mcp.CallToolRequest) string {
			return fmt.Sprint(runs.Add(1), " access-token-1")
		}))
		listener := listen(t, func(w http.ResponseWriter, r *http.Request) {
			revoked := strings.Contains(bodyOf(r), methodCallTool) && revoke.Swap(false)
			if revoked || r.Header.Get("Authorization") != "Bearer "+token() {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		})
		client := oauth.Settings{TokenURL: issuer.URL, ClientID: "id", ClientSecret: "secret"}
		server := connect(t, Settings{URL: listener.URL, SSE: sse, OAuth: client})
		backendtest.Expect(t, call(t, server, "pay", `{}`), "1 [redacted]")

		revoke.Store(true)
		backendtest.Expect(t, call(t, server, "pay", `{}`), "failed: ...HTTP 401...")
		issuerIsDown.Store(true)
		backendtest.Expect(t, call(t, server, "pay", `{}`), "tool-error: nothing was sent...")
		issuerIsDown.Store(false)
		backendtest.Expect(t, call(t, server, "pay", `{}`), "2 [redacted]")
		if issued.Load() != 2 {
			t.Errorf("%d tokens were fetched", issued.Load())
		}

		client.ClientSecret = "wrong"
		_, err := Connect(t.Context(), Settings{URL: listener.URL, SSE: sse, OAuth: client})
		backendtest.Expect(t, fmt.Sprint(err), "...the token endpoint answered HTTP 401")
	})
}

func TestTraceContextIsPassedOn(t *testing.T) {
	onBothTransports(t, func(t *testing.T, serve func(*mcp.Server) http.Handler, sse bool) {
		var header atomic.Value
		handler := serve(sdkServer(func(_ context.Context, req *mcp.CallToolRequest) string {
			return fmt.Sprint(req.Params.Meta["traceparent"], " ", header.Load())
		}))
		listener := listen(t, func(w http.ResponseWriter, r *http.Request) {
			header.Store(r.Header.Get("Traceparent"))
			handler.ServeHTTP(w, r)
		})
		server := connect(t, Settings{URL: listener.URL, SSE: sse})
		span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
		ctx := trace.ContextWithSpanContext(t.Context(), span)
		const parent = "00-01000000000000000000000000000000-0200000000000000-00"
		backendtest.Expect(t, <-start(ctx, t, server, "pay", `{}`, nil), parent+" "+parent)
		backendtest.Expect(t, call(t, server, "pay", `{}`), "<nil> ")
	})
}
