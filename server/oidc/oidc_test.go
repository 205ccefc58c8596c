package oidc_test

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/oidctest"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/server/oidc"
)

const issuer = "https://issuer.test"

// inMemory reaches a handler without a network, so that a test can own the clock.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	return w.Result(), nil
}

func setup(t *testing.T, opts oidc.Options) (*oidctest.Provider, server.Authenticator) {
	provider := oidctest.New(t, issuer)
	opts.Client = &http.Client{Transport: inMemory{provider}}
	return provider, oidc.New(issuer, oidctest.Audience, opts)
}

func expect(t *testing.T, authenticate server.Authenticator, token, want string) {
	t.Helper()
	got := "bad"
	switch _, err := authenticate(t.Context(), token); {
	case err == nil:
		got = "good"
	case errors.Is(err, server.ErrAuthUnavailable):
		got = "unchecked"
	}
	if got != want {
		t.Errorf("the token is %s, want %s", got, want)
	}
}

func TestBadTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, authenticate := setup(t, oidc.Options{})
		good := strings.Split(provider.Token(nil), ".")
		other := strings.Split(provider.Token(oidctest.Claims{"sub": "root"}), ".")
		header := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
		for _, tc := range []struct{ name, token, reason string }{
			{"expired", provider.Token(oidctest.Claims{"exp": time.Now().Unix() - 1}), "expired"},
			{"no expiry", provider.Token(oidctest.Claims{"exp": nil}), "expired"},
			{"not yet valid", provider.Token(oidctest.Claims{"nbf": time.Now().Add(time.Hour).Unix()}), "nbf"},
			{"another audience", provider.Token(oidctest.Claims{"aud": "payroll"}), "audience"},
			{"no audience", provider.Token(oidctest.Claims{"aud": nil}), "audience"},
			{"another issuer", provider.Token(oidctest.Claims{"iss": "https://other.test"}), "different provider"},
			{"no subject", provider.Token(oidctest.Claims{"sub": nil}), "no subject"},
			{"a stranger's key", oidctest.New(t, issuer).Token(nil), "none of the provider's keys"},
			{"changed claims", good[0] + "." + other[1] + "." + good[2], "none of the provider's keys"},
			{"unsigned", header(`{"alg":"none"}`) + "." + good[1] + ".", "public key"},
			{"a shared secret", header(`{"alg":"HS256"}`) + "." + good[1] + "." + good[2], "public key"},
			{"no JWT", "opaque", server.ErrUnknownToken.Error()},
		} {
			_, err := authenticate(t.Context(), tc.token)
			if err == nil || errors.Is(err, server.ErrAuthUnavailable) || !strings.Contains(err.Error(), tc.reason) ||
				strings.Contains(err.Error(), tc.token) {
				t.Errorf("%s: got %v, want a refusal that says %q and not the token", tc.name, err, tc.reason)
			}
		}
	})
}

func TestRoles(t *testing.T) {
	agent := server.Identity{Name: "oidc:sam", Roles: []server.Role{server.Agent}, Tools: []string{"get_*"}}
	reviewer := server.Identity{Name: "oidc:sam", Roles: []server.Role{server.Reviewer}}
	for name, tc := range map[string]struct {
		opts   oidc.Options
		claims oidctest.Claims
		want   server.Identity
	}{
		"list": {oidc.Options{}, oidctest.Claims{"roles": []any{map[string]int{}, "agent"}}, agent},
		"reviewer": {
			oidc.Options{}, oidctest.Claims{"roles": "reviewer", "aud": []string{"x", oidctest.Audience}}, reviewer,
		},
		"scopes": {
			oidc.Options{RolesClaim: "scope", AgentRole: "tools:call"}, oidctest.Claims{"scope": "openid tools:call"},
			agent,
		},
		"nested": {
			oidc.Options{RolesClaim: "realm.roles"},
			oidctest.Claims{"realm": map[string]any{"roles": []string{"agent"}}}, agent,
		},
		"named by a URL": {
			oidc.Options{RolesClaim: "https://a.test/roles"}, oidctest.Claims{"https://a.test/roles": "reviewer"},
			reviewer,
		},
		"near miss": {
			oidc.Options{}, oidctest.Claims{"roles": "agents ex-reviewer"}, server.Identity{Name: "oidc:sam"},
		},
		"none": {oidc.Options{}, nil, server.Identity{Name: "oidc:sam"}},
	} {
		tc.opts.Tools = agent.Tools
		provider, authenticate := setup(t, tc.opts)
		got, err := authenticate(t.Context(), provider.Token(tc.claims))
		if err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, tc.want)
		}
	}
}

