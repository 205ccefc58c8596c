// Package store keeps what must outlive one request: open calls, the counters
// behind limits, and the call log.
//
// [Memory] returns a store that ends with the process. Package sqlstore opens one
// on SQLite or PostgreSQL, which any number of processes can share. Give either to
// an executor, and use its methods to review that executor's requests.
package store

import (
	"context"
	"encoding/json"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

var (
	// ErrNotFound means that no request has the id.
	ErrNotFound = calls.ErrNotFound
	// ErrAmbiguous means that a prefix fits more than one request.
	ErrAmbiguous = calls.ErrAmbiguous
	// ErrNotInbox means that a request is for another port to decide.
	ErrNotInbox = calls.ErrNotInbox
	// ErrDamaged means that a request's stored record cannot be read, so that it can only be revoked.
	ErrDamaged = calls.ErrDamaged
	// ErrNotAllowed means that a reviewer meets none of a request's requirements.
	ErrNotAllowed = calls.ErrNotAllowed
	// ErrAlreadyVoted means that a reviewer has approved these very arguments before.
	ErrAlreadyVoted = calls.ErrAlreadyVoted
	// ErrEditedSince means that a decision is on arguments that somebody has since replaced.
	ErrEditedSince = calls.ErrEditedSince
	// ErrBadGrant means that the grant asked for cannot be made. The error that wraps it says why.
	ErrBadGrant = calls.ErrBadGrant
	// ErrNoSuchGrant means that no grant has the id.
	ErrNoSuchGrant = calls.ErrNoSuchGrant
)

// A Store is safe for concurrent use. Its methods are the reviewer's side: only an executor can
// open a request or start a call.
type Store calls.Store

// Memory returns a store that ends with the process. Its log keeps the newest
// 10,000 entries.
func Memory() *Store { return (*Store)(calls.New(storage.NewMemory())) }

func (s *Store) inner() *calls.Store { return (*calls.Store)(s) }

// Close releases the database. Close the executors that use it first.
func (s *Store) Close() error { return s.inner().Close() }

// Ping reports whether the store can be read and written. It writes at most
// once a second, however often it is called.
func (s *Store) Ping(ctx context.Context) error { return s.inner().Ping(ctx) }

// Prune records the expiries and lapsed leases that nobody has noticed, and
// deletes what is past its retention. A running executor does so every minute.
func (s *Store) Prune(ctx context.Context) error { return s.inner().Prune(ctx) }

// RecordLapses is the first half of [Store.Prune]: it deletes nothing. Call it before reading the log of a
// store that no executor is using, or a crash may be missing from it.
func (s *Store) RecordLapses(ctx context.Context) error { return s.inner().RecordLapses(ctx) }

// A Filter selects requests.
type Filter struct {
	// Name, unless empty, selects the requests of one manifest.
	Name string
	// All includes finished requests. Without it, the list has what a reviewer
	// can act on or is waiting for: open requests, and unknown outcomes that
	// have not been cleared.
	All bool
	// Limit, unless zero, keeps only that many of the newest.
	Limit int
	// Brief leaves out each request's arguments, schema, effect and preview, which may be large.
	Brief bool
}

// List returns requests, newest first. It reads no more of the store than it returns.
func (s *Store) List(ctx context.Context, f Filter) ([]*Call, error) {
	stored, err := s.inner().List(ctx, calls.Filter(f))
	if err != nil {
		return nil, err
	}
	listed := make([]*Call, len(stored))
	for i, c := range stored {
		listed[i] = publicCall(c)
	}
	return listed, nil
}

// Count returns the number of the named manifest's requests in each open state.
func (s *Store) Count(ctx context.Context, name string) (map[State]int, error) {
	stored, err := s.inner().Count(ctx, name)
	counts := map[State]int{}
	for state, count := range stored {
		counts[State(state)] = count
	}
	return counts, err
}

// Get returns the one request whose id starts with prefix.
func (s *Store) Get(ctx context.Context, prefix string) (*Call, error) {
	return publicResult(s.inner().Get(ctx, prefix))
}

// GetBrief is [Store.Get] without what [Filter.Brief] leaves out.
func (s *Store) GetBrief(ctx context.Context, prefix string) (*Call, error) {
	return publicResult(s.inner().GetBrief(ctx, prefix))
}

// Review casts a reviewer's vote on a request of the inbox, given its whole id. One denial ends the
// request. It stays pending until approvals meet all its requirements, and a vote after that gets a
// [*StateError]. An edit voids the votes before it. One that fails the tool's schema gets a
// [*schema.ArgumentsError].
//
// When Review returns nil, the vote and its log entry are durable. After an error nothing is decided,
// unless the error is the database's.
//
// The store knows no rules. An edit meets them when the call is about to start, and may then be blocked
// or need more approvals; the executor's Review says so at once.
func (s *Store) Review(ctx context.Context, id string, d approval.Decision) (*Call, error) {
	return s.ReviewWith(ctx, id, d, Checks{})
}

// Checks are what a decision must pass beyond what the store knows. Each may be nil.
type Checks struct {
	// Evaluate reads the condition of a grant. Without it, a grant that has one is refused.
	Evaluate approval.Evaluator
	// Edit returns what edited arguments would need from reviewers, or why they must not run.
	Edit func(ctx context.Context, request *Call, edit json.RawMessage) ([]approval.Requirement, error)
	// Redact masks what must not be logged in an edit, or in a grant's condition as a JSON string.
	// Without it, only the arguments in which the executor had masked something stay masked.
	Redact func(request *Call, value json.RawMessage) json.RawMessage
}

// ReviewWith is [Store.Review] with more checks.
func (s *Store) ReviewWith(ctx context.Context, id string, d approval.Decision, checks Checks) (*Call, error) {
	inner := calls.Checks{Evaluate: checks.Evaluate}
	if checks.Edit != nil {
		inner.Edit = func(ctx context.Context, c *calls.Call, edit json.RawMessage) ([]approval.Requirement, error) {
			return checks.Edit(ctx, publicCall(c), edit)
		}
	}
	if checks.Redact != nil {
		inner.Redact = func(c *calls.Call, value json.RawMessage) json.RawMessage {
			return checks.Redact(publicCall(c), value)
		}
	}
	return publicResult(s.inner().Review(ctx, id, d, inner))
}

// Revoke withdraws a request of any port that has not started, or clears an
// unknown outcome, so that the next identical call asks afresh.
func (s *Store) Revoke(ctx context.Context, id, by string) (*Call, error) {
	return publicResult(s.inner().Revoke(ctx, id, by))
}
