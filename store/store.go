// Package store keeps what must outlive one request: open calls, the counters
// behind limits, and the call log.
//
// [Memory] returns a store that ends with the process. Package sqlstore opens one
// on SQLite or PostgreSQL, which any number of processes can share. Give either to
// an executor, and use its methods to review that executor's requests.
package store

import (
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A Store is safe for concurrent use. A reviewer's program needs these of its methods:
//
//	List(ctx, Filter) ([]*Call, error)                 requests, newest first
//	Get(ctx, prefix) (*Call, error)                    the one request whose id starts so
//	Review(ctx, id, approval.Decision) (*Call, error)  decides a request of the inbox, durably
//	Revoke(ctx, id, by) (*Call, error)                 withdraws a request, or clears an unknown outcome
//	Log(ctx, LogFilter) ([]Entry, error)               the call log, oldest first
//	Close() error                                      after the executors that use it
//
// The first decision wins, and a later one gets a [*StateError]. An edit that fails
// the tool's schema gets a *schema.ArgumentsError, and leaves the request pending.
type Store = calls.Store

// Memory returns a store that ends with the process. Its log keeps the newest
// 10,000 entries.
func Memory() *Store { return calls.New(storage.NewMemory()) }

// A Call is a snapshot of a request: its approval.Request, its State, whether an
// agent is Waiting, when it ExpiresAt and, once it has them, its Decision and Outcome.
type Call = calls.Call

// A State is where a call stands. Nothing leads back to [Approved], so an approval
// is spent at most once.
type State = calls.State

// The states. The first three are open.
const (
	Pending  = calls.Pending
	Approved = calls.Approved
	Running  = calls.Running
	Done     = calls.Done
	Denied   = calls.Denied
	Revoked  = calls.Revoked
	Expired  = calls.Expired
	Unknown  = calls.Unknown
)

// An Outcome is how a call ended: a Kind, with a Result or a Message.
type Outcome = calls.Outcome

// OK is the kind of an outcome that is no error.
const OK = calls.OK

// A Filter selects requests: those of one manifest's Name, All and not only the
// open ones, and up to a Limit.
type Filter = calls.Filter

// An Entry is a line of the call log: the end of a call, or a decision on it.
type Entry = calls.Entry

// A LogFilter selects entries by Name, CallID, RunID, Caller, Tool, Outcome and
// Since, and pages by After, Before and Limit. A zero field selects all.
type LogFilter = calls.LogFilter

// A StateError means that a step came too late. Its Call is the call as it stands.
type StateError = calls.StateError

var (
	// ErrNotFound means that no request has the id.
	ErrNotFound = calls.ErrNotFound
	// ErrAmbiguous means that a prefix fits more than one request.
	ErrAmbiguous = calls.ErrAmbiguous
	// ErrNotInbox means that a request is for another port to decide.
	ErrNotInbox = calls.ErrNotInbox
	// ErrDamaged means that a request's stored record cannot be read, so that it can only be revoked.
	ErrDamaged = calls.ErrDamaged
)
