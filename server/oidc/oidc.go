// Package oidc authenticates by the JWTs of an OpenID Connect provider. It is
// apart from package server so that only its users link a JOSE library.
package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/mcptools/mcp-tools/server"
)

// NamePrefix and a token's subject make an identity's name, so that a subject
// cannot pass for a name given in some other way.
const NamePrefix = "oidc:"

// algorithms are those with a public key. A shared secret, or none, is never accepted.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Options say what a token's claims allow.
type Options struct {
	// RolesClaim holds a list of roles, or a string of them with spaces between.
	// Dots reach into objects, as in "realm_access.roles". The default is "roles".
	RolesClaim string
	// AgentRole and ReviewerRole are the provider's names for the roles. The
	// defaults are "agent" and "reviewer".
	AgentRole, ReviewerRole string
	// GroupsClaim holds a list of a reviewer's groups, or a string that is one group. The default is "groups".
	GroupsClaim string
	// NameClaim, if set, holds a reviewer's [server.Identity.ReviewerName]. That is a nickname, unless the
	// claim is "email". An address that the provider calls unverified is ignored.
	NameClaim string
	// Tools become each agent's [server.Identity.Tools].
	Tools []string
	// Resources, if set, returns the server's own addresses, each of which is accepted as an
	// audience too: an MCP client asks for a token for the address that it connects to.
	Resources func() []string
	// Client reaches the provider. The default is [http.DefaultClient].
	Client *http.Client
}

// New returns an authenticator for the unexpired tokens that issuer has signed for
// audience. The provider is first contacted when a token arrives; while its keys
// cannot be had, the error is [server.ErrAuthUnavailable]. Whatever is not a JWT
// is [server.ErrUnknownToken].
func New(issuer, audience string, opts Options) server.Authenticator {
	opts.RolesClaim = cmp.Or(opts.RolesClaim, "roles")
	opts.GroupsClaim = cmp.Or(opts.GroupsClaim, "groups")
	opts.AgentRole = cmp.Or(opts.AgentRole, string(server.Agent))
	opts.ReviewerRole = cmp.Or(opts.ReviewerRole, string(server.Reviewer))
	keys := &keyring{issuer: issuer, client: cmp.Or(opts.Client, http.DefaultClient)}
	config := &oidc.Config{SkipClientIDCheck: true} // It could check for only one audience.
	for _, algorithm := range algorithms {
		config.SupportedSigningAlgs = append(config.SupportedSigningAlgs, string(algorithm))
	}

	return func(ctx context.Context, token string) (server.Identity, error) {
		if strings.Count(token, ".") != 2 {
			return server.Identity{}, server.ErrUnknownToken
		}
		signed, err := jose.ParseSignedCompact(token, algorithms)
		if err != nil {
			return server.Identity{}, fmt.Errorf("the token is no JWT signed with a public key: %w", err)
		}
		// The verifier would flatten an outage into a bad signature, so that is checked first.
		payload, err := keys.verify(ctx, signed)
		if err != nil {
			return server.Identity{}, err
		}
		verified, err := oidc.NewVerifier(issuer, verifiedPayload(payload), config).Verify(ctx, token)
		if err != nil {
			return server.Identity{}, err
		}
		if err := opts.checkAudience(verified, audience); err != nil {
			return server.Identity{}, err
		}
		return opts.identity(verified)
	}
}

func (o Options) checkAudience(token *oidc.IDToken, audience string) error {
	accepted := []string{audience}
	if o.Resources != nil {
		accepted = append(accepted, o.Resources()...)
	}
	for _, name := range token.Audience {
		if name != "" && slices.Contains(accepted, name) {
			return nil
		}
	}
	return fmt.Errorf("the token's audience is %q, and must be one of %q", token.Audience, accepted)
}

// A verifiedPayload is the key set for the one token whose signature was found good.
type verifiedPayload []byte

func (p verifiedPayload) VerifySignature(context.Context, string) ([]byte, error) { return p, nil }

func (o Options) identity(token *oidc.IDToken) (server.Identity, error) {
	if token.Subject == "" {
		return server.Identity{}, errors.New("the token has no subject")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return server.Identity{}, err
	}
	id, roles := server.Identity{Name: NamePrefix + token.Subject}, claim(claims, o.RolesClaim)
	if holds(roles, o.AgentRole) {
		id.Roles, id.Tools = append(id.Roles, server.Agent), o.Tools
	}
	if holds(roles, o.ReviewerRole) {
		id.Roles = append(id.Roles, server.Reviewer)
		id.Groups = groups(claim(claims, o.GroupsClaim))
		id.ReviewerName, id.Nickname = o.reviewerName(claims)
	}
	return id, nil
}

// claim prefers the whole name, since some providers name claims by URL.
func claim(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	first, rest, _ := strings.Cut(name, ".")
	if inner, ok := claims[first].(map[string]any); ok {
		return claim(inner, rest)
	}
	return nil
}

func holds(roles any, role string) bool {
	switch roles := roles.(type) {
	case string:
		return roles == role || slices.Contains(strings.Fields(roles), role)
	case []any:
		return slices.Contains(roles, any(role))
	}
	return false
}
