package server_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
)

func TestHandlerSaysWhyItRefuses(t *testing.T) {
	exec, err := executor.New(registry.New(), executor.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer exec.Close(t.Context())
	authenticate := server.FirstOf(
		server.StaticTokens(map[string]server.Identity{
			"secret-1": {Name: "bot", Roles: []server.Role{server.Agent}},
			"secret-2": {Name: "finance", Roles: []server.Role{server.Reviewer}},
		}),
		func(_ context.Context, token string) (server.Identity, error) {
			if token == "secret-3" {
				return server.Identity{}, fmt.Errorf("%w: no route", server.ErrAuthUnavailable)
			}
			return server.Identity{}, server.ErrUnknownToken
		})

	for _, tc := range []struct {
		header, value     string
		status            int
		logged, challenge string
	}{
		{"Authorization", "bearer  secret-1", 200, "", ""},
		{"Authorization", "", 401, "send an agent's token", `Bearer realm="mcp"`},
		{"Authorization", "Basic secret-1", 401, "send an agent's token", `Bearer realm="mcp"`},
		{"Authorization", "Bearer secret-0", 401, "not one of those configured",
			`Bearer realm="mcp", error="invalid_token"`},
		{"Authorization", "Bearer secret-2", 403, "who is not an agent",
			`Bearer realm="mcp", error="insufficient_scope"`},
		{"Authorization", "Bearer secret-3", 503, "no route", ""},
		{"Host", "rebound.test", 403, "not among the allowed hosts", ""},
		{"Origin", "https://other.test", 403, "another origin", ""},
		{server.RunHeader, strings.Repeat("r", 201), 400, "at most 200 bytes", ""},
		{server.RunHeader, "\xff", 400, "must be text", ""},
		{"Content-Type", "text/plain", 415, "Content-Type", ""},
		{"Mcp-Protocol-Version", "1999-01-01", 400, "protocol version", ""},
	} {
		var log bytes.Buffer
		srv := server.New(exec, server.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv6loopback})
		r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp",
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
		r.Header = http.Header{
			"Authorization": {"Bearer secret-1"},
			"Content-Type":  {"application/json"},
			"Accept":        {"application/json, text/event-stream"},
		}
		r.Header.Set(tc.header, tc.value)
		r.Host = cmp.Or(r.Header.Get("Host"), "localhost")
		w := httptest.NewRecorder()
		srv.Handler(server.HTTPOptions{Authenticate: authenticate}).ServeHTTP(w, r)

		if got := w.Header().Get("WWW-Authenticate"); w.Code != tc.status || got != tc.challenge {
			t.Errorf("%s: %.20q got %d %q, want %d %q", tc.header, tc.value, w.Code, got, tc.status, tc.challenge)
		}
		got := log.String()
		if !strings.Contains(got, tc.logged) || (got == "") != (tc.logged == "") || strings.Contains(got, "secret") {
			t.Errorf("%s: %.20q logged %q, want %q and no token", tc.header, tc.value, got, tc.logged)
		}
	}
}
