package sqlstore

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
)

// The store keeps text as UTF-8 bytes, whatever the database's encoding is. Asking
// PostgreSQL to convert would fail on any character that the encoding lacks, while
// a single-byte encoding such as WIN1252 accepts every byte that is not converted.

// holdsUTF8 is true in a database that accepts any UTF-8 unconverted.
const holdsUTF8 = `(current_setting('server_encoding') = 'UTF8'
	OR pg_encoding_max_length(pg_char_to_encoding(current_setting('server_encoding'))) = 1)`

// A clientEncoding overrides one that the URL, the role or the database has set.
type clientEncoding struct {
	// overridden is nil unless a connection began with another encoding.
	overridden atomic.Pointer[string]
}

// stopConversion readies a new connection. PgBouncer carries this setting from
// one session to the next.
func (e *clientEncoding) stopConversion(ctx context.Context, conn *pgx.Conn) error {
	session := conn.PgConn()
	configured := session.ParameterStatus("client_encoding")
	if configured == session.ParameterStatus("server_encoding") {
		return nil
	}
	result, err := conn.Exec(ctx,
		"SELECT set_config('client_encoding', current_setting('server_encoding'), false) WHERE "+holdsUTF8)
	if err == nil && result.RowsAffected() > 0 {
		e.overridden.Store(&configured)
	}
	return err
}

// undoConversion restores the bytes that were sent to a store of format 1, whose
// writers used whatever client encoding was configured.
func (e *clientEncoding) undoConversion(t *transaction, version int) error {
	configured := e.overridden.Load()
	if version != 1 || configured == nil {
		return nil
	}
	for table, columns := range map[string][]string{
		"mcp_tools_calls":  {"scope", "caller", "body"},
		"mcp_tools_meters": {"body"},
		"mcp_tools_log":    {"scope", "run_id", "caller", "tool", "body"},
	} {
		for _, column := range columns {
			sent := fmt.Sprintf("convert_from(convert_to(%s, $1), current_setting('server_encoding'))", column)
			update := fmt.Sprintf("UPDATE %[1]s SET %[2]s = %[3]s WHERE %[2]s <> %[3]s", table, column, sent)
			if err := t.exec(update, *configured); err != nil {
				return fmt.Errorf("convert its text from the client encoding %s: %w", *configured, err)
			}
		}
	}
	return nil
}
