package sqlquery

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// sqliteOptions make a call wait its turn for a lock, and foreign keys hold.
const sqliteOptions = "_pragma=busy_timeout(60000)&_pragma=foreign_keys(1)&_txlock=immediate"

const inMemory = ":memory:"

type sqliteEngine struct {
	db   *sql.DB
	path string
	// writing is held by the one call that changes rows. SQLite takes one at a time,
	// and the others wait here, so that they leave the connections to readers.
	writing *semaphore.Weighted
}

func openSQLite(location, dir string) (*sqliteEngine, error) {
	path, options, _ := strings.Cut(strings.TrimPrefix(location, "//"), "?")
	if path == "" {
		return nil, errors.New("write sqlite::memory: or name a file, as in sqlite:data.db")
	}
	connections := 8
	if path == inMemory {
		connections = 1 // Each would be a database of its own.
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	connector, err := sqlite.NewConnector("file:" + escaped + "?" + sqliteOptions + "&" + options)
	if err != nil {
		return nil, fmt.Errorf("the options after the file's name: %w", err)
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &sqliteEngine{db: db, path: path, writing: semaphore.NewWeighted(1)}, nil
}

func (e *sqliteEngine) close() error { return e.db.Close() }

func (e *sqliteEngine) inspect(ctx context.Context, script string, stmts []*statement) ([]error, error) {
	// Connecting would create the file, and hide a misspelt path.
	_, err := os.Stat(e.path)
	missing := e.path != inMemory && errors.Is(err, fs.ErrNotExist)
	if missing && script == "" {
		return nil, fmt.Errorf("there is no file %s; check the path, or set `init`", e.path)
	}
	hasTables := false
	if missing {
		_, err = os.Stat(filepath.Dir(e.path))
	} else {
		err = e.db.QueryRowContext(ctx, sqliteHasTables).Scan(&hasTables)
	}
	if err != nil {
		return nil, err
	}
	if hasTables || script == "" {
		return e.compileAll(ctx, stmts)
	}

	scratch, err := openSQLite(inMemory, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.close() }()
	if err := scratch.initialise(ctx, script); err != nil {
		return nil, &InitError{err}
	}
	return scratch.compileAll(ctx, stmts)
}

func (e *sqliteEngine) compileAll(ctx context.Context, stmts []*statement) ([]error, error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	problems := make([]error, len(stmts))
	for i, stmt := range stmts {
		if stmt.verb == "PRAGMA" {
			continue // Some take effect as they are compiled.
		}
		_, problems[i] = sqliteColumns(conn, stmt.sql)
		if problems[i] == nil {
			problems[i] = checkComparisons(ctx, conn, stmt, stmt.declaresCollection)
		}
	}
	return problems, nil
}

const sqliteHasTables = `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table')`

func (e *sqliteEngine) initialise(ctx context.Context, script string) error {
	// Asked first without the write lock, which a read-only file would refuse.
	var exists bool
	if err := e.db.QueryRowContext(ctx, sqliteHasTables).Scan(&exists); err != nil || exists {
		return err
	}
	tx, err := e.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := tx.QueryRowContext(ctx, sqliteHasTables).Scan(&exists); err != nil || exists {
		return err
	}
	// A dump fills its tables in any order.
	if _, err := tx.ExecContext(ctx, "PRAGMA defer_foreign_keys = ON;"+script); err != nil {
		return err
	}
	return tx.Commit()
}

func (e *sqliteEngine) run(ctx context.Context, stmt *statement, args schema.Arguments, rows *table) error {
	writes := stmt.changesRows() && !stmt.readOnly
	if writes {
		if err := e.writing.Acquire(ctx, 1); err != nil {
			return err
		}
		defer e.writing.Release(1)
	}
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA query_only = "+strconv.FormatBool(stmt.readOnly)); err != nil {
		return err
	}
	columns, err := sqliteColumns(conn, stmt.sql)
	if err != nil {
		return err
	}
	err = checkComparisons(ctx, conn, stmt, func(name string) bool { return isCollection(args.Values[name]) })
	if err != nil {
		return err
	}
	execute := func() error { return sqliteExecute(ctx, conn, stmt, columns, args, rows) }
	if writes {
		return sqliteRefusal(inTransaction(ctx, conn, execute))
	}
	return sqliteRefusal(execute())
}

// inTransaction keeps nothing of a write that ends in an error. Alone, a
// statement keeps the rows before an OR FAIL or a RAISE(FAIL), and commits when
// its RETURNING is abandoned.
func inTransaction(ctx context.Context, conn *sql.Conn, write func() error) error {
	_, err := conn.ExecContext(ctx, "BEGIN")
	if err == nil {
		err = write()
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "COMMIT")
	}
	if err != nil {
		// This fails if SQLite has rolled back by itself.
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
	}
	return err
}

// sqliteWrapping is what the driver puts around SQLite's own message.
var sqliteWrapping = regexp.MustCompile(`^(?:constraint failed|SQL logic error): | \(\d+\)$`)

// sqliteRefusal turns an error that the model could correct into a tool-error.
// The statement has compiled, so a general error is a function's objection to a value.
func sqliteRefusal(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	reason := sqliteWrapping.ReplaceAllString(failure.Error(), "")
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CONSTRAINT:
		return violation(reason)
	case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG:
		return refusal(reason)
	}
	return err
}

