package sqlstore

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresWriters is how many transactions one process runs at once. Reads get
// a few connections more.
const postgresWriters = 8

var postgresDialect = dialect{
	serial:     "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
	now:        "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
	each:       "SELECT json_array_elements_text(CAST(CAST(%s AS TEXT) AS JSON))",
	lock:       "SELECT pg_advisory_xact_lock(hashtextextended('mcp-tools ' || $1, 0))",
	forUpdate:  " FOR UPDATE",
	hasVersion: "SELECT count(*) FROM pg_tables WHERE tablename = 'mcp_tools_version' AND schemaname = ANY (current_schemas(false))",
	busy:       func(error) bool { return false },
	rolledBack: func(err error) bool {
		// A fatal error can follow a commit that took effect, and class 08 is how
		// a pooler reports that it has lost the server.
		var e *pgconn.PgError
		return errors.As(err, &e) && e.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(e.Code, "08")
	},
}

func openPostgres(location string) (*database, error) {
	if scheme, _, _ := strings.Cut(location, "://"); scheme != "postgres" && scheme != "postgresql" {
		return nil, fmt.Errorf("%s:// is not a store; give the path of a SQLite file, or a postgres:// URL", scheme)
	}
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("the URL is not valid; write postgres://user:password@host:port/database, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	pool := sql.OpenDB(postgresConnector{stdlib.GetConnector(*config)})
	pool.SetMaxOpenConns(postgresWriters + 4)
	pool.SetMaxIdleConns(postgresWriters + 4)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return &database{
		dialect: postgresDialect,
		name:    fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database),
		read:    pool, durable: pool, relaxed: pool,
		writers: make(chan struct{}, postgresWriters),
	}, nil
}
