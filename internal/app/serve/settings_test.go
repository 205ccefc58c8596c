package serve_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/serve"
)

func TestSettings(t *testing.T) {
	const local, accepted = "127.0.0.1:8080", "<nil>"
	var (
		nobody    = manifest.Auth{}
		reviewers = manifest.Auth{Reviewers: team.Reviewers}
		provider  = manifest.Auth{OIDC: &manifest.OIDC{Issuer: "https://issuer.test", Audience: "tools"}}
		impostor  = manifest.Auth{Agents: []manifest.Agent{{Name: "oidc:sam", Tokens: []string{"token"}}}}
	)
	for _, tc := range []struct {
		settings serve.Settings
		auth     manifest.Auth
		want     string
	}{
		{serve.Settings{Addr: local}, nobody, accepted},
		{serve.Settings{Addr: "localhost:8080", PublicURL: "http://localhost:9000"}, reviewers, accepted},
		{serve.Settings{Addr: "[::1]:8080"}, nobody, accepted},
		{serve.Settings{Addr: ":8080"}, nobody, "--allow-unauthenticated"},
		{serve.Settings{Addr: "0.0.0.0:8080"}, reviewers, "--allow-unauthenticated"},
		{serve.Settings{Addr: "[::]:8080"}, nobody, "--allow-unauthenticated"},
		{serve.Settings{Addr: local, PublicURL: "https://tools.test"}, reviewers, "--allow-unauthenticated"},
		{serve.Settings{Addr: local, AllowedHosts: []string{"*"}}, nobody, "--allow-unauthenticated"},
		{serve.Settings{Addr: ":8080", AllowUnauthenticated: true}, nobody, accepted},
		{serve.Settings{Addr: ":8080"}, team, accepted},
		{serve.Settings{Addr: ":8080"}, provider, accepted},
		{serve.Settings{Addr: "8080"}, team, "--http is an address"},
		{serve.Settings{Addr: local, PublicURL: "tools.test"}, team, "--public-url is an address"},
		{serve.Settings{Addr: local, PublicURL: "https://tools.test/?a=b"}, team, "--public-url is an address"},
		{serve.Settings{Addr: local, PublicURL: "https://tools.test/mcp"}, team, "leave that off"},
		{serve.Settings{Addr: local, AllowedHosts: []string{"https://tools.test"}}, team, "--allowed-host is a name"},
		{serve.Settings{Addr: local, CertFile: "missing.pem", KeyFile: "missing.key"}, team, "missing.pem"},
		{serve.Settings{Addr: local}, impostor, `rename "oidc:sam"`},
	} {
		_, err := serve.New(tc.settings, tc.auth, slog.New(slog.DiscardHandler))
		contains(t, fmt.Sprint(err), tc.want)
	}
}

func TestTheFlagDoesNotLiftConfiguredAuth(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, settings: serve.Settings{AllowUnauthenticated: true}})
	equal(t, "status", r.send("POST /mcp", "", listTools).status, 401)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// It is started for its certificate, and for a client that trusts that.
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	r := start(t, &rig{auth: team, client: lender.Client(), settings: serve.Settings{
		CertFile: write("CERTIFICATE", lender.Certificate().Raw), KeyFile: write("PRIVATE KEY", key),
	}})
	contains(t, r.announced, "MCP: https://127.0.0.1:", "Review: https://127.0.0.1:")
	answer := async(func() string { return r.call("bot-token", "pay") })
	equal(t, "approval", r.approve("finance-token", r.pending("bot")).status, 200)
	contains(t, answer(), "paid")
}
