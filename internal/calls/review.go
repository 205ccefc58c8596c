package calls

import (
	"cmp"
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
		rows, err := s.needingAttention(ctx, f.Name)
		if len(rows) == 0 {
			return nil, err
		}
		var ids []string
		for _, row := range rows[:min(len(rows), cmp.Or(max(f.Limit, 0), len(rows)))] {
			ids = append(ids, row.ID)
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

// needingAttention returns the bare rows of the open requests and unknown outcomes, newest first. It
// takes no limit, which rows that have lapsed unnoticed would use up.
func (s *Store) needingAttention(ctx context.Context, name string) ([]storage.Call, error) {
	rows, err := s.db.Calls(ctx, storage.Query{
		Scope: name, Reviewed: true, Live: true, Detail: storage.ColumnsOnly,
		States: []string{string(Pending), string(Approved), string(Running), string(Unknown)},
	})
	return slices.DeleteFunc(rows, func(row storage.Call) bool { return !statusOf(row).live }), err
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
	return s.get(ctx, prefix, storage.WithPayload)
}

// GetBrief is [Store.Get] without the payload.
func (s *Store) GetBrief(ctx context.Context, prefix string) (*Call, error) {
	return s.get(ctx, prefix, storage.WithBody)
}

func (s *Store) get(ctx context.Context, prefix string, detail storage.Detail) (*Call, error) {
	if prefix == "" {
		return nil, ErrNotFound
	}
	// A whole id is found by its index.
	c, err := first(s.db.Calls(ctx, storage.Query{IDs: []string{prefix}, Reviewed: true, Detail: detail}))
	if !errors.Is(err, ErrNotFound) {
		return c, err
	}
	rows, err := s.db.Calls(ctx, storage.Query{IDPrefix: prefix, Reviewed: true, Limit: 2, Detail: detail})
	if len(rows) > 1 {
		return nil, ErrAmbiguous
	}
	return first(rows, err)
}

// Revoke withdraws a request that has not started, or clears an unknown outcome.
func (s *Store) Revoke(ctx context.Context, id, by string) (*Call, error) {
	return s.update(ctx, id, durable, func(c *Call, _ storage.Tx) error { return c.revoke(by) })
}
