package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"path"
	"slices"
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
	// Name is the caller in requests and the log, or who decided.
	Name  string
	Roles []Role
	// Tools are the names of the tools that an agent may list and call, as
	// [path.Match] patterns. "*" is all of them, and none is none.
	Tools []string
}

// Has reports whether the identity has the role.
func (id Identity) Has(role Role) bool { return slices.Contains(id.Roles, role) }

func (id Identity) mayUse(tool string) bool {
	return slices.ContainsFunc(id.Tools, func(pattern string) bool {
		ok, _ := path.Match(pattern, tool) // A malformed pattern allows nothing.
		return ok
	})
}

// An Authenticator says whom a bearer token stands for. The text of its error
// goes to the log, so it must not hold the token.
type Authenticator func(ctx context.Context, token string) (Identity, error)

// ErrUnknownToken is the error of [StaticTokens].
var ErrUnknownToken = errors.New("the token is not one of those configured")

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
