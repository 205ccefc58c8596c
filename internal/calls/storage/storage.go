// Package storage is what package calls asks of a database: rows, transactions and a
// clock. It knows no rules; those are written once, in package calls.
package storage

import (
	"context"
	"errors"
	"time"
)

// ErrCommitUnknown means that a commit was sent and not confirmed. It may have
// taken effect, or may yet. Any later write sees which.
var ErrCommitUnknown = errors.New("the store did not confirm the change, which may or may not be saved")

// ErrFilesChanged means that a SQLite store's files are not the ones that were opened.
var ErrFilesChanged = errors.New("the store's files were deleted, replaced, renamed or linked while in use")

// ErrNoHead means that the row which says where the log begins and ends is gone.
var ErrNoHead = errors.New("the log's head row was removed, so the log can be neither verified nor added to; " +
	"restore the table mcp_tools_log_head from a backup, or use another store")

// A DB holds calls, grants, meters, spends, results and the log.
type DB interface {
	// Write runs fn atomically. Writes take turns, among all processes. A durable one survives a power
	// cut once Write returns. fn must decide before it writes, since [Memory] undoes nothing. It may be
	// run again after a rollback.
	//
	// expected are queries that fn is likely to make. A database may then make those of many writes at once.
	//
	// Write returns about when ctx ends, except that cancelling ctx does not interrupt a commit.
	// After an error nothing is written, unless it wraps [ErrCommitUnknown].
	Write(ctx context.Context, durable bool, fn func(Tx) error, expected ...Query) error
	// Calls returns the matching calls, newest first.
	Calls(ctx context.Context, q Query) ([]Call, error)
	// Grants returns the matching grants, newest first.
	Grants(ctx context.Context, q GrantQuery) ([]Grant, error)
	// Result returns the owner's result with the id, or a zero one if there is none or it is past its KeepUntil.
	Result(ctx context.Context, owner, id string) (Result, error)
	// Renew moves LeaseUntil of the held calls, and WaitingUntil of the awaited
	// ones, to d from now.
	Renew(ctx context.Context, held, awaited []string, d time.Duration) error
	// Log returns the matching entries, oldest first.
	Log(ctx context.Context, q LogQuery) ([]Entry, error)
	// Head returns the log's head.
	Head(ctx context.Context) (Head, error)
	// Chain gives begin the head, and then visit each row of the log by Seq, all as they stood at one
	// moment. It stops at the first error, and returns it.
	Chain(ctx context.Context, begin func(Head) error, visit func(Entry) error) error
	// Prune deletes the rows that are past their KeepUntil. Of the log it deletes only the oldest entries,
	// for as long as [Head.Due] says so.
	Prune(ctx context.Context, logKeep time.Duration) error
	// Ping reports whether the database can be read and written.
	Ping(ctx context.Context) error
	Close() error
}

// A Tx is a transaction. No other writes while it lasts.
type Tx interface {
	// Now returns the database's time.
	Now() (time.Time, error)
	Calls(q Query) ([]Call, error)
	// PutCall writes a call's row, and its Payload if that is set.
	PutCall(c Call) error
	// Meter returns the named meter, or a zero one.
	Meter(name string) (Meter, error)
	PutMeter(name string, m Meter) error
	Grants(q GrantQuery) ([]Grant, error)
	PutGrant(g Grant) error
	// FirstSpend returns the budget's oldest spend after a time, and LastSpend its newest. Each
	// returns a zero one if there is none.
	FirstSpend(budget string, after time.Time) (Spend, error)
	LastSpend(budget string) (Spend, error)
	// AddSpend writes a spend that is later than the budget's last.
	AddSpend(budget string, s Spend) error
	// PutResult writes a result as the newest, in place of any with its ID.
	PutResult(r Result) error
	// TrimResults deletes the oldest results of an owner, or of all for "", until their sizes add up to at most most.
	TrimResults(owner string, most int) error
	// Append adds entries to the log's chain, by the end of the transaction. Their Seq follows the order of commits.
	Append(entries []Entry) error
}

// A Call is a call's row: the fields that are searched or renewed, and a body.
type Call struct {
	ID, Key, Scope, Caller, State string
	Reviewed, Live                bool
	Revision                      int64

	ExpiresAt, LeaseUntil, WaitingUntil, KeepUntil time.Time

	Body []byte
	// Payload is kept apart from the row, since it may be large and never changes. A query for it
	// never leaves it nil.
	Payload []byte
	// ReadAt is the database's time when the row was read.
	ReadAt time.Time
}

// A Query selects calls. A zero field selects all.
type Query struct {
	IDs, Keys, States       []string
	IDPrefix, Scope, Caller string
	// BeforeID selects the calls that were stored before that one.
	BeforeID       string
	Reviewed, Live bool
	Limit          int
	Detail         Detail
}

// Detail is how much of each call a query reads.
type Detail int

// The details. Only the payload can be large.
const (
	WithBody Detail = iota
	ColumnsOnly
	WithPayload
)

// A Grant is a grant's row.
type Grant struct {
	ID, Key, Scope string
	// LiveUntil is zero once the grant is revoked or used up.
	LiveUntil, KeepUntil time.Time
	Body                 []byte
	// ReadAt is the database's time when the row was read.
	ReadAt time.Time
}

// A GrantQuery selects grants. A zero field selects all.
type GrantQuery struct {
	Keys            []string
	IDPrefix, Scope string
	Live            bool
}

// A Spend is one call's part of a budget, as the budget's running total before and after it. So the
// sum of any window is a subtraction, however many calls are in it.
type Spend struct {
	// Time has a precision of one microsecond.
	Time, KeepUntil time.Time
	// Before and After are decimals.
	Before, After string
}

// A Result is the row of a result that is kept whole.
type Result struct {
	ID, Owner string
	// Size is what the row counts as in [Tx.TrimResults].
	Size      int
	KeepUntil time.Time
	// Header is JSON, and Body any bytes.
	Header, Body []byte
}

// A Meter counts uses, by the name of a limit.
type Meter struct {
	Uses      map[string][]Use
	KeepUntil time.Time
}

// A Use is some calls made close together.
type Use struct {
	// Last is the time of the latest, in Unix microseconds.
	Last  int64 `json:"last"`
	Count int   `json:"count"`
}
