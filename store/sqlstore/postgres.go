package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresConnections are one that writes, and the rest for reads.
const postgresConnections = 6

var postgresDialect = dialect{
	serial:   "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
	numbered: "BIGINT PRIMARY KEY",
	matches:  func(where *conditions, column, _, regexp string) { where.add(column+" ~ %s", regexp) },
	now:      "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
	each:     "SELECT json_array_elements_text(CAST(CAST(%s AS TEXT) AS JSON)) AS value",
	// With IN, the planner would weigh joins for every query, and often scan the table.
	among:         "= ANY (ARRAY(SELECT json_array_elements_text(CAST(CAST(%s AS TEXT) AS JSON))))",
	hasOwnClock:   true,
	rowsPerInsert: 24,
	hasVersion: "SELECT count(*) FROM pg_tables WHERE tablename = 'mcp_tools_version' " +
		"AND schemaname = ANY (current_schemas(false))",
	opened: warnOfSettings,
	busy:   func(error) bool { return false },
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
		return nil, errors.New("the URL is not valid; write postgres://user:password@host:port/database, with " +
			"special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	// A named prepared statement belongs to one session, and behind a pooler each
	// transaction may get another. This mode names none, and takes one round trip too.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.DescriptionCacheCapacity = maxPrepared
	encoding := &clientEncoding{}
	connector := stdlib.GetConnector(*config, stdlib.OptionAfterConnect(encoding.stopConversion))
	pool := sql.OpenDB(postgresConnector{connector})
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return &database{
		dialect: postgresDialect,
		name:    fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database),
		read:    pool, durable: pool, relaxed: pool,

		beforeMigration: encoding.undoConversion,
	}, nil
}

// warnOfSettings reports what weakens the store and no session can change.
func warnOfSettings(ctx context.Context, db *database) error {
	const query = "SELECT current_setting('fsync'), current_setting('server_encoding'), " + holdsUTF8
	var fsync, encoding string
	var holdsAnyText bool
	if err := db.read.QueryRowContext(ctx, query).Scan(&fsync, &encoding, &holdsAnyText); err != nil {
		return err
	}
	if fsync == "off" {
		slog.Warn("PostgreSQL runs with fsync off, so a power cut can bring a spent approval back; turn fsync on",
			"store", db.name)
	}
	if !holdsAnyText {
		slog.Warn("calls fail if they have text that the store's encoding cannot hold; use a UTF8 database",
			"store", db.name, "encoding", encoding)
	}
	return nil
}
