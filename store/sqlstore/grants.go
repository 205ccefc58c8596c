package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const grantColumns = "id, grant_key, scope, live_until, keep_until, body"

func (db *database) Grants(ctx context.Context, q storage.GrantQuery) (grants []storage.Grant, err error) {
	query, args := db.selectGrants(q)
	err = db.retryBusy(ctx, func() error {
		grants, err = collect(ctx, db.read, query, args, scanGrant)
		return err
	})
	return grants, err
}

func (t *transaction) Grants(q storage.GrantQuery) ([]storage.Grant, error) {
	query, args := t.db.selectGrants(q)
	return collect(t.ctx, t.tx, query, args, scanGrant)
}

func (db *database) selectGrants(q storage.GrantQuery) (string, []any) {
	var where conditions
	where.equal("scope", q.Scope)
	where.startsWith("id", q.IDPrefix)
	db.oneOf(&where, "grant_key", q.Keys)
	if q.Live {
		where.terms = append(where.terms, "live_until > (SELECT "+db.now+")")
	}
	query := "SELECT " + grantColumns + ", " + db.now + " FROM mcp_tools_grants" + where.String()
	return query + " ORDER BY seq DESC", where.args
}

func scanGrant(rows *sql.Rows) (g storage.Grant, err error) {
	var live, keep, now int64
	err = rows.Scan(&g.ID, &g.Key, &g.Scope, &live, &keep, &g.Body, &now)
	g.LiveUntil, g.KeepUntil, g.ReadAt = time.UnixMicro(live), time.UnixMicro(keep), time.UnixMicro(now)
	return g, err
}

func (t *transaction) PutGrant(g storage.Grant) error {
	return t.exec(`INSERT INTO mcp_tools_grants (`+grantColumns+`) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET live_until = $4, keep_until = $5, body = $6`,
		g.ID, g.Key, text(g.Scope), micros(g.LiveUntil), micros(g.KeepUntil), text(string(g.Body)))
}
