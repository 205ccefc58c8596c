package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

func (db *database) Result(ctx context.Context, owner, id string) (storage.Result, error) {
	query := "SELECT size, keep_until, header, body FROM mcp_tools_results " +
		"WHERE id = $1 AND owner = $2 AND keep_until > " + db.now
	var found storage.Result
	err := stream(ctx, db.read, query, []any{text(id), owner}, func(rows *sql.Rows) error {
		var keep int64
		err := rows.Scan(&found.Size, &keep, &found.Header, &found.Body)
		found.ID, found.Owner, found.KeepUntil = id, owner, time.UnixMicro(keep)
		return err
	})
	return found, err
}

func (t *transaction) PutResult(r storage.Result) error {
	if err := t.exec("DELETE FROM mcp_tools_results WHERE id = $1", r.ID); err != nil {
		return err
	}
	body := r.Body
	if body == nil {
		body = []byte{} // A driver takes nil for NULL.
	}
	return t.exec("INSERT INTO mcp_tools_results (id, owner, size, keep_until, header, body) "+
		"VALUES ($1, $2, $3, $4, $5, $6)", r.ID, r.Owner, r.Size, micros(r.KeepUntil), string(r.Header), body)
}

func (t *transaction) TrimResults(owner string, most int) error {
	var where conditions
	where.equal("owner", owner)
	totals := "SELECT seq, SUM(size) OVER (ORDER BY seq DESC) AS total FROM mcp_tools_results" + where.String()
	excess := "SELECT seq FROM (" + totals + ") AS totals WHERE total > CAST(" + where.bind(most) + " AS BIGINT)"
	return t.exec("DELETE FROM mcp_tools_results WHERE seq IN ("+excess+")", where.args...)
}
