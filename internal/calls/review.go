package calls

import (
	"context"
	"errors"
	"slices"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

var (
	// ErrAmbiguous means that a prefix fits more than one request.
	ErrAmbiguous = errors.New("more than one request starts like that; give more of the id")
	// ErrNotInbox means that a request is for another port to decide.
	ErrNotInbox = errors.New("this request is decided by its server's approval port, not by the inbox; it can only " +
		"be revoked")
)

// A Filter is a store.Filter.
type Filter struct {
	Name  string
	All   bool
	Limit int
	Brief bool
}

// List returns requests, newest first. It reads no more of the store than it returns.
func (s *Store) List(ctx context.Context, f Filter) ([]*Call, error) {
	q := storage.Query{Scope: f.Name, Reviewed: true, Limit: f.Limit}
	if !f.All {
		ids, err := s.needingAttention(ctx, f)
		if len(ids) == 0 {
			return nil, err
		}
		q = storage.Query{IDs: ids}
	}
	if !f.Brief {
		q.Detail = storage.WithPayload
	}
	calls, err := all(s.db.Calls(ctx, q))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(calls, func(c *Call) bool { return !f.All && !c.Live() }), nil
}

// needingAttention returns the ids of the open requests and unknown outcomes. It applies the limit
// itself, so that rows which have lapsed unnoticed do not use it up.
func (s *Store) needingAttention(ctx context.Context, f Filter) ([]string, error) {
	rows, err := s.db.Calls(ctx, storage.Query{
		Scope: f.Name, Reviewed: true, Live: true, Detail: storage.ColumnsOnly,
		States: []string{string(Pending), string(Approved), string(Running), string(Unknown)},
	})
	var ids []string
	for _, row := range rows {
		if statusOf(row).live && (f.Limit <= 0 || len(ids) < f.Limit) {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}

// Count returns the number of the named manifest's requests in each open state.
func (s *Store) Count(ctx context.Context, name string) (map[State]int, error) {
	rows, err := s.db.Calls(ctx, storage.Query{Scope: name, Reviewed: true, Live: true, Detail: storage.ColumnsOnly})
	return countOpen(rows), err
}

func countOpen(rows []storage.Call) map[State]int {
	counts := map[State]int{Pending: 0, Approved: 0, Running: 0}
	for _, row := range rows {
		if state := statusOf(row).state; state.Open() {
			counts[state]++
		}
	}
	return counts
}

// Get returns the one request whose id starts with prefix.
func (s *Store) Get(ctx context.Context, prefix string) (*Call, error) {
	if prefix == "" {
		return nil, ErrNotFound
	}
	// A whole id is found by its index.
	c, err := first(s.db.Calls(ctx, storage.Query{IDs: []string{prefix}, Reviewed: true, Detail: storage.WithPayload}))
	if !errors.Is(err, ErrNotFound) {
		return c, err
	}
	rows, err := s.db.Calls(ctx, storage.Query{IDPrefix: prefix, Reviewed: true, Limit: 2, Detail: storage.WithPayload})
	if len(rows) > 1 {
		return nil, ErrAmbiguous
	}
	return first(rows, err)
}

// Revoke withdraws a request that has not started, or clears an unknown outcome.
func (s *Store) Revoke(ctx context.Context, id, by string) (*Call, error) {
	return s.update(ctx, id, durable, func(c *Call, _ storage.Tx) error { return c.revoke(by) })
}
