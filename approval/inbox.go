package approval

import (
	"context"
	"errors"
)

// ErrDeferred is the [Inbox]'s answer to every request: the decision will be
// written to the store.
var ErrDeferred = errors.New("the decision is left to a reviewer")

// Inbox is the port that leaves each request in the executor's store, where a
// person decides it: with `mcp-tools approvals`, on the review page, or through
// store.Store.Review.
type Inbox struct {
	// Notify, if set, is called once for each new request, off the call's
	// path. ctx ends when the server stops.
	Notify func(ctx context.Context, req Request)
}

// Decide announces the request and returns [ErrDeferred].
func (i *Inbox) Decide(ctx context.Context, req Request) (Decision, error) {
	if i.Notify != nil {
		i.Notify(ctx, req)
	}
	return Decision{}, ErrDeferred
}
