package serve_test

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/internal/testkit/oidctest"
)

// withProvider returns the team, with an identity provider beside its tokens.
func withProvider(t *testing.T) (manifest.Auth, *oidctest.Provider) {
	web := httptest.NewUnstartedServer(nil)
	provider := oidctest.New(t, "http://"+web.Listener.Addr().String())
	web.Config.Handler = provider
	web.Start()
	t.Cleanup(web.Close)
	auth := team
	auth.OIDC = &manifest.OIDC{Issuer: provider.Issuer, Audience: oidctest.Audience, Tools: []string{"*"}}
	return auth, provider
}

func TestEveryRouteWithEveryToken(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	r := start(t, &rig{auth: auth, settings: serve.Settings{MetricsToken: "metrics-token"}})
	both := []string{"agent", "reviewer"}
	// role is "" for a token that names nobody.
	tokens := []struct{ name, token, role string }{
		{"no token", "", ""},
		{"a wrong token", "wrong-token", ""},
		{"an expired token", provider.Token(oidctest.Claims{"roles": both, "exp": time.Now().Unix() - 60}), ""},
		{"another audience", provider.Token(oidctest.Claims{"roles": both, "aud": "payroll"}), ""},
		{"another issuer", provider.Token(oidctest.Claims{"roles": both, "iss": "https://other.test"}), ""},
		{"the metrics token", "metrics-token", ""},
		{"a subject without a role", provider.Token(nil), "none"},
		{"a static agent", "bot-token", "agent"},
		{"an OIDC agent", provider.Token(oidctest.Claims{"roles": "agent"}), "agent"},
		{"a static reviewer", "finance-token", "reviewer"},
		{"an OIDC reviewer", provider.Token(oidctest.Claims{"roles": "reviewer"}), "reviewer"},
	}
	for _, route := range []struct {
		route, body, needs string
		admitted           int
	}{
		{"POST /mcp", listTools, "agent", 200},
		{"POST /mcp/", listTools, "agent", 200},
		{"GET /mcp", "", "agent", 405},
		{"DELETE /mcp", "", "agent", 405},
		{"GET /approvals/api/me", "", "reviewer", 200},
		{"GET /approvals/api/requests", "", "reviewer", 200},
		{"GET /approvals/api/requests/abc", "", "reviewer", 404},
		{"POST /approvals/api/requests/abc/approve", "{}", "reviewer", 404},
		{"POST /approvals/api/requests/abc/deny", "{}", "reviewer", 404},
		{"POST /approvals/api/requests/abc/revoke", "{}", "reviewer", 404},
		{"GET /approvals/api/log", "", "reviewer", 200},
		{"GET /metrics", "", "metrics-token", 200},
		{"GET /approvals", "", "", 200},
		{"GET /", "", "", 200},
		{"GET /healthz", "", "", 200},
		{"GET /readyz", "", "", 200},
		{"GET /.well-known/oauth-protected-resource", "", "", 200},
		{"GET /.well-known/oauth-protected-resource/mcp", "", "", 200},
		{"GET /sse", "", "", 404},
	} {
		for _, who := range tokens {
			want := 403
			switch {
			case route.needs == "" || route.needs == who.role || route.needs == who.token:
				want = route.admitted
			case who.role == "" || route.needs == "metrics-token":
				want = 401
			}
			what := route.route + " with " + who.name
			got := r.send(route.route, who.token, route.body)
			logged := r.log.take()
			equal(t, what, got.status, want)
			if want == 401 {
				contains(t, got.header.Get("WWW-Authenticate"), "Bearer")
			}
			if want >= 400 && want != 405 {
				contains(t, logged, fmt.Sprint("status=", want), "reason=")
			}
			if who.token != "" && strings.Contains(logged+got.body, who.token) {
				t.Errorf("%s: the token is repeated", what)
			}
		}
		probe := strings.HasSuffix(route.route, "z")
		rebound := r.send(route.route, "", route.body, "Host", "rebound.test")
		equal(t, route.route+" is refused under a strange name", rebound.status == 403, !probe)
	}
}

func TestRefusedClientFindsTheProvider(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	for _, public := range []string{"", "https://tools.test/billing"} {
		r := start(t, &rig{auth: auth, settings: serve.Settings{PublicURL: public}})
		base := public
		if base == "" {
			base = r.url
		}
		const path = "/.well-known/oauth-protected-resource/mcp"
		contains(t, r.send("POST /mcp", "", listTools).header.Get("WWW-Authenticate"),
			`resource_metadata="`+base+path+`"`)
		contains(t, r.send("GET "+path, "", "").body,
			`"resource":"`+base+`/mcp"`, `"authorization_servers":["`+provider.Issuer+`"]`)
	}
}

