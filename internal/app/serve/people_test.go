package serve_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/testkit/oidctest"
	"github.com/mcptools/mcp-tools/registry"
)

// needing has every call approved by quorum of the reviewers.
func needing(quorum int, reviewers ...string) executor.Options {
	approvers := executor.Approvers{Reviewers: reviewers, Quorum: quorum}
	return executor.Options{Confirms: []executor.Confirm{{Name: "always", Approvers: approvers}}}
}

// withPeople has the static reviewer cfo in the group finance, and a provider whose names are in nameClaim.
func withPeople(t *testing.T, nameClaim string) (auth manifest.Auth, tokenFor func(oidctest.Claims) string) {
	auth, provider := withProvider(t)
	auth.OIDC.NameClaim = nameClaim
	auth.Reviewers = []manifest.Reviewer{{Name: "cfo", Tokens: []string{"cfo-token"}, Groups: []string{"finance"}}}
	return auth, func(claims oidctest.Claims) string {
		claims["roles"] = "reviewer"
		return provider.Token(claims)
	}
}

func TestWhomAProvidersPersonCountsAs(t *testing.T) {
	t.Parallel()
	const ana = "ana@example.com"
	type claims = oidctest.Claims
	for name, c := range map[string]struct {
		nameClaim string
		claims    claims
		shownAs   string
		mayDecide bool
	}{
		"a member of the group":   {"", claims{"groups": []string{"finance"}}, "oidc:sam", true},
		"a named subject":         {"name", claims{"sub": "7", "name": "Ana"}, "Ana", true},
		"a verified address":      {"email", claims{"email": ana, "email_verified": true}, ana, true},
		"an unverified address":   {"email", claims{"email": ana, "email_verified": false}, "oidc:sam", false},
		"an address as a name":    {"name", claims{"name": ana}, ana, false},
		"a reviewer's name":       {"name", claims{"name": "CFO"}, "oidc:sam", false},
		"a group's name":          {"email", claims{"email": "finance"}, "oidc:sam", false},
		"the provider's group's":  {"email", claims{"email": "legal"}, "legal", false},
		"an agent's name":         {"name", claims{"name": "bot"}, "oidc:sam", false},
		"a subject as a name":     {"name", claims{"name": "oidc:7"}, "oidc:sam", false},
		"a reviewer as a group":   {"", claims{"groups": []string{"cfo"}}, "oidc:sam", false},
		"a subject as a group":    {"", claims{"groups": []string{"oidc:7"}}, "oidc:sam", false},
		"a reviewer as a subject": {"", claims{"sub": "cfo"}, "oidc:cfo", false},
	} {
		t.Run(name, func(t *testing.T) {
			auth, tokenFor := withPeople(t, c.nameClaim)
			r := start(t, &rig{auth: auth, exec: needing(1, "cfo", "finance", "legal", "oidc:7", ana)})
			go r.send("POST /mcp", "bot-token", callPay)
			token := tokenFor(c.claims)
			contains(t, r.send("GET /approvals/api/me", token, "").body, `"reviewer":"`+c.shownAs+`"`)
			want := `"kind":"not-allowed"`
			if c.mayDecide {
				want = `"decided_by":"` + c.shownAs + `"`
			}
			contains(t, r.approve(token, r.pending("bot")).body, want)
		})
	}
}

const callPay = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay"}}`

func TestPeopleAreToldApartBySubject(t *testing.T) {
	t.Parallel()
	auth, tokenFor := withPeople(t, "name")
	r := start(t, &rig{auth: auth, exec: needing(3, "finance")})
	answer := async(func() string { return r.call("bot-token", "pay") })
	id := r.pending("bot")
	approveAs := func(subject, name string) string {
		return r.approve(tokenFor(oidctest.Claims{"sub": subject, "name": name, "groups": "finance"}), id).body
	}
	contains(t, approveAs("1", "Ana"), `"state":"pending"`)
	contains(t, approveAs("1", "Anna"), "already-voted")
	contains(t, approveAs("2", "Ana"), `"state":"pending"`, `"approved_by":["Ana","Ana"]`)
	contains(t, r.approve("cfo-token", id).body, `"state":"approved"`)
	contains(t, answer(), "paid")
}

func TestANameChangesNoAgentAndLetsNobodyDecideTheirOwnRequest(t *testing.T) {
	t.Parallel()
	auth, provider := withProvider(t)
	auth.OIDC.NameClaim = "email"
	token := provider.Token(oidctest.Claims{"roles": "agent reviewer", "email": "ana@example.com"})
	r := start(t, &rig{auth: auth})
	go r.send("POST /mcp", token, callPay)
	contains(t, r.approve(token, r.pending("oidc:sam")).body, "own-request")
}

func TestTheHolderOfTheLinkIsNobodyInParticular(t *testing.T) {
	t.Parallel()
	for _, rules := range []executor.Options{needing(1, manifest.LinkHolder), needing(2)} {
		r := start(t, &rig{exec: rules})
		_, token, _ := strings.Cut(strings.TrimSpace(r.announced), "#token=")
		go r.send("POST /mcp", "", callPay)
		contains(t, r.send("GET /approvals/api/me", token, "").body, `"verified":false`)
		contains(t, r.approve(token, r.pending("local")).body, "not-allowed")
	}
}

func TestTheServiceRefusesABlockedEditAtOnce(t *testing.T) {
	t.Parallel()
	ceiling := executor.Guard{Arguments: func(_ context.Context, call registry.Call) error {
		if strings.Contains(string(call.Arguments.JSON), "4000") {
			return executor.Block("That is too much.")
		}
		return nil
	}}
	r := start(t, &rig{auth: team, exec: executor.Options{Guards: []executor.Guard{ceiling}}})
	answer := async(func() string { return r.call("bot-token", "pay") })
	id := r.pending("bot")
	refused := r.send("POST /approvals/api/requests/"+id+"/approve", "finance-token",
		`{"edited_arguments":{"amount":4000}}`)
	equal(t, "the status", refused.status, http.StatusUnprocessableEntity)
	contains(t, refused.body, `"kind":"blocked"`, "That is too much.")
	contains(t, r.approve("finance-token", id).body, `"edits":0`)
	contains(t, answer(), "paid")
}
