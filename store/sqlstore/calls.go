package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/storage"
)

const callColumns = "id, call_key, scope, caller, state, reviewed, live, revision, expires_at, lease_until, waiting_until, keep_until"

func (db *database) Calls(ctx context.Context, q storage.Query) (calls []storage.Call, err error) {
	query, args := db.selectCalls(q)
	err = db.patiently(ctx, func() error {
		calls, err = collect(ctx, db.read, query, args, scanCall)
		return err
	})
	return calls, err
}

func (t *transaction) Calls(q storage.Query) ([]storage.Call, error) {
	query, args := t.db.selectCalls(q)
	if !q.Bare {
		query += t.db.forUpdate
	}
	return collect(t.ctx, t.tx, query, args, scanCall)
}

func (db *database) selectCalls(q storage.Query) (string, []any) {
	var where conditions
	where.equal("call_key", q.Key)
	where.equal("scope", q.Scope)
	where.equal("caller", q.Caller)
	if len(q.IDs) == 1 {
		where.add("id = %s", text(q.IDs[0]))
	} else if q.IDs != nil {
		where.add("id IN ("+db.each+")", list(q.IDs))
	}
	if q.States != nil {
		where.add("state IN ("+db.each+")", list(q.States))
	}
	if q.IDPrefix != "" {
		where.add("substr(id, 1, length(CAST(%[1]s AS TEXT))) = %[1]s", text(q.IDPrefix))
	}
	if q.Reviewed {
		where.terms = append(where.terms, "reviewed = 1")
	}
	if q.Live {
		where.terms = append(where.terms, "live = 1")
	}
	body := "body"
	if q.Bare {
		body = "''"
	}
	return "SELECT " + callColumns + ", " + body + ", " + db.now + " FROM mcp_tools_calls" +
		where.String() + " ORDER BY seq DESC" + limit(q.Limit), where.args
}

func scanCall(rows *sql.Rows) (c storage.Call, err error) {
	var expires, lease, waiting, keep, now int64
	err = rows.Scan(&c.ID, &c.Key, &c.Scope, &c.Caller, &c.State, &c.Reviewed, &c.Live, &c.Revision,
		&expires, &lease, &waiting, &keep, &c.Body, &now)
	c.ExpiresAt, c.LeaseUntil, c.WaitingUntil = time.UnixMicro(expires), time.UnixMicro(lease), time.UnixMicro(waiting)
	c.KeepUntil, c.ReadAt = time.UnixMicro(keep), time.UnixMicro(now)
	return c, err
}

func (t *transaction) PutCall(c storage.Call) error {
	return t.exec(`INSERT INTO mcp_tools_calls (`+callColumns+`, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET state = $5, live = $7, revision = $8, expires_at = $9,
			lease_until = $10, waiting_until = $11, keep_until = $12, body = excluded.body`,
		c.ID, c.Key, text(c.Scope), text(c.Caller), c.State, flag(c.Reviewed), flag(c.Live), c.Revision,
		micros(c.ExpiresAt), micros(c.LeaseUntil), micros(c.WaitingUntil), micros(c.KeepUntil), text(string(c.Body)))
}

func (db *database) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	return db.write(ctx, false, func(t *transaction) error {
		// Replicas that renew the same calls take turns, or they could deadlock.
		now, err := t.Lock("renewals")
		for column, ids := range map[string][]string{"lease_until": held, "waiting_until": awaited} {
			if err == nil && len(ids) > 0 {
				err = t.exec("UPDATE mcp_tools_calls SET "+column+" = $1 WHERE id IN ("+fmt.Sprintf(db.each, "$2")+")",
					micros(now.Add(d)), list(ids))
			}
		}
		return err
	})
}
