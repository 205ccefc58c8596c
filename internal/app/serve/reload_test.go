package serve_test

import (
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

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

func onlyBot(token string, tools ...string) manifest.Auth {
	bot := manifest.Agent{Name: "bot", Tokens: []string{token}, Tools: tools}
	return manifest.Auth{Agents: []manifest.Agent{bot}, Reviewers: team.Reviewers}
}

func TestAWaitingCallStartsOnlyIfItsAgentMayStillMakeIt(t *testing.T) {
	t.Parallel()
	withOIDC, provider := withProvider(t)
	jwt := provider.Token(oidctest.Claims{"roles": "agent"})
	changed := func(change func(*manifest.OIDC)) manifest.Auth {
		settings := *withOIDC.OIDC
		change(&settings)
		return manifest.Auth{OIDC: &settings, Reviewers: team.Reviewers}
	}
	withoutBot := manifest.Auth{Agents: team.Agents[1:], Reviewers: team.Reviewers}
	renamed := onlyBot("bot-token", "*")
	renamed.Agents[0].Name = "other"
	callers := map[string]string{"bot-token": "bot", jwt: "oidc:sam", "": "local"}
	for name, c := range map[string]struct {
		before, after manifest.Auth
		token         string
		runs          bool
	}{
		"it is removed":            {team, withoutBot, "bot-token", false},
		"it loses the tool":        {team, onlyBot("bot-token", "look"), "bot-token", false},
		"its token is replaced":    {team, onlyBot("new-token", "*"), "bot-token", false},
		"its token is another's":   {team, renamed, "bot-token", false},
		"only others are removed":  {team, onlyBot("bot-token", "pay"), "bot-token", true},
		"tokens become necessary":  {manifest.Auth{Reviewers: team.Reviewers}, team, "", false},
		"the provider is removed":  {withOIDC, team, jwt, false},
		"the provider loses it":    {withOIDC, changed(func(o *manifest.OIDC) { o.Tools = nil }), jwt, false},
		"another role is needed":   {withOIDC, changed(func(o *manifest.OIDC) { o.AgentRole = "payer" }), jwt, false},
		"the provider gains names": {withOIDC, changed(func(o *manifest.OIDC) { o.NameClaim = "email" }), jwt, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, &rig{auth: c.before})
			answer := async(func() string { return r.call(c.token, "pay") })
			id := r.pending(callers[c.token])
			r.reload(c.after)
			equal(t, "the approval", r.approve("finance-token", id).status, http.StatusOK)
			if c.runs {
				contains(t, answer(), "paid")
				return
			}
			contains(t, answer(), "approval-pending")
			r.terminate()
			must(t, r.served())
			equal(t, "payments", r.payments.Load(), 0)
		})
	}
}

func TestAnAgentThatIsRemovedDuringItsUploadIsRefused(t *testing.T) {
	t.Parallel()
	client := &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Minute}}
	r := start(t, &rig{auth: team, client: client})
	body, upload := io.Pipe()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url+"/mcp", body)
	must(t, err)
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Authorization": {"Bearer bot-token"}, "Expect": {"100-continue"},
	}
	answer := async(func() string {
		resp, err := client.Do(req)
		if err != nil {
			return err.Error()
		}
		defer resp.Body.Close()
		text, _ := io.ReadAll(resp.Body)
		return string(text)
	})
	// This returns only once the server has accepted the token, and asked for the body.
	_, err = io.WriteString(upload, `{"jsonrpc":"2.0","id":1,`)
	must(t, err)
	r.reload(onlyBot("new-token", "*"))
	_, err = io.WriteString(upload, `"method":"tools/call","params":{"name":"look"}}`)
	must(t, errors.Join(err, upload.Close()))
	contains(t, answer(), "unknown tool")
}
