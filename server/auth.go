package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
)

// A Role is what a token is good for. The roles are separate, so that an agent
// cannot approve its own calls.
type Role string

// The roles.
const (
	Agent    Role = "agent"
	Reviewer Role = "reviewer"
)

// An Identity is whom a token stands for.
type Identity struct {
	// Name is the caller in requests and the log. It also tells one reviewer from another.
	Name  string
	Roles []Role
	// Tools are the names of the tools that an agent may list and call, as
	// [path.Match] patterns. "*" is all of them, and none is none.
	Tools []string

	// The rest is for reviewers alone.

	// ReviewerName, if set, takes the place of Name as who decided.
	ReviewerName string
	// These four are as in [approval.Reviewer].
	Groups     []string
	Issuer     string
	Nickname   bool
	Unverified bool
}

// AsReviewer returns the person who decides with this identity.
func (id Identity) AsReviewer() approval.Reviewer {
	return approval.Reviewer{
		Name: cmp.Or(id.ReviewerName, id.Name), Subject: id.Name, Groups: id.Groups,
		Issuer: id.Issuer, Nickname: id.Nickname, Unverified: id.Unverified,
	}
}

// Has reports whether the identity has the role.
func (id Identity) Has(role Role) bool { return slices.Contains(id.Roles, role) }

// An Authenticator says whom a bearer token stands for. The text of its error
// goes to the log, so it must not hold the token.
type Authenticator func(ctx context.Context, token string) (Identity, error)

var (
	// ErrUnknownToken means that a token is none of an authenticator's, so that
	// another may be asked.
	ErrUnknownToken = errors.New("the token is not one of those configured")
	// ErrAuthUnavailable means that a token could not be checked, and may well be good.
	ErrAuthUnavailable = errors.New("the identity provider is unavailable")
)

// FirstOf asks each authenticator in turn, until one knows the token.
func FirstOf(authenticators ...Authenticator) Authenticator {
	return func(ctx context.Context, token string) (Identity, error) {
		for _, authenticate := range authenticators {
			if id, err := authenticate(ctx, token); !errors.Is(err, ErrUnknownToken) {
				return id, err
			}
		}
		return Identity{}, ErrUnknownToken
	}
}

// BearerToken returns the token in r's Authorization header, or "".
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// StaticTokens authenticates by a fixed table of tokens.
func StaticTokens(tokens map[string]Identity) Authenticator {
	// The time taken to look up a hash tells nothing of the token.
	hashed := make(map[[sha256.Size]byte]Identity, len(tokens))
	for token, id := range tokens {
		hashed[sha256.Sum256([]byte(token))] = id
	}
	return func(_ context.Context, token string) (Identity, error) {
		if id, ok := hashed[sha256.Sum256([]byte(token))]; ok && token != "" {
			return id, nil
		}
		return Identity{}, ErrUnknownToken
	}
}
