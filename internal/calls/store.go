// Package calls has the rules of the store, written once for every database: the
// state machine of an open call, quotas, and the log. Package store is its public face.
//
// A [Store]'s methods are the reviewer's side, and a [Worker] is the executor's. Both
// move a [Call] through the states that [State] describes, one atomic step at a time, by
// the database's clock.
package calls

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// How long finished records are kept.
const (
	// RequestRetention counts from the time a request expires or would have.
	RequestRetention = 7 * 24 * time.Hour
	// LogRetention is for an entry whose writer has chosen no other time.
	LogRetention = 30 * 24 * time.Hour
)

// ErrNotFound means that no call has the id.
var ErrNotFound = errors.New("no such request")

// A Store is safe for concurrent use.
type Store struct {
	db storage.DB
}

// New returns the store that db holds.
func New(db storage.DB) *Store { return &Store{db: db} }

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }

// Ping reports whether the database can be read and written.
func (s *Store) Ping(ctx context.Context) error { return s.db.Ping(ctx) }

// Prune records the expiries and lapsed leases that nobody has noticed, and
// deletes what is past its retention.
func (s *Store) Prune(ctx context.Context) error { return s.prune(ctx, 0) }

// prune also spares the entries that are younger than logKeep, whatever their writers asked for.
func (s *Store) prune(ctx context.Context, logKeep time.Duration) error {
	failed := s.RecordLapses(ctx) // One damaged record must not keep the rest for ever.
	return cmp.Or(s.db.Prune(ctx, logKeep), failed)
}

// RecordLapses records the expiries and lapsed leases that nobody has noticed.
func (s *Store) RecordLapses(ctx context.Context) error {
	rows, err := s.db.Calls(ctx, storage.Query{Live: true, Detail: storage.ColumnsOnly})
	if err != nil {
		return err
	}
	var failed error
	for _, row := range rows {
		now := statusOf(row)
		if now.state == State(row.State) && now.live {
			continue
		}
		_, err := s.update(ctx, row.ID, relaxed, func(*Call, storage.Tx) error { return nil })
		if err != nil && !errors.Is(err, ErrNotFound) {
			failed = err
		}
	}
	return failed
}

// A step is durable if losing it in a power cut could lose a decision or an
// outcome, or repeat an effect. The others are spared the wait for the disk.
const (
	durable = true
	relaxed = false
)

// A change is one step of a call, made within the transaction that has read it.
type change func(*Call, storage.Tx) error

// update changes one call atomically, together with the log entries that the
// change calls for. If change fails, nothing is written.
func (s *Store) update(ctx context.Context, id string, sync bool, change change) (*Call, error) {
	var call *Call
	byID := storage.Query{IDs: []string{id}}
	err := s.db.Write(ctx, sync, func(tx storage.Tx) (err error) {
		call, err = first(tx.Calls(byID))
		if err != nil {
			return err
		}
		if err := change(call, tx); err != nil {
			return err
		}
		return put(tx, call)
	}, byID)
	return call, err
}

func (s *Store) reader(ctx context.Context) reader {
	return func(q storage.Query) ([]storage.Call, error) { return s.db.Calls(ctx, q) }
}
