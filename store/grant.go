package store

import (
	"context"

	"github.com/mcptools/mcp-tools/approval"
)

// A GrantFilter selects grants.
type GrantFilter struct {
	// Name, unless empty, selects the grants of one manifest.
	Name string
	// All includes those that have ended, which are kept for a week after they would have expired.
	All bool
}

// Grants returns grants, newest first. [approval.Decision.Allow] makes one.
func (s *Store) Grants(ctx context.Context, f GrantFilter) ([]approval.Grant, error) {
	stored, err := s.inner().Grants(ctx, f.Name, f.All)
	if err != nil {
		return nil, err
	}
	grants := make([]approval.Grant, len(stored))
	for i, g := range stored {
		grants[i] = g.Grant
	}
	return grants, nil
}

// GetGrant returns the one grant whose id starts with prefix. Such ids start with "g", and those
// of requests never do.
func (s *Store) GetGrant(ctx context.Context, prefix string) (approval.Grant, error) {
	g, err := s.inner().GetGrant(ctx, prefix)
	return g.Grant, err
}

// RevokeGrant ends a grant, durably, and returns it. One that has already ended is left as it is.
func (s *Store) RevokeGrant(ctx context.Context, id, by string) (approval.Grant, error) {
	g, err := s.inner().RevokeGrant(ctx, id, by, "")
	return g.Grant, err
}
