package sqlstore

import (
	"database/sql"
	"errors"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const spendColumns = "spent_at, keep_until, total_before, total_after"

func (t *transaction) FirstSpend(budget string, after time.Time) (storage.Spend, error) {
	return t.oneSpend("budget = $1 AND spent_at > $2 ORDER BY spent_at", budget, micros(after))
}

func (t *transaction) LastSpend(budget string) (storage.Spend, error) {
	return t.oneSpend("budget = $1 ORDER BY spent_at DESC", budget)
}

func (t *transaction) oneSpend(selection string, args ...any) (s storage.Spend, err error) {
	var spentAt, keep int64
	query := "SELECT " + spendColumns + " FROM mcp_tools_spends WHERE " + selection + " LIMIT 1"
	err = t.tx.QueryRowContext(t.ctx, query, args...).Scan(&spentAt, &keep, &s.Before, &s.After)
	if errors.Is(err, sql.ErrNoRows) {
		return s, nil
	}
	s.Time, s.KeepUntil = time.UnixMicro(spentAt), time.UnixMicro(keep)
	return s, err
}

func (t *transaction) AddSpend(budget string, s storage.Spend) error {
	return t.exec("INSERT INTO mcp_tools_spends (budget, "+spendColumns+") VALUES ($1, $2, $3, $4, $5)",
		budget, micros(s.Time), micros(s.KeepUntil), s.Before, s.After)
}
