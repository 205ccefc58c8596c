package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/server/oidc"
)

// identities are everybody that the server knows under one version of the manifest. One
// authenticator serves both roles, so that the other role's token is told apart from a bad one.
type identities struct {
	authenticate server.Authenticator
	// static is the part of authenticate that needs no provider.
	static server.Authenticator
	// agents says that an agent can have a token, and therefore must.
	agents bool
	// linkToken is set where the manifest names no reviewer.
	linkToken string
	// provider is set where there is an identity provider.
	provider *provider
}

// A provider is an identity provider, with the keys that were fetched from it.
type provider struct {
	settings manifest.OIDC
	verify   server.Authenticator
}

// newIdentities keeps the link and the provider's keys of previous, where they still apply.
func (s *Service) newIdentities(auth manifest.Auth, previous identities) (identities, error) {
	ids := identities{agents: len(auth.Agents) > 0 || auth.OIDC != nil}
	tokens, err := staticTokens(auth)
	if err != nil {
		return ids, err
	}
	if auth.PrintsLink() {
		ids.linkToken = cmp.Or(previous.linkToken, web.NewToken())
		tokens[ids.linkToken] = server.Identity{
			Name: manifest.LinkHolder, Roles: []server.Role{server.Reviewer}, Unverified: true,
		}
	}
	ids.static = server.StaticTokens(tokens)
	ids.authenticate = ids.static
	if auth.OIDC != nil {
		ids.provider = s.newProvider(*auth.OIDC, previous.provider)
		ids.authenticate = server.FirstOf(ids.static, fromProvider(auth, ids.provider.verify))
	}
	return ids, nil
}

func staticTokens(auth manifest.Auth) (map[string]server.Identity, error) {
	tokens := map[string]server.Identity{}
	for _, agent := range auth.Agents {
		for _, token := range agent.Tokens {
			tokens[token] = server.Identity{Name: agent.Name, Roles: []server.Role{server.Agent}, Tools: agent.Tools}
		}
	}
	for _, reviewer := range auth.Reviewers {
		for _, token := range reviewer.Tokens {
			tokens[token] = server.Identity{
				Name: reviewer.Name, Roles: []server.Role{server.Reviewer}, Groups: reviewer.Groups,
			}
		}
	}
	for _, id := range tokens {
		if strings.HasPrefix(id.Name, oidc.NamePrefix) {
			return nil, fmt.Errorf("rename %q under `auth`: "+
				"names that start with %q are kept for an identity provider's subjects", id.Name, oidc.NamePrefix)
		}
	}
	return tokens, nil
}

// fromProvider marks those whom verify knows as the provider's, and names them as the manifest allows.
func fromProvider(auth manifest.Auth, verify server.Authenticator) server.Authenticator {
	return func(ctx context.Context, token string) (server.Identity, error) {
		id, err := verify(ctx, token)
		if err != nil {
			return id, err
		}
		id.Issuer = auth.OIDC.Issuer
		if id.Has(server.Reviewer) {
			person, _ := auth.FindReviewer(id.AsReviewer())
			id.ReviewerName, id.Nickname, id.Groups = person.Name, person.Nickname, person.Groups
		}
		return id, nil
	}
}

// recheck returns an agent that admitted let in as ids know it, or false if they do not. It verifies no JWT
// again, so that one which expires while its call waits is no reason to stop.
func (ids identities) recheck(admitted identities, token string, agent server.Identity) (server.Identity, bool) {
	if !ids.agents {
		return agent, true
	}
	if agent.Issuer == "" {
		now, err := ids.static(context.Background(), token)
		return now, err == nil
	}
	if ids.provider == nil {
		return agent, false
	}
	was, now := admitted.provider.settings, ids.provider.settings
	agent.Tools = now.Tools
	sameTokens := now.Issuer == was.Issuer && now.Audience == was.Audience
	return agent, sameTokens && now.RolesClaim == was.RolesClaim && now.AgentRole == was.AgentRole
}

// newProvider returns previous if its settings are the same, so that a reload while
// the provider is down locks nobody out.
func (s *Service) newProvider(o manifest.OIDC, previous *provider) *provider {
	o.Node = nil // Its place in the file is no setting.
	if previous != nil && reflect.DeepEqual(previous.settings, o) {
		return previous
	}
	return &provider{settings: o, verify: oidc.New(o.Issuer, o.Audience, oidc.Options{
		RolesClaim: o.RolesClaim, AgentRole: o.AgentRole, ReviewerRole: o.ReviewerRole, Tools: o.Tools,
		GroupsClaim: o.GroupsClaim, NameClaim: o.NameClaim, Resources: s.resources,
	})}
}

// httpOptions say who may use /mcp.
func (s *Service) httpOptions(ids identities) server.HTTPOptions {
	opts := server.HTTPOptions{AllowedHosts: s.hosts}
	if ids.agents {
		opts.Authenticate = ids.authenticate
	}
	opts.Recheck = func(token string, agent server.Identity) (server.Identity, bool) {
		return s.currentIdentities().recheck(ids, token, agent)
	}
	if ids.provider != nil {
		opts.MetadataURL = func(r *http.Request) string { return s.urlFor(r) + metadataPath + "/mcp" }
		opts.Scopes = ids.provider.settings.Scopes
	}
	return opts
}
