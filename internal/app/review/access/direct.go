package access

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os/user"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/store"
)

// SignInAdvice is for somebody who uses the store directly, and meets a rule that names or counts people.
const SignInAdvice = "nothing proves who you are on the store itself, so add --server URL, " +
	"with your token in " + TokenVariable

// Direct is a [Source] on the store itself. Nothing there proves who the reviewer is, so they meet no
// requirement that names or counts people.
type Direct struct {
	*store.Store
	// Reviewer is recorded with each decision.
	Reviewer string
}

// UserName returns the name of the system's user, or "unknown".
func UserName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "unknown"
}

func (s Direct) you() approval.Reviewer { return approval.Reviewer{Name: s.Reviewer, Unverified: true} }

func (s Direct) seen(c *store.Call, err error) (*Request, error) {
	if err != nil {
		return nil, err
	}
	return SeenBy(s.you(), c), nil
}

// Requests implements [Source].
func (s Direct) Requests(ctx context.Context, f store.Filter) iter.Seq2[*Request, error] {
	return func(yield func(*Request, error) bool) {
		outline := f
		outline.Brief = true
		listed, err := s.List(ctx, outline)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, c := range listed {
			if !f.Brief {
				c, err = s.Store.Get(ctx, c.ID)
			}
			if errors.Is(err, store.ErrNotFound) {
				continue // It has just passed its retention.
			}
			if !yield(s.seen(c, err)) || err != nil {
				return
			}
		}
	}
}

// Get implements [Source].
func (s Direct) Get(ctx context.Context, prefix string) (*Request, error) {
	return s.seen(s.Store.Get(ctx, prefix))
}

// Review implements [Source].
func (s Direct) Review(ctx context.Context, id string, d approval.Decision) (*Request, error) {
	c, err := s.ReviewWith(ctx, id, d.By(s.you()), store.Checks{Evaluate: policy.Evaluate})
	if errors.Is(err, store.ErrNotAllowed) {
		return nil, fmt.Errorf("%w; %s", err, SignInAdvice)
	}
	return s.seen(c, err)
}

// Revoke implements [Source].
func (s Direct) Revoke(ctx context.Context, id string) (*Request, error) {
	return s.seen(s.Store.Revoke(ctx, id, s.Reviewer))
}

// RevokeGrant implements [Source].
func (s Direct) RevokeGrant(ctx context.Context, prefix string) (approval.Grant, error) {
	return s.Store.RevokeGrant(ctx, prefix, s.Reviewer)
}

// Entries implements [Source]. It first enters the crashes and expiries that no server was there to notice.
func (s Direct) Entries(ctx context.Context, f store.LogFilter) iter.Seq2[store.Entry, error] {
	_ = s.RecordLapses(ctx) // An auditor may have no right to write.
	return s.Store.Entries(ctx, f)
}
