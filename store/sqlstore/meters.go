package sqlstore

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/mcptools/mcp-tools/internal/storage"
)

func (t *transaction) Meter(name string) (m storage.Meter, err error) {
	var keep int64
	var body []byte
	err = t.tx.QueryRowContext(t.ctx, "SELECT keep_until, body FROM mcp_tools_meters WHERE name = $1", text(name)).Scan(&keep, &body)
	if errors.Is(err, sql.ErrNoRows) {
		return m, nil
	}
	if err != nil {
		return m, err
	}
	m.KeepUntil = time.UnixMicro(keep)
	err = json.Unmarshal(body, &m.Uses)
	return m, err
}

func (t *transaction) PutMeter(name string, m storage.Meter) error {
	body, err := json.Marshal(m.Uses)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO mcp_tools_meters (name, keep_until, body) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET keep_until = $2, body = $3`, text(name), micros(m.KeepUntil), string(body))
}