// sqliteHoldsNumbers tells whether each column named ?2, in the tables named in ?1, is declared as a number.
const sqliteHoldsNumbers = `SELECT coalesce(min(c.type LIKE '%INT%' OR c.type LIKE 'NUMERIC%' OR c.type LIKE 'DECIMAL%'
		OR c.type LIKE '%REAL%' OR c.type LIKE '%FLOA%' OR c.type LIKE '%DOUB%'),
		lower(?2) IN ('rowid', 'oid', '_rowid_'))
	FROM json_each(?1) AS t, pragma_table_info(t.value) AS c WHERE c.name = ?2 COLLATE NOCASE`

// sqliteTablesWith lists, in JSON, those tables named in ?1 that have a column ?2 which is not declared as JSON.
const sqliteTablesWith = `SELECT json_group_array(format('"%w"', t.value))
	FROM json_each(?1) AS t, pragma_table_info(t.value) AS c
	WHERE c.name = ?2 COLLATE NOCASE AND c.type NOT LIKE 'JSON%' AND c.type NOT LIKE 'BLOB'`

func sqliteCheckExclusion(ctx context.Context, conn *sql.Conn, stmt *statement, c comparison) error {
	var listed []byte
	err := conn.QueryRowContext(ctx, sqliteTablesWith, backend.Text(stmt.names), c.column).Scan(&listed)
	if err != nil {
		return err
	}
	var tables []string
	if err := json.Unmarshal(listed, &tables); err != nil {
		return err
	}
	return checkExclusion(c, tables, func(query string) (found *bool, err error) {
		err = conn.QueryRowContext(ctx, query).Scan(&found)
		return found, err
	})
}

// checkComparisons refuses to compare a collection with a column that holds none. SQLite
// would find the two unequal in every row, where PostgreSQL reports an error.
func checkComparisons(ctx context.Context, conn *sql.Conn, stmt *statement, collection func(name string) bool) error {
	for _, c := range stmt.comparisons {
		if !collection(c.parameter) {
			continue
		}
		var holdsNumbers bool
		err := conn.QueryRowContext(ctx, sqliteHoldsNumbers, backend.Text(stmt.names), c.column).Scan(&holdsNumbers)
		if err != nil {
			return err
		}
		if holdsNumbers {
			return registry.Errorf(":%s is an array or an object, but the column %s holds numbers; "+
				"only IN (:%[1]s) compares with the items of a list", c.parameter, c.column)
		}
		if c.excludes && stmt.declaresCollection(c.parameter) {
			if err := sqliteCheckExclusion(ctx, conn, stmt, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func sqliteExecute(
	ctx context.Context, conn *sql.Conn, stmt *statement, columns []sqlite.ColumnInfo,
	args schema.Arguments, rows *table,
) error {
	values := make([]any, len(stmt.bindings))
	for i, b := range stmt.bindings {
		values[i] = sqliteArgument(b, args.Values[b.name])
	}
	if len(columns) == 0 {
		result, err := conn.ExecContext(ctx, stmt.sql, values...)
		// After any other statement, SQLite still has the count of an earlier one.
		if err == nil && stmt.changesRows() {
			rows.affected, err = result.RowsAffected()
		}
		return err
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	rows.setColumns(names)
	cursor, err := conn.QueryContext(ctx, materialised(conn, stmt.sql, len(columns), rows.maxRows+1), values...)
	if err != nil {
		return err
	}
	defer cursor.Close()
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for cursor.Next() {
		if err := cursor.Scan(targets...); err != nil {
			return err
		}
		if sqliteRowSize(cells) > maxRowBytes {
			if rows.count == 0 {
				return errRowTooLarge
			}
			rows.capped = true
		}
		// A write's rows are all counted, and it may still fail after the last.
		if !rows.add(func(i int) []byte { return sqliteCell(cells[i], columns[i]) }) && !stmt.returning {
			break
		}
	}
	return cursor.Err()
}

// sqliteColumns compiles query, without running it, to learn its columns.
func sqliteColumns(conn *sql.Conn, query string) (columns []sqlite.ColumnInfo, err error) {
	err = conn.Raw(func(driverConn any) error {
		columns, err = driverConn.(interface {
			ColumnInfo(string) ([]sqlite.ColumnInfo, error)
		}).ColumnInfo(query)
		return err
	})
	return columns, err
}

// materialised rewrites a query so that its first step finds up to limit rows,
// and each column is an expression. The driver can interrupt only the first
// step, and respells the text of a column that is declared as a date.
//
// A write cannot be rewritten, and does all its work in the first step anyway.
func materialised(conn *sql.Conn, query string, columns, limit int) string {
	names := make([]string, columns)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	const form = "WITH mcp_tools_rows(%s) AS MATERIALIZED (SELECT * FROM (%s) LIMIT %d) SELECT +%s FROM mcp_tools_rows"
	rewritten := fmt.Sprintf(form, strings.Join(names, ", "), query, limit, strings.Join(names, ", +"))
	if _, err := sqliteColumns(conn, rewritten); err != nil {
		return query
	}
	return rewritten
}
