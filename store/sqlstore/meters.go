package sqlstore

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// meterKey stands for a name, which holds a client's run id: that may be too
// long for an index, or no valid text.
func meterKey(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

func (t *transaction) Meter(name string) (m storage.Meter, err error) {
	var keep int64
	var body []byte
	const query = "SELECT keep_until, body FROM mcp_tools_meters WHERE name = $1"
	err = t.tx.QueryRowContext(t.ctx, query, meterKey(name)).Scan(&keep, &body)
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
		ON CONFLICT (name) DO UPDATE SET keep_until = $2, body = $3`, meterKey(name), micros(m.KeepUntil), string(body))
}