func TestAReviewersNameAndGroups(t *testing.T) {
	const ana = "ana@example.com"
	type claims = oidctest.Claims
	byEmail, byName := oidc.Options{NameClaim: "email"}, oidc.Options{NameClaim: "name"}
	type person = server.Identity
	for name, tc := range map[string]struct {
		opts   oidc.Options
		claims claims
		want   person
	}{
		"a list":    {byName, claims{"groups": []any{"a", 1, "", "oidc:7", "b"}}, person{Groups: []string{"a", "b"}}},
		"one group": {byName, claims{"groups": "not finance"}, person{Groups: []string{"not finance"}}},
		"nested": {
			oidc.Options{GroupsClaim: "org.teams"}, claims{"org": claims{"teams": "a"}, "groups": "b"},
			person{Groups: []string{"a"}},
		},
		"no name asked for":   {oidc.Options{}, claims{"email": ana}, person{}},
		"an address":          {byEmail, claims{"email": ana}, person{ReviewerName: ana}},
		"verified, as text":   {byEmail, claims{"email": ana, "email_verified": "true"}, person{ReviewerName: ana}},
		"unverified":          {byEmail, claims{"email": ana, "email_verified": false}, person{}},
		"unverified, as text": {byEmail, claims{"email": ana, "email_verified": "false"}, person{}},
		"no address":          {byEmail, claims{"email": "cfo"}, person{ReviewerName: "cfo", Nickname: true}},
		"a chosen name":       {byName, claims{"name": " Ana "}, person{ReviewerName: "Ana", Nickname: true}},
		"two lines":           {byName, claims{"name": "Ana\ncfo"}, person{}},
		"hidden characters":   {byName, claims{"name": "cfo\u200b"}, person{}},
		"too long":            {byName, claims{"name": strings.Repeat("a", 257)}, person{}},
		"no text":             {byName, claims{"name": 7}, person{}},
	} {
		provider, authenticate := setup(t, tc.opts)
		tc.claims["roles"] = "reviewer"
		tc.want.Name, tc.want.Roles = "oidc:sam", []server.Role{server.Reviewer}
		got, err := authenticate(t.Context(), provider.Token(tc.claims))
		if err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, tc.want)
		}
	}
}

func TestNewKeyIsAcceptedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, authenticate := setup(t, oidc.Options{})
		expect(t, authenticate, provider.Token(nil), "good")
		provider.Rotate()
		expect(t, authenticate, provider.Token(nil), "good")
	})
}

func TestWithdrawnKeyLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, authenticate := setup(t, oidc.Options{})
		old := provider.Token(nil)
		expect(t, authenticate, old, "good")
		provider.Rotate()
		time.Sleep(5*time.Minute + time.Second)
		expect(t, authenticate, old, "bad")
	})
}

func TestOutageIsNoBadToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, authenticate := setup(t, oidc.Options{})
		known := provider.Token(nil)
		provider.Down.Store(true)
		expect(t, authenticate, known, "unchecked")
		expect(t, authenticate, "opaque", "bad")
		provider.Down.Store(false)
		expect(t, authenticate, known, "good")

		provider.Down.Store(true)
		provider.Rotate()
		time.Sleep(10 * time.Minute)
		expect(t, authenticate, known, "good")
		began := time.Now()
		if expect(t, authenticate, known, "good"); time.Since(began) > 0 {
			t.Error("a known key waited for a provider that was known to be down")
		}
		expect(t, authenticate, provider.Token(nil), "unchecked")
		provider.Down.Store(false)
		expect(t, authenticate, provider.Token(nil), "good")
		expect(t, authenticate, known, "bad")
	})
}

func TestUnknownKeysDoNotFloodTheProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, authenticate := setup(t, oidc.Options{})
		stranger, began := oidctest.New(t, issuer).Token(nil), time.Now()
		var clients sync.WaitGroup
		for range 20 {
			clients.Go(func() {
				for range 5 {
					expect(t, authenticate, stranger, "bad")
				}
			})
		}
		clients.Wait()
		if fetches, took := provider.Fetches.Load(), time.Since(began); float64(fetches) > took.Seconds()+1 {
			t.Errorf("%d fetches in %s", fetches, took)
		}
	})
}

func TestHangingProviderBarelyDelaysAKnownKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, client := oidctest.New(t, issuer), &http.Client{}
		authenticate, token := oidc.New(issuer, oidctest.Audience, oidc.Options{Client: client}), provider.Token(nil)
		client.Transport = inMemory{provider}
		expect(t, authenticate, token, "good")
		client.Transport = inMemory{http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
		})}
		time.Sleep(10 * time.Minute)
		began := time.Now()
		if expect(t, authenticate, token, "good"); time.Since(began) > time.Second {
			t.Errorf("waited %s", time.Since(began))
		}
		expect(t, authenticate, oidctest.New(t, issuer).Token(nil), "unchecked")
	})
}
