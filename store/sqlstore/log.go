package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// rowsPerInsert weighs round trips against the cost of binding many parameters.
const rowsPerInsert = 16

const logColumns = "logged_at, scope, call_id, run_id, caller, tool, outcome"

// logValues are those of logColumns, and then the body.
func logValues(e storage.Entry) []any {
	return []any{
		micros(e.Time), text(e.Name), e.CallID, text(e.RunID), text(e.Caller), e.Tool, e.Outcome, text(string(e.Body)),
	}
}

func (t *transaction) Append(entries []storage.Entry) error {
	// Held to the commit, the lock makes seq follow the order of commits.
	if _, err := t.Lock("log"); err != nil {
		return err
	}
	for chunk := range slices.Chunk(entries, rowsPerInsert) {
		var tuples []string
		var args []any
		for _, e := range chunk {
			var parameters []string
			for _, value := range logValues(e) {
				args = append(args, value)
				parameters = append(parameters, "$"+strconv.Itoa(len(args)))
			}
			tuples = append(tuples, "("+strings.Join(parameters, ", ")+")")
		}
		insert := "INSERT INTO mcp_tools_log (" + logColumns + ", body) VALUES " + strings.Join(tuples, ", ")
		if err := t.exec(insert, args...); err != nil {
			return err
		}
	}
	return nil
}

func (db *database) Log(ctx context.Context, q storage.LogQuery) (entries []storage.Entry, err error) {
	var where conditions
	where.equal("scope", q.Name)
	where.equal("call_id", q.CallID)
	where.equal("run_id", q.RunID)
	where.equal("caller", q.Caller)
	where.equal("tool", q.Tool)
	where.equal("outcome", q.Outcome)
	if !q.Since.IsZero() {
		where.add("logged_at >= %s", micros(q.Since))
	}
	if q.After > 0 {
		where.add("seq > %s", q.After)
	}
	if q.Before > 0 {
		where.add("seq < %s", q.Before)
	}
	order := " ORDER BY seq DESC"
	if q.Oldest {
		order = " ORDER BY seq"
	}
	body := "body"
	if q.Brief {
		body = "''"
	}
	query := "SELECT seq, " + logColumns + ", octet_length(body), " + body +
		" FROM mcp_tools_log" + where.String() + order + limit(q.Limit)
	err = db.retryBusy(ctx, func() error {
		entries, err = collect(ctx, db.read, query, where.args, scanEntry)
		return err
	})
	if !q.Oldest {
		slices.Reverse(entries)
	}
	return entries, err
}

func scanEntry(rows *sql.Rows) (storage.Entry, error) {
	var e storage.Entry
	var loggedAt int64
	err := rows.Scan(&e.Seq, &loggedAt, &e.Name, &e.CallID, &e.RunID, &e.Caller, &e.Tool, &e.Outcome, &e.Size, &e.Body)
	e.Time = time.UnixMicro(loggedAt)
	return e, err
}
