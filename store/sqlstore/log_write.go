package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file adds to the log at one end, and cuts it at the other.

// rowsPerInsert weighs round trips against the cost of binding many parameters.
const rowsPerInsert = 16

// chainColumns are all that an entry has.
const chainColumns = logColumns + ", body, keep_until, hash"

func chainValues(e storage.Entry) []any {
	return []any{
		e.Seq, e.Time.UnixMicro(), e.Name, e.CallID, e.RunID, e.Caller, e.Tool, e.Outcome, string(e.Body),
		e.KeepUntil, e.Hash,
	}
}

// Append leaves the writing to [transaction.writeLog], so that the head is the last lock that a
// transaction takes, whatever it does after Append.
func (t *transaction) Append(entries []storage.Entry) error {
	t.appended = append(t.appended, entries...)
	return nil
}

// writeLog chains the appended entries. It holds the head until the commit, so the chain cannot fork.
func (t *transaction) writeLog() error {
	if len(t.appended) == 0 {
		return nil
	}
	head, err := t.lockHead()
	if err != nil {
		return err
	}
	if err := t.insertEntries(&head, t.appended); err != nil {
		return err
	}
	return t.putHead(head)
}

// insertEntries writes entries after the head's last, and moves that on.
func (t *transaction) insertEntries(head *storage.Head, entries []storage.Entry) error {
	for chunk := range slices.Chunk(entries, rowsPerInsert) {
		var args []any
		for _, e := range chunk {
			head.Extend(&e)
			args = append(args, chainValues(e)...)
		}
		if err := t.exec(inserts()[len(chunk)], args...); err != nil {
			return err
		}
	}
	return nil
}

// inserts has the statement for each number of rows.
var inserts = sync.OnceValue(func() map[int]string {
	statements := map[int]string{}
	parameters := make([]string, len(chainValues(storage.Entry{})))
	var tuples []string
	for row := range rowsPerInsert {
		for i := range parameters {
			parameters[i] = "$" + strconv.Itoa(row*len(parameters)+i+1)
		}
		tuples = append(tuples, "("+strings.Join(parameters, ", ")+")")
		statements[row+1] = "INSERT INTO mcp_tools_log (" + chainColumns + ") VALUES " + strings.Join(tuples, ", ")
	}
	return statements
})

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
	head, err := t.lockHead()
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
