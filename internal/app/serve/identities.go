package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/server/oidc"
)

// linkHolder is the reviewer who has the printed link. It is not "local", since
// nobody may decide their own request.
const linkHolder = "link-holder"

// identities are everybody that the server knows under one version of the manifest. One
// authenticator serves both roles, so that the other role's token is told apart from a bad one.
type identities struct {
	authenticate server.Authenticator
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
	if len(auth.Reviewers) == 0 && auth.OIDC == nil {
		ids.linkToken = cmp.Or(previous.linkToken, web.NewToken())
		tokens[ids.linkToken] = server.Identity{
			Name: linkHolder, Roles: []server.Role{server.Reviewer}, Unverified: true,
		}
	}
	ids.authenticate = server.StaticTokens(tokens)
	if auth.OIDC != nil {
		ids.provider = s.newProvider(*auth.OIDC, previous.provider)
		ids.authenticate = server.FirstOf(ids.authenticate, apartFromStatic(auth, ids.provider.verify))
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

// apartFromStatic marks the people whom verify knows as the provider's, and keeps them from passing
// for anybody whom the manifest names. They do share its groups.
func apartFromStatic(auth manifest.Auth, verify server.Authenticator) server.Authenticator {
	var reviewers, taken []string
	for _, agent := range auth.Agents {
		taken = append(taken, agent.Name)
	}
	for _, reviewer := range auth.Reviewers {
		reviewers = append(reviewers, reviewer.Name)
		taken = append(taken, reviewer.Name)
		taken = append(taken, reviewer.Groups...)
	}
	return func(ctx context.Context, token string) (server.Identity, error) {
		id, err := verify(ctx, token)
		if err != nil {
			return id, err
		}
		id.Issuer = auth.OIDC.Issuer
		id.Groups = slices.DeleteFunc(id.Groups, func(group string) bool { return slices.Contains(reviewers, group) })
		if slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, id.ReviewerName) }) {
			id.ReviewerName, id.Nickname = "", false
		}
		return id, nil
	}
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
	if ids.provider != nil {
		opts.MetadataURL = func(r *http.Request) string { return s.urlFor(r) + metadataPath + "/mcp" }
		opts.Scopes = ids.provider.settings.Scopes
	}
	return opts
}
