package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file has the log's head row, and reads the chain as it is stored.

func (db *database) Head(ctx context.Context) (head storage.Head, err error) {
	err = db.retryBusy(ctx, func() error {
		head, err = db.readHead(ctx, db.read)
		return err
	})
	return head, err
}

func (t *transaction) head() (storage.Head, error) { return t.db.readHead(t.ctx, t.tx) }

func (db *database) readHead(ctx context.Context, q querier) (storage.Head, error) {
	query := "SELECT cut_seq, cut_keep_until, cut_hash, last_seq, last_keep_until, last_hash, " +
		"(SELECT coalesce(max(seq), 0) FROM mcp_tools_log), " + db.now + " FROM mcp_tools_log_head WHERE id = 1"
	var highest int64
	heads, err := collect(ctx, q, query, nil, func(rows *sql.Rows) (h storage.Head, err error) {
		var now int64
		err = rows.Scan(&h.Cut.Seq, &h.Cut.KeepUntil, &h.Cut.Hash, &h.Last.Seq, &h.Last.KeepUntil, &h.Last.Hash,
			&highest, &now)
		h.ReadAt = time.UnixMicro(now)
		return h, err
	})
	switch {
	case err != nil:
		return storage.Head{}, err
	case len(heads) == 0:
		return storage.Head{}, storage.ErrNoHead
	}
	head := heads[0]
	if highest > head.Last.Seq {
		head.Taken, err = takenAfter(ctx, q, head.Last.Seq)
	}
	return head, err
}

// takenAfter returns the numbers of the rows above seq.
func takenAfter(ctx context.Context, q querier, seq int64) (map[int64]bool, error) {
	const above = "SELECT seq FROM mcp_tools_log WHERE seq > $1"
	taken := map[int64]bool{}
	return taken, stream(ctx, q, above, []any{seq}, func(rows *sql.Rows) error {
		var seq int64
		err := rows.Scan(&seq)
		taken[seq] = true
		return err
	})
}

func (t *transaction) putHead(h storage.Head) error {
	return t.exec(`UPDATE mcp_tools_log_head SET cut_seq = $1, cut_keep_until = $2, cut_hash = $3,
		last_seq = $4, last_keep_until = $5, last_hash = $6 WHERE id = 1`,
		h.Cut.Seq, h.Cut.KeepUntil, h.Cut.Hash, h.Last.Seq, h.Last.KeepUntil, h.Last.Hash)
}

func (db *database) Chain(ctx context.Context, begin func(storage.Head) error, visit func(storage.Entry) error) error {
	var snapshot *sql.Tx
	var head storage.Head
	if err := db.retryBusy(ctx, func() (err error) {
		if snapshot, err = db.read.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}); err != nil {
			return err
		}
		if head, err = db.readHead(ctx, snapshot); err != nil {
			_ = snapshot.Rollback() // It wrote nothing.
		}
		return err
	}); err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // It wrote nothing.
	if err := begin(head); err != nil {
		return err
	}
	return stream(ctx, snapshot, "SELECT "+chainColumns+" FROM mcp_tools_log ORDER BY seq", nil,
		func(rows *sql.Rows) error {
			e, err := scanChained(rows)
			if err != nil {
				return err
			}
			return visit(e)
		})
}

// scanChained converts nothing. SQLite lets any column hold any type, and a caller that was turned into a
// blob of the same bytes would be hidden from every search. Such an entry comes without its hash.
func scanChained(rows *sql.Rows) (storage.Entry, error) {
	var stored [11]any
	var into [len(stored)]any
	for i := range stored {
		into[i] = &stored[i]
	}
	if err := rows.Scan(into[:]...); err != nil {
		return storage.Entry{}, err
	}
	var e storage.Entry
	var loggedAt int64
	var body string
	typed := assign(stored[0], &e.Seq) && assign(stored[1], &loggedAt) && assign(stored[9], &e.KeepUntil)
	for i, column := range []*string{&e.Name, &e.CallID, &e.RunID, &e.Caller, &e.Tool, &e.Outcome, &body} {
		typed = typed && assign(stored[2+i], column)
	}
	if typed {
		assign(stored[10], &e.Hash)
	}
	e.Time, e.Body = time.UnixMicro(loggedAt), []byte(body)
	return e, nil
}

// assign reports whether value has the type of its column.
func assign[T any](value any, column *T) (ok bool) {
	*column, ok = value.(T)
	return ok
}
