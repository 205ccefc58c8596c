package sqlquery

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/mcptools/mcp-tools/schema"
)

const (
	connectTimeout = 10 * time.Second
	// initLock is the advisory lock under which an init script runs: "mcp-init".
	initLock = 0x6d63702d696e6974

	constraintClass    = "23"
	indeterminateType  = "42P18"
	ambiguousParameter = "42P08"
)

type postgresEngine struct{ pool *pgxpool.Pool }

func openPostgres(url string) (*postgresEngine, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // Its text quotes the URL.
		return nil, errors.New("the URL or one of its options is not valid; write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// A statement is never sent twice, so it must not go to a connection that died while idle.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &postgresEngine{pool}, err
}

func (e *postgresEngine) ping(ctx context.Context) error { return e.pool.Ping(ctx) }

func (e *postgresEngine) close() error {
	e.pool.Close()
	return nil
}

// postgresHasTables overlooks the store's own tables, as it may share the database.
const postgresHasTables = `SELECT EXISTS (SELECT FROM pg_catalog.pg_tables
	WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND tablename NOT LIKE 'mcp\_tools\_%')`

func (e *postgresEngine) initialise(ctx context.Context, script string) error {
	pooled, err := e.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	// The script may change the session's settings, so no tool gets this connection.
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", int64(initLock)); err != nil {
			return err
		}
		var exists bool
		if err := tx.QueryRow(ctx, postgresHasTables).Scan(&exists); err != nil || exists {
			return err
		}
		_, err := tx.Exec(ctx, script)
		return err
	})
}

func (e *postgresEngine) run(ctx context.Context, stmt *statement, args schema.Arguments, rows *table) error {
	conn, err := e.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	err = postgresExecute(ctx, conn.Conn(), stmt, args, rows)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failure.Code, constraintClass) {
		return violation(failure.Message) // The values are in Detail.
	}
	return err
}

func postgresExecute(ctx context.Context, conn *pgx.Conn, stmt *statement, args schema.Arguments, rows *table) error {
	pg := conn.PgConn()
	types, err := postgresTypes(ctx, pg, stmt, args)
	if err != nil {
		return err
	}
	values := make([][]byte, len(types))
	for i, b := range stmt.bindings {
		values[i] = postgresValue(args.Values[b.name], types[i])
	}
	if stmt.readOnly {
		if err := pg.Exec(ctx, "BEGIN READ ONLY").Close(); err != nil {
			return err
		}
		// Should this fail, the pool drops the connection.
		defer func() { _ = pg.Exec(ctx, "ROLLBACK").Close() }()
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	reader := pg.ExecParams(reading, stmt.sql, values, types, nil, nil)
	fields := reader.FieldDescriptions()
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	rows.setColumns(names)
	for reader.NextRow() {
		cells := reader.Values()
		fits := rows.add(func(i int) []byte { return postgresCell(conn.TypeMap(), fields[i].DataTypeOID, cells[i]) })
		// Any other statement may write, even a SELECT, and must run to its end.
		if !fits && stmt.readOnly {
			stop()
			_, _ = reader.Close()
			return nil
		}
	}
	tag, err := reader.Close()
	rows.affected = tag.RowsAffected()
	return err
}

var parameterNumber = regexp.MustCompile(`\$(\d+)`)

// postgresTypes settles the type of each parameter as if its value were a
// literal: a number or a boolean has its own, and any other takes what its place
// needs, or text where the place takes anything, as in concat(:a, :b).
func postgresTypes(ctx context.Context, pg *pgconn.PgConn, stmt *statement, args schema.Arguments) ([]uint32, error) {
	types := make([]uint32, len(stmt.bindings))
	for i, b := range stmt.bindings {
		types[i] = literalType(b, args.Values[b.name])
	}
	for {
		description, err := pg.Prepare(ctx, "", stmt.sql, types)
		if err == nil {
			return description.ParamOIDs, nil
		}
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || failure.Code != indeterminateType && failure.Code != ambiguousParameter {
			return nil, err
		}
		n, _ := strconv.Atoi(strings.TrimPrefix(parameterNumber.FindString(failure.Message), "$"))
		if n < 1 || n > len(types) || types[n-1] != 0 {
			return nil, err
		}
		types[n-1] = pgtype.TextOID
	}
}
