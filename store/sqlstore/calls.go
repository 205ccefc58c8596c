package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const callColumns = "id, identity_key, scope, caller, state, reviewed, live, revision, expires_at, lease_until, " +
	"waiting_until, keep_until"

func (db *database) Calls(ctx context.Context, q storage.Query) (calls []storage.Call, err error) {
	query, args := db.selectCalls(q)
	err = db.retryBusy(ctx, func() error {
		calls, err = collect(ctx, db.read, query, args, scanCall)
		return err
	})
	return calls, err
}

func (t *transaction) Calls(q storage.Query) ([]storage.Call, error) {
	query, args := t.db.selectCalls(q)
	if q.Lock {
		query += t.db.forUpdate
	}
	return collect(t.ctx, t.tx, query, args, scanCall)
}

func (db *database) selectCalls(q storage.Query) (string, []any) {
	var where conditions
	where.equal("scope", q.Scope)
	where.equal("caller", q.Caller)
	db.oneOf(&where, "id", q.IDs)
	db.oneOf(&where, "identity_key", q.Keys)
	db.oneOf(&where, "state", q.States)
	where.startsWith("id", q.IDPrefix)
	if q.BeforeID != "" {
		where.add("seq < (SELECT seq FROM mcp_tools_calls WHERE id = %s)", text(q.BeforeID))
	}
	if q.Reviewed {
		where.terms = append(where.terms, "reviewed = 1")
	}
	if q.Live {
		where.terms = append(where.terms, "live = 1")
	}
	return "SELECT " + callColumns + ", " + detailColumns[q.Detail] + ", " + db.now + " FROM mcp_tools_calls" +
		where.String() + " ORDER BY seq DESC" + limit(q.Limit), where.args
}

// detailColumns select a call's body and its payload.
var detailColumns = map[storage.Detail]string{
	storage.ColumnsOnly: "'', NULL",
	storage.WithBody:    "body, NULL",
	storage.WithPayload: "body, " +
		"coalesce((SELECT p.body FROM mcp_tools_payloads p WHERE p.id = mcp_tools_calls.id), '{}')",
}

// oneOf selects the rows whose column has one of the values, unless those are nil.
func (db *database) oneOf(where *conditions, column string, values []string) {
	switch {
	case len(values) == 1:
		where.add(column+" = %s", text(values[0]))
	case values != nil:
		where.add(column+" IN ("+db.each+")", list(values))
	}
}

func scanCall(rows *sql.Rows) (c storage.Call, err error) {
	var expires, lease, waiting, keep, now int64
	err = rows.Scan(&c.ID, &c.Key, &c.Scope, &c.Caller, &c.State, &c.Reviewed, &c.Live, &c.Revision,
		&expires, &lease, &waiting, &keep, &c.Body, &c.Payload, &now)
	c.ExpiresAt, c.LeaseUntil, c.WaitingUntil = time.UnixMicro(expires), time.UnixMicro(lease), time.UnixMicro(waiting)
	c.KeepUntil, c.ReadAt = time.UnixMicro(keep), time.UnixMicro(now)
	return c, err
}

func (t *transaction) PutCall(c storage.Call) error {
	err := t.exec(`INSERT INTO mcp_tools_calls (`+callColumns+`, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET identity_key = $2, state = $5, live = $7, revision = $8, expires_at = $9,
			lease_until = $10, waiting_until = $11, keep_until = $12, body = excluded.body`,
		c.ID, c.Key, text(c.Scope), text(c.Caller), c.State, flag(c.Reviewed), flag(c.Live), c.Revision,
		micros(c.ExpiresAt), micros(c.LeaseUntil), micros(c.WaitingUntil), micros(c.KeepUntil), text(string(c.Body)))
	if err != nil || c.Payload == nil {
		return err
	}
	return t.exec("INSERT INTO mcp_tools_payloads (id, body) VALUES ($1, $2) "+
		"ON CONFLICT (id) DO UPDATE SET body = excluded.body", c.ID, text(string(c.Payload)))
}

func (db *database) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	return db.write(ctx, false, func(t *transaction) error {
		now, err := t.Lock("renewals")
		if err != nil {
			return err
		}
		if db.forUpdate != "" {
			// An UPDATE locks its rows in any order, and so could deadlock with another transaction.
			inOrder := storage.Query{IDs: slices.Concat(held, awaited), Detail: storage.ColumnsOnly, Lock: true}
			if len(inOrder.IDs) == 0 {
				return nil
			}
			if _, err := t.Calls(inOrder); err != nil {
				return err
			}
		}
		for column, ids := range map[string][]string{"lease_until": held, "waiting_until": awaited} {
			if len(ids) == 0 {
				continue
			}
			update := "UPDATE mcp_tools_calls SET " + column + " = $1 WHERE id IN (" + fmt.Sprintf(db.each, "$2") + ")"
			if err := t.exec(update, micros(now.Add(d)), list(ids)); err != nil {
				return err
			}
		}
		return nil
	})
}
