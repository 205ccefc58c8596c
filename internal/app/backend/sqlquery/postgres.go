package sqlquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

const (
	connectTimeout = 10 * time.Second
	// initLock is the advisory lock under which an init script runs: "mcp-init".
	initLock = 0x6d63702d696e6974
	// pingTimeout keeps an idle connection that a firewall has dropped from using up a call's time.
	pingTimeout = 5 * time.Second
	// postgresConnections is the size of the pool, unless the URL sets one.
	postgresConnections = 16
)

type postgresEngine struct{ pool *pgxpool.Pool }

func openPostgres(url string) (*postgresEngine, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // Its text quotes the URL.
		return nil, errors.New("the URL or one of its options is not valid; write " +
			"postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if config.PingTimeout == 0 {
		config.PingTimeout = pingTimeout
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = max(config.MaxConns, postgresConnections)
	}
	// Otherwise the server takes the bytes of UTF-8 for text in the database's own encoding.
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	config.ConnConfig.MaxProtocolMessageBodyLen = maxRowBytes
	// A statement is never sent twice, so it must not go to a connection that died while idle.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &postgresEngine{pool}, err
}

func (e *postgresEngine) close() error {
	e.pool.Close()
	return nil
}

// postgresHasTables overlooks the store's own tables, as it may share the database.
const postgresHasTables = `SELECT EXISTS (SELECT FROM pg_catalog.pg_tables
	WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND tablename NOT LIKE 'mcp\_tools\_%')`

func (e *postgresEngine) initialise(ctx context.Context, script string) error {
	conn, err := e.beginAlone(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := postgresInitialise(ctx, conn, script); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "COMMIT")
	return err
}

// beginAlone starts a transaction on a connection that no tool will get, because
// an init script may change the session's settings. Closing it rolls back.
func (e *postgresEngine) beginAlone(ctx context.Context) (*pgx.Conn, error) {
	pooled, err := e.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	conn := pooled.Hijack()
	if _, err := conn.Exec(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// postgresInitialise runs script, in the transaction of conn, if the database has no tables.
func postgresInitialise(ctx context.Context, conn *pgx.Conn, script string) error {
	if _, err := conn.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", int64(initLock))); err != nil {
		return err
	}
	var exists bool
	if err := conn.QueryRow(ctx, postgresHasTables, pgx.QueryExecModeExec).Scan(&exists); err != nil || exists {
		return err
	}
	_, err := conn.Exec(ctx, script)
	return err
}

func (e *postgresEngine) inspect(ctx context.Context, script string, stmts []*statement) ([]error, error) {
	conn, err := e.beginAlone(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if script != "" {
		if err := postgresInitialise(ctx, conn, script); err != nil {
			return nil, &InitError{err}
		}
		// The first line finds what a commit would. The second undoes a dump's settings, such as search_path.
		if _, err := conn.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE;\nRESET ALL"); err != nil {
			return nil, &InitError{err}
		}
	}
	problems := make([]error, len(stmts))
	for i, stmt := range stmts {
		problems[i] = postgresInspect(ctx, conn, stmt)
		if conn.IsClosed() {
			return problems[:i], problems[i]
		}
	}
	return problems, nil
}

func postgresInspect(ctx context.Context, conn *pgx.Conn, stmt *statement) error {
	described, err := describe(ctx, conn, stmt, nil)
	if err != nil {
		return err
	}
	for i, b := range stmt.bindings {
		if b.list || b.nullTest || b.jsonType != "array" {
			continue
		}
		needed := described.parameters[i]
		isCompared := slices.ContainsFunc(stmt.comparisons, func(c comparison) bool { return c.parameter == b.name })
		if isCompared && needed.element == nil && !needed.isJSON() && !needed.isText() {
			return fmt.Errorf(":%s is an array, and is compared with a single value; write IN (:%[1]s)", b.name)
		}
	}
	return postgresCheckExclusions(ctx, conn, stmt, described)
}

// postgresTablesWith lists those tables named in $1 that have a readable column of text named $2.
const postgresTablesWith = `SELECT coalesce(array_agg(attrelid::regclass::text), '{}'), coalesce(min(attname::text), '')
	FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
	WHERE relname IN (SELECT unnest(ARRAY[n, lower(n)]) FROM unnest($1::text[]) AS n)
		AND relkind IN ('r', 'p', 'v', 'm') AND pg_table_is_visible(attrelid)
		AND attname IN ($2::text, lower($2::text)) AND atttypid IN ('text'::regtype, 'varchar'::regtype)
		AND has_column_privilege(attrelid, attnum, 'SELECT')`

// postgresCheckExclusions checks the collections that are bound as text. Any other type objects by itself.
func postgresCheckExclusions(ctx context.Context, conn *pgx.Conn, stmt *statement, described *description) error {
	for _, c := range stmt.comparisons {
		i := slices.IndexFunc(stmt.bindings, func(b binding) bool {
			return b.name == c.parameter && !b.list && !b.nullTest
		})
		if i < 0 || !c.excludes || !stmt.declaresCollection(c.parameter) || !described.parameters[i].isText() {
			continue
		}
		var tables []string
		err := conn.QueryRow(ctx, postgresTablesWith, pgx.QueryExecModeExec, stmt.names, c.column).
			Scan(&tables, &c.column)
		if err != nil {
			return err
		}
		err = checkExclusion(c, tables, func(query string) (found *bool, err error) {
			err = conn.QueryRow(ctx, query, pgx.QueryExecModeExec).Scan(&found)
			return found, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *postgresEngine) run(ctx context.Context, stmt *statement, args schema.Arguments, rows *table) error {
	pooled, err := e.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release()
	conn := pooled.Conn()
	described, err := describe(ctx, conn, stmt, args.Values)
	if err != nil {
		return err
	}
	if err := postgresCheckExclusions(ctx, conn, stmt, described); err != nil {
		return err
	}
	values := make([][]byte, len(stmt.bindings))
	for i, b := range stmt.bindings {
		values[i], err = postgresArgument(b, args.Values[b.name], described.parameters[i])
		if err != nil {
			return registry.Errorf("%s: %v", b.name, err)
		}
	}
	if stmt.readOnly {
		if _, err := conn.Exec(ctx, "BEGIN READ ONLY"); err != nil {
			return err
		}
		// Should this fail, the pool drops the connection.
		defer func() { _, _ = conn.Exec(ctx, "ROLLBACK") }()
	}
	err = postgresExecute(ctx, conn, stmt, described, values, rows)
	if err != nil && ctx.Err() == nil {
		return postgresFailure(stmt, err)
	}
	return err
}

func postgresExecute(
	ctx context.Context, conn *pgx.Conn, stmt *statement, described *description, values [][]byte, rows *table,
) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	reader := conn.PgConn().ExecParams(reading, stmt.sql, values, described.parameterOIDs, nil, nil)
	fields := reader.FieldDescriptions()
	names := make([]string, len(fields))
	types := make([]postgresType, len(fields))
	for i, field := range fields {
		names[i] = field.Name
		types[i] = described.columns[field.DataTypeOID]
	}
	rows.setColumns(names)
	for reader.NextRow() {
		cells := reader.Values()
		fits := rows.add(func(i int) []byte { return postgresCell(conn.TypeMap(), types[i], cells[i]) })
		// Any other statement may write, even a SELECT, and must run to its end.
		if !fits && stmt.readOnly {
			stop()
			_, _ = reader.Close()
			return nil
		}
	}
	tag, err := reader.Close()
	if _, tooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLarge && stmt.readOnly && rows.count > 0 {
		rows.capped = true
		return nil
	}
	rows.affected = tag.RowsAffected()
	return err
}
