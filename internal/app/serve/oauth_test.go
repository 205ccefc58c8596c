package serve_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/internal/testkit/oidctest"
)

const metadataRoute = "GET /.well-known/oauth-protected-resource/mcp"

func TestDiscoveryNamesTheScopes(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	auth.OIDC.Scopes = []string{"tools:call", "openid"}
	r := start(t, &rig{auth: auth})
	for _, token := range []string{"", "wrong-token", provider.Token(nil)} {
		challenge := r.send("POST /mcp", token, listTools).header.Get("WWW-Authenticate")
		contains(t, challenge, `scope="tools:call openid"`)
	}
	contains(t, r.send(metadataRoute, "", "").body, `"scopes_supported":["tools:call","openid"]`)
}

func TestAdvertisedResourceIsAnAudienceOnlyIfTheFlagsNameIt(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	public := serve.Settings{PublicURL: "https://tools.test/billing"}
	named := serve.Settings{AllowedHosts: []string{"tools.test"}}
	for _, tc := range []struct {
		settings serve.Settings
		host     string
		status   int
	}{
		{serve.Settings{}, "127.0.0.1:PORT", 200},
		{serve.Settings{}, "localhost:PORT", 200},
		{serve.Settings{}, "localhost:1", 401},
		{public, "tools.test", 200},
		{named, "tools.test:PORT", 200},
		{named, "tools.test:1", 401},
		{named, "localhost:PORT", 401},
		{serve.Settings{AllowedHosts: []string{"*"}}, "payroll.test:PORT", 401},
	} {
		r := start(t, &rig{auth: auth, settings: tc.settings})
		host := strings.Replace(tc.host, "PORT", strings.TrimPrefix(r.url, "http://127.0.0.1:"), 1)
		resource := decode[struct{ Resource string }](t, r.send(metadataRoute, "", "", "Host", host).body).Resource
		token := provider.Token(oidctest.Claims{"roles": "agent", "aud": resource})
		equal(t, "a token for "+resource, r.send("POST /mcp", token, listTools, "Host", host).status, tc.status)
	}
}

func TestThePageSignsInAsTheManifestsClient(t *testing.T) {
	t.Parallel()
	auth, _ := withProvider(t)
	auth.OIDC.SignIn = &manifest.SignIn{
		ClientID: "page", ClientSecret: "hidden", Scopes: []string{"openid"},
		Parameters: map[string]string{"audience": "tools"},
	}
	r := start(t, &rig{auth: auth, settings: serve.Settings{PublicURL: "https://tools.test/billing"}})
	reply := r.send("POST /approvals/api/sign-in/start", "", "").body
	address, err := url.Parse(decode[struct{ URL string }](t, reply).URL)
	equal(t, "the error", err, nil)
	for name, want := range map[string]string{
		"client_id": "page", "scope": "openid", "audience": "tools", "code_challenge_method": "S256",
		"redirect_uri": "https://tools.test/billing/approvals",
	} {
		equal(t, name, address.Query().Get(name), want)
	}
	equal(t, "the secret is given away", strings.Contains(reply, "hidden"), false)
}
