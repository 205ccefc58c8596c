package server_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mcptools/mcp-tools/server"
)

func TestCheckHost(t *testing.T) {
	const loopback, network = "127.0.0.1", "192.0.2.1"
	var (
		open   = server.HTTPOptions{}
		tokens = server.HTTPOptions{Authenticate: server.StaticTokens(nil)}
		listed = server.HTTPOptions{Authenticate: tokens.Authenticate, AllowedHosts: []string{"Tools.test:443"}}
	)
	for _, tc := range []struct {
		opts            server.HTTPOptions
		arrivedOn, host string
		allowed         bool
	}{
		{open, loopback, "localhost:8080", true},
		{open, loopback, "LOCALHOST.", true},
		{open, loopback, "127.0.0.1", true},
		{open, loopback, "[::1]:8080", true},
		{open, loopback, "rebound.test", false},
		{open, loopback, "localhost.rebound.test", false},
		{open, loopback, "127.0.0.1.rebound.test:8080", false},
		{open, loopback, "0.0.0.0:8080", false},
		{open, loopback, "", false},
		{open, network, "192.0.2.1:8080", true},
		{open, network, "localhost:8080", true}, // A container's published port.
		{open, network, "rebound.test", false},
		{tokens, loopback, "rebound.test", false},
		{tokens, network, "any.test", true},
		{listed, loopback, "tools.test:8443", true},
		{listed, network, "[2001:db8::1]:8080", true},
		{listed, network, "sub.tools.test", false},
		{server.HTTPOptions{AllowedHosts: []string{"*"}}, loopback, "any.test", true},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(tc.arrivedOn)})
		r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", nil)
		r.Host = tc.host
		if err := tc.opts.CheckHost(r); (err == nil) != tc.allowed {
			t.Errorf("Host %q on %s with %+v: got %v, want allowed=%t", tc.host, tc.arrivedOn, tc.opts, err, tc.allowed)
		}
	}
}
