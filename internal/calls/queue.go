package calls

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/registry"
)

// This file lists many requests for a reviewer, in outline.

const (
	// outlineBatch is how many records are held at once. One with an edit may be large.
	outlineBatch = 50
	gistBytes    = 160
)

// Gist returns the beginning of the arguments that would run, for a list.
func (c *Call) Gist() string { return c.record.Gist }

func (c *Call) noteGist() {
	arguments := c.CurrentArguments()
	c.record.Gist = jsoncut.Prefix(string(arguments[:min(len(arguments), 2*gistBytes)]), gistBytes)
	if len(c.record.Gist) < len(arguments) {
		c.record.Gist += "…"
	}
}

// outline drops what may be large.
func (c *Call) outline() *Call {
	c.EditedArguments, c.record.Edit, c.record.RedactedEdit, c.pendingEntries = nil, nil, nil, nil
	if c.Decision != nil {
		c.Decision.EditedArguments = nil
	}
	if c.Outcome != nil {
		c.Outcome.Result = registry.Result{}
	}
	return c
}

// A Queue follows the open requests and unknown outcomes of a store. It is safe for concurrent use.
type Queue struct {
	store *Store
	name  string
	known atomic.Pointer[map[string]queued]
}

type queued struct {
	status status
	call   *Call
}

// Queue returns that of the named manifest or, with no name, of all.
func (s *Store) Queue(name string) *Queue {
	q := &Queue{store: s, name: name}
	q.known.Store(&map[string]queued{})
	return q
}

// Read returns outlines, oldest first, which must not be changed. It reads only the records that have changed.
func (q *Queue) Read(ctx context.Context) ([]*Call, error) {
	rows, err := q.store.needingAttention(ctx, q.name)
	if err != nil {
		return nil, err
	}
	before, now := *q.known.Load(), make(map[string]queued, len(rows))
	var changed []string
	for _, row := range rows {
		if known := before[row.ID]; known.call != nil && known.status == statusOf(row) {
			now[row.ID] = known
		} else {
			changed = append(changed, row.ID)
		}
	}
	for ids := range slices.Chunk(changed, outlineBatch) {
		records, err := q.store.db.Calls(ctx, storage.Query{IDs: ids})
		if err != nil {
			return nil, err
		}
		for _, row := range records {
			now[row.ID] = queued{statusOf(row), decode(row).outline()}
		}
	}
	q.known.Store(&now)
	var outlines []*Call
	for _, row := range slices.Backward(rows) {
		if c := now[row.ID].call; c != nil && c.Live() && (c.State.Open() || c.State == Unknown) {
			outlines = append(outlines, c)
		}
	}
	return outlines, nil
}

// Past yields outlines of the requests that are no longer open, newest first. With beforeID, it begins
// after that one. An error is the last thing that it yields.
func (s *Store) Past(ctx context.Context, name, beforeID string) iter.Seq2[*Call, error] {
	return func(yield func(*Call, error) bool) {
		for more := true; more; {
			batch, err := all(s.db.Calls(ctx, storage.Query{
				Scope: name, Reviewed: true, BeforeID: beforeID, Limit: outlineBatch,
			}))
			if err != nil {
				yield(nil, err)
				return
			}
			for _, c := range batch {
				if !c.State.Open() && !yield(c.outline(), nil) {
					return
				}
				beforeID = c.ID
			}
			more = len(batch) == outlineBatch
		}
	}
}