func TestProviderDownAtStart(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	provider.Down.Store(true)
	r := start(t, &rig{auth: auth})
	token := provider.Token(oidctest.Claims{"roles": "agent reviewer"})

	equal(t, "an agent", r.send("POST /mcp", token, listTools).status, 503)
	equal(t, "a reviewer", r.send("GET /approvals/api/me", token, "").status, 503)
	contains(t, r.log.take(), "the identity provider is unavailable")
	contains(t, r.call("bot-token", "look"), "seen")
	provider.Down.Store(false)
	contains(t, r.call(token, "look"), "seen")
}

func TestNobodyDecidesTheirOwnRequest(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	r := start(t, &rig{auth: auth})
	// The subject is also the name of a static reviewer, who is somebody else.
	both := provider.Token(oidctest.Claims{"sub": "finance", "roles": "agent reviewer"})
	answer := async(func() string { return r.call(both, "pay") })
	id := r.pending("oidc:finance")
	equal(t, "their own", r.approve(both, id).status, 403)
	equal(t, "payments", r.payments.Load(), 0)
	equal(t, "another's", r.approve("finance-token", id).status, 200)
	contains(t, answer(), "paid")
}

func TestAgentHasOnlyItsTools(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team})
	export := `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"mcp-tools://export/strict"}}`
	for _, request := range []string{listTools, export} {
		got := r.send("POST /mcp", "reader-token", request).body
		if !strings.Contains(got, "look") || strings.Contains(got, "pay") {
			t.Errorf("the reader is shown %s", got)
		}
	}
	missing := strings.ReplaceAll(r.call("reader-token", "missing"), "missing", "pay")
	equal(t, "a forbidden tool, against a missing one", r.call("reader-token", "pay"), missing)
	contains(t, r.log.take(), "not among the agent's tools")
}

func TestAgentCannotJoinAnothersCall(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	r := start(t, &rig{auth: auth, exec: executor.Options{AnswerWithin: 200 * time.Millisecond}})
	first := decode[struct {
		Result struct {
			Meta map[string]string `json:"_meta"`
		}
	}](t, r.call("bot-token", "pay"))
	id := first.Result.Meta["mcp-tools/call"]
	equal(t, "approval", r.approve("finance-token", id).status, 200)
	resume := fmt.Sprintf(`{"name":"pay","_meta":{"mcp-tools/call":%q}}`, id)

	for _, other := range []string{"twin-token", provider.Token(oidctest.Claims{"sub": "bot", "roles": "agent"})} {
		contains(t, r.call(other, "pay"), "approval-pending")
		contains(t, r.callWith(other, resume), "outcome-unknown")
	}
	equal(t, "payments", r.payments.Load(), 0)
	eventually(t, "the owner's result", func() bool {
		return strings.Contains(r.callWith("bot-token", resume), "paid")
	})
	contains(t, r.callWith("twin-token", resume), "outcome-unknown")
}

func TestPrintedLinkDecidesWithoutAuth(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{})
	announcement := regexp.MustCompile(`^MCP: http://127\.0\.0\.1:\d+/mcp\nReview: (\S+)/approvals#token=(\w+)\n$`)
	match := announcement.FindStringSubmatch(r.announced)
	if match == nil || match[1] != r.url {
		t.Fatalf("announced %q", r.announced)
	}
	answer := async(func() string { return r.call("", "pay") })
	id := r.pending("local")
	equal(t, "without the link", r.approve("", id).status, 401)
	equal(t, "with it", r.approve(match[2], id).status, 200)
	contains(t, answer(), "paid")
}

func TestBehindAProxyOnThisMachine(t *testing.T) {
	t.Parallel()
	settings := serve.Settings{PublicURL: "https://tools.test/", AllowedHosts: []string{"inner.test"}}
	r := start(t, &rig{auth: team, settings: settings})
	contains(t, r.announced, "Review: https://tools.test/approvals\n")
	for _, host := range []string{"tools.test", "inner.test:8080"} {
		contains(t, r.call("bot-token", "look", "Host", host), "seen")
		equal(t, "metrics as "+host, r.send("GET /metrics", "", "", "Host", host).status, 401)
	}
	equal(t, "metrics, forwarded", r.send("GET /metrics", "", "", "X-Forwarded-For", "192.0.2.1").status, 401)
	equal(t, "metrics, direct", r.send("GET /metrics", "", "").status, 200)
}
