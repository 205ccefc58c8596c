package serve

import (
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/server/oidc"
)

// linkHolder is the reviewer who has the printed link. It is not "local", since
// nobody may decide their own request.
const linkHolder = "link-holder"

// identities are everybody that the server knows. One authenticator serves both
// roles, so that the other role's token is told apart from a bad one.
type identities struct {
	authenticate server.Authenticator
	// agents says that an agent can have a token, and therefore must.
	agents bool
	// linkToken is set where the manifest names no reviewer.
	linkToken string
	// issuer is set where there is an identity provider.
	issuer string
}

func newIdentities(auth manifest.Auth, resources func() []string) (identities, error) {
	ids := identities{agents: len(auth.Agents) > 0 || auth.OIDC != nil}
	tokens := map[string]server.Identity{}
	for _, agent := range auth.Agents {
		tokens[agent.Token] = server.Identity{Name: agent.Name, Roles: []server.Role{server.Agent}, Tools: agent.Tools}
	}
	for _, reviewer := range auth.Reviewers {
		tokens[reviewer.Token] = server.Identity{Name: reviewer.Name, Roles: []server.Role{server.Reviewer}}
	}
	for _, id := range tokens {
		if strings.HasPrefix(id.Name, oidc.NamePrefix) {
			return ids, fmt.Errorf("rename %q under `auth`: "+
				"names that start with %q are kept for an identity provider's subjects", id.Name, oidc.NamePrefix)
		}
	}
	if len(auth.Reviewers) == 0 && auth.OIDC == nil {
		ids.linkToken = web.NewToken()
		tokens[ids.linkToken] = server.Identity{Name: linkHolder, Roles: []server.Role{server.Reviewer}}
	}
	ids.authenticate = server.StaticTokens(tokens)
	if o := auth.OIDC; o != nil {
		ids.issuer = o.Issuer
		ids.authenticate = server.FirstOf(ids.authenticate, oidc.New(o.Issuer, o.Audience, oidc.Options{
			RolesClaim: o.RolesClaim, AgentRole: o.AgentRole, ReviewerRole: o.ReviewerRole, Tools: o.Tools,
			Resources: resources,
		}))
	}
	return ids, nil
}
