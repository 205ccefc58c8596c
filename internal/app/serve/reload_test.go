package serve_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/testkit/oidctest"
)

func (r *rig) reload(auth manifest.Auth) {
	r.t.Helper()
	_, err := r.service.Reload(auth, func() error { return nil })
	must(r.t, err)
}

func TestAReloadAddsKeepsAndRemovesAnIdentityProvider(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	token := provider.Token(oidctest.Claims{"roles": []string{"agent"}})
	r := start(t, &rig{auth: team})
	expect := func(when string, mcp, metadata int) {
		t.Helper()
		equal(t, "/mcp "+when, r.send("POST /mcp", token, listTools).status, mcp)
		equal(t, "metadata "+when, r.send("GET /.well-known/oauth-protected-resource", "", "").status, metadata)
	}
	expect("at first", http.StatusUnauthorized, http.StatusNotFound)
	r.reload(auth)
	expect("with the provider", http.StatusOK, http.StatusOK)

	provider.Down.Store(true)
	same := *auth.OIDC
	same.Node = &manifest.Node{}
	r.reload(manifest.Auth{OIDC: &same})
	expect("while the provider is down", http.StatusOK, http.StatusOK)

	r.reload(team)
	expect("without the provider", http.StatusUnauthorized, http.StatusNotFound)
}

func TestIdentitiesStayIfTheToolsAreRefused(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team})
	refusal := errors.New("refused")
	_, err := r.service.Reload(manifest.Auth{Agents: team.Agents[1:]}, func() error { return refusal })
	equal(t, "the error", err, refusal)
	contains(t, r.call("bot-token", "look"), "seen")
}
