// Package access gives one reviewer the requests, the grants and the call log: straight from a store
// ([Direct]), or through a server's API ([Remote]). Both refuse a step with the errors of package store.
package access

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
)

// A Source is what one reviewer reads and decides through. Its methods mean what those of [store.Store] do.
type Source interface {
	// Requests yields them one at a time, since each may be large. An error is the last thing that it yields.
	Requests(ctx context.Context, f store.Filter) iter.Seq2[*Request, error]
	Get(ctx context.Context, prefix string) (*Request, error)
	// Review casts the vote as the source's own reviewer, whomever d names.
	Review(ctx context.Context, id string, d approval.Decision) (*Request, error)
	Revoke(ctx context.Context, id string) (*Request, error)

	Grants(ctx context.Context, f store.GrantFilter) ([]approval.Grant, error)
	GetGrant(ctx context.Context, prefix string) (approval.Grant, error)
	RevokeGrant(ctx context.Context, prefix string) (approval.Grant, error)

	Entries(ctx context.Context, f store.LogFilter) iter.Seq2[store.Entry, error]
	Checkpoint(ctx context.Context) (store.Checkpoint, error)
}

// A Request is a request as the API sends it: with what its reader can do about it now.
//
// One that came through the API has only the fields of its JSON, and ReadAt. So use these fields
// in place of Call's Live and HasVoted.
type Request struct {
	*store.Call
	// MayDecide says that they may deny or edit it, and also approve it as it is unless they have Voted.
	MayDecide bool `json:"may_decide"`
	Voted     bool `json:"voted"`
	MayGrant  bool `json:"may_grant"`
	MayRevoke bool `json:"may_revoke"`
}

// SeenBy returns a stored call as a reviewer sees it.
func SeenBy(you approval.Reviewer, c *store.Call) *Request {
	r := &Request{Call: c, Voted: c.HasVoted(you)}
	r.MayDecide = r.AwaitsPeople() && c.MayDecide(you)
	r.MayGrant = r.MayDecide && c.MayGrant(you)
	r.MayRevoke = c.State == store.Pending || c.State == store.Approved || c.State == store.Unknown && c.Live()
	return r
}

// AwaitsPeople reports whether some person can approve or deny the request.
func (r *Request) AwaitsPeople() bool { return r.Inbox && r.State == store.Pending && !r.Damaged }

// CurrentArguments are those that a vote is for: the latest edit, or else the agent's own.
func (r *Request) CurrentArguments() json.RawMessage {
	if r.EditedArguments != nil {
		return r.EditedArguments
	}
	return r.Arguments
}

// Collect reads a whole sequence. The slice is not nil, so that it is an array in JSON.
func Collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
