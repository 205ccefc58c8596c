package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file adds to the log at one end, and cuts it at the other.

// chainColumns are all that an entry has.
const chainColumns = logColumns + ", body, keep_until, hash"

func chainValues(e storage.Entry) []any {
	return []any{
		e.Seq, e.Time.UnixMicro(), e.Name, e.CallID, e.RunID, e.Caller, e.Tool, e.Outcome, string(e.Body),
		e.KeepUntil, e.Hash,
	}
}

// appendEntries chains entries to the log.
func (t *transaction) appendEntries(entries []storage.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	head, err := t.head()
	if err != nil {
		return err
	}
	if err := t.insertEntries(&head, entries); err != nil {
		return err
	}
	return t.putHead(head)
}

// insertEntries writes entries after the head's last, and moves that on.
func (t *transaction) insertEntries(head *storage.Head, entries []storage.Entry) error {
	rows := make([][]any, len(entries))
	for i, e := range entries {
		head.Extend(&e)
		rows[i] = chainValues(e)
	}
	return t.insert("mcp_tools_log ("+chainColumns+")", rows, "")
}

// pruneLog deletes the oldest entries, up to the first that is not due.
func (db *database) pruneLog(ctx context.Context, keep time.Duration) error {
	// Looking first spares the writers a wait, and most rounds find nothing.
	head, err := db.Head(ctx)
	if err != nil {
		return err
	}
	var due []storage.Entry
	err = db.retryBusy(ctx, func() (err error) {
		due, err = dueEntries(ctx, db.read, head, keep, 1)
		return err
	})
	for more := len(due) > 0; more && err == nil; more = len(due) == pruneBatch {
		err = db.write(ctx, false, func(t *transaction) (err error) {
			due, err = t.cutLog(keep)
			return err
		})
	}
	return err
}

// cutLog deletes one batch, and returns it.
func (t *transaction) cutLog(keep time.Duration) ([]storage.Entry, error) {
	head, err := t.head()
	if err != nil {
		return nil, err
	}
	due, err := dueEntries(t.ctx, t.tx, head, keep, pruneBatch)
	if err != nil || len(due) == 0 {
		return nil, err
	}
	head.Cut = due[len(due)-1].Link
	err = t.exec("DELETE FROM mcp_tools_log WHERE seq >= $1 AND seq <= $2", due[0].Seq, head.Cut.Seq)
	if err != nil {
		return nil, err
	}
	return due, t.putHead(head)
}

// dueEntries returns the links and times of at most so many entries that retention may cut.
func dueEntries(
	ctx context.Context, q querier, head storage.Head, keep time.Duration, most int,
) ([]storage.Entry, error) {
	const oldest = "SELECT seq, keep_until, hash, logged_at FROM mcp_tools_log " +
		"WHERE seq > $1 AND seq <= $2 ORDER BY seq"
	bounds := []any{head.Cut.Seq, head.Last.Seq}
	entries, err := collect(ctx, q, oldest+limit(most), bounds, func(rows *sql.Rows) (e storage.Entry, err error) {
		var loggedAt int64
		err = rows.Scan(&e.Seq, &e.KeepUntil, &e.Hash, &loggedAt)
		e.Time = time.UnixMicro(loggedAt)
		return e, err
	})
	if kept := slices.IndexFunc(entries, func(e storage.Entry) bool { return !head.Due(e, keep) }); kept >= 0 {
		entries = entries[:kept]
	}
	return entries, err
}
