package approval

import (
	"context"
	"errors"
)

// ErrDeferred is the answer with which any port leaves a request to people: it stays pending in the
// executor's store, until one of them decides it there.
var ErrDeferred = errors.New("the decision is left to a reviewer")

// A Handoff is a port that ends in people. The executor takes its two steps apart, in place of
// Decide, so that nobody hears of a request before they can decide it.
type Handoff interface {
	Port
	// AskFirst returns the port whose deferred requests go to people, or nil if all requests do.
	AskFirst() Port
	// Announce tells people of a request that now waits for them.
	Announce(ctx context.Context, req Request)
}

// Inbox is the [Handoff] that leaves requests in the executor's store, where a
// person decides them: with `mcp-tools approvals`, on the review page, or through
// store.Store.Review.
type Inbox struct {
	// Notify, if set, is called once for each request that is left to people, off the call's
	// path. ctx ends when the server stops.
	Notify func(ctx context.Context, req Request)
	// First, if set, is asked first. Only the requests that it answers with [ErrDeferred] go on.
	First Port
}

// Decide returns the answer of First. If there is none, it announces the request and returns [ErrDeferred].
func (i *Inbox) Decide(ctx context.Context, req Request) (Decision, error) {
	if i.First != nil {
		decision, err := i.First.Decide(ctx, req)
		if !errors.Is(err, ErrDeferred) {
			return decision, err
		}
	}
	i.Announce(ctx, req)
	return Decision{}, ErrDeferred
}

// AskFirst returns First.
func (i *Inbox) AskFirst() Port { return i.First }

// Announce calls Notify, if that is set.
func (i *Inbox) Announce(ctx context.Context, req Request) {
	if i.Notify != nil {
		i.Notify(ctx, req)
	}
}
