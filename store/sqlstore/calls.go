package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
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
		where.add(column+" "+db.among, list(values))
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

// smallPayloadBytes is the most that is read of a payload which nobody has asked for yet.
const smallPayloadBytes = "16384"

// callsWithSmallPayloads leaves Payload nil where it is large, or absent.
func (t *transaction) callsWithSmallPayloads(ids []string) ([]storage.Call, error) {
	var where conditions
	t.db.oneOf(&where, "id", ids)
	const payload = "(SELECT p.body FROM mcp_tools_payloads p WHERE p.id = mcp_tools_calls.id " +
		"AND octet_length(p.body) <= " + smallPayloadBytes + ")"
	query := "SELECT " + callColumns + ", body, " + payload + ", " + t.db.now + " FROM mcp_tools_calls" + where.String()
	return collect(t.ctx, t.tx, query, where.args, scanCall)
}

// unusedKeys returns those of the keys that no call has.
func (t *transaction) unusedKeys(keys []string) ([]string, error) {
	query := "SELECT value FROM (" + fmt.Sprintf(t.db.each, "$1") + ") AS given " +
		"WHERE (SELECT 1 FROM mcp_tools_calls WHERE identity_key = value LIMIT 1) IS NULL"
	return collect(t.ctx, t.tx, query, []any{list(keys)}, func(rows *sql.Rows) (key string, err error) {
		err = rows.Scan(&key)
		return key, err
	})
}

// putCalls writes different calls, and the payloads of those that have one. New calls are stored in this order.
// A stored call keeps its key, since SQLite would rewrite the key's index even for the same value.
func (t *transaction) putCalls(calls []storage.Call) error {
	var rows, payloads [][]any
	for _, c := range calls {
		rows = append(rows, []any{
			c.ID, c.Key, text(c.Scope), text(c.Caller), c.State, flag(c.Reviewed), flag(c.Live), c.Revision,
			micros(c.ExpiresAt), micros(c.LeaseUntil), micros(c.WaitingUntil), micros(c.KeepUntil),
			text(string(c.Body)),
		})
		if c.Payload != nil {
			payloads = append(payloads, []any{c.ID, text(string(c.Payload))})
		}
	}
	err := t.insert("mcp_tools_calls ("+callColumns+", body)", rows, `ON CONFLICT (id) DO UPDATE SET
		state = excluded.state, live = excluded.live, revision = excluded.revision,
		expires_at = excluded.expires_at, lease_until = excluded.lease_until,
		waiting_until = excluded.waiting_until, keep_until = excluded.keep_until, body = excluded.body`)
	if err != nil {
		return err
	}
	return t.insert("mcp_tools_payloads (id, body)", payloads, "ON CONFLICT (id) DO UPDATE SET body = excluded.body")
}

func (db *database) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	return db.write(ctx, false, func(t *transaction) error {
		now, err := t.Now()
		if err != nil {
			return err
		}
		for column, ids := range map[string][]string{"lease_until": held, "waiting_until": awaited} {
			if len(ids) == 0 {
				continue
			}
			update := "UPDATE mcp_tools_calls SET " + column + " = $1 WHERE id " + fmt.Sprintf(db.among, "$2")
			if err := t.exec(update, micros(now.Add(d)), list(ids)); err != nil {
				return err
			}
		}
		return nil
	})
}
