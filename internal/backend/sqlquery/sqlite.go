package sqlquery

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
)

// sqliteOptions make a call wait its turn for a lock, and foreign keys hold.
const sqliteOptions = "_pragma=busy_timeout(60000)&_pragma=foreign_keys(1)&_txlock=immediate"

const inMemory = ":memory:"

type sqliteEngine struct {
	db   *sql.DB
	path string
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
	return &sqliteEngine{db, path}, nil
}

func (e *sqliteEngine) close() error { return e.db.Close() }

func (e *sqliteEngine) ping(ctx context.Context) error {
	// Connecting would create the file, and hide a misspelt path.
	if _, err := os.Stat(e.path); e.path != inMemory && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s; check the path, or set `init`", e.path)
	}
	var exists bool
	return e.db.QueryRowContext(ctx, sqliteHasTables).Scan(&exists)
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

// sqliteWrapping is what the driver puts around SQLite's own message.
var sqliteWrapping = regexp.MustCompile(`^constraint failed: | \(\d+\)$`)

func (e *sqliteEngine) run(ctx context.Context, stmt *statement, args schema.Arguments, rows *table) error {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA query_only = "+strconv.FormatBool(stmt.readOnly)); err != nil {
		return err
	}
	err = sqliteExecute(ctx, conn, stmt, args, rows)
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlite3.SQLITE_CONSTRAINT {
		return violation(sqliteWrapping.ReplaceAllString(failure.Error(), ""))
	}
	return err
}

func sqliteExecute(ctx context.Context, conn *sql.Conn, stmt *statement, args schema.Arguments, rows *table) error {
	values := make([]any, len(stmt.bindings))
	for i, b := range stmt.bindings {
		values[i] = sqliteValue(args.Values[b.name])
	}
	columns, err := sqliteColumns(conn, stmt.sql)
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		result, err := conn.ExecContext(ctx, stmt.sql, values...)
		// After any other statement, SQLite still has the count of an earlier one.
		if err == nil && slices.Contains([]string{"INSERT", "REPLACE", "UPDATE", "DELETE", "WITH"}, stmt.verb) {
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
		// A write commits, or fails to, only after its last row.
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
	rewritten := fmt.Sprintf("WITH mcp_tools_rows(%s) AS MATERIALIZED (SELECT * FROM (%s) LIMIT %d) SELECT +%s FROM mcp_tools_rows",
		strings.Join(names, ", "), query, limit, strings.Join(names, ", +"))
	if _, err := sqliteColumns(conn, rewritten); err != nil {
		return query
	}
	return rewritten
}

// sqliteValue binds arrays and objects as JSON text, and also a number that
// neither of SQLite's numeric types could hold exactly.
func sqliteValue(value any) any {
	switch value := value.(type) {
	case nil, bool, string:
		return value
	case json.Number:
		if i, err := value.Int64(); err == nil {
			return i
		}
		f, err := value.Float64()
		sent, ok := exact(value)
		if stored, _ := exact(json.Number(strconv.FormatFloat(f, 'g', -1, 64))); err == nil && ok && sent.Cmp(stored) == 0 {
			return f
		}
	}
	return backend.Text(value)
}

// exact returns the value of n, unless it is so far from 1 that working it out would be slow.
func exact(n json.Number) (*big.Rat, bool) {
	if _, exponent, _ := strings.Cut(strings.ToLower(n.String()), "e"); len(exponent) > len("-308") || len(n) > 400 {
		return nil, false
	}
	return new(big.Rat).SetString(n.String())
}

func sqliteCell(value any, column sqlite.ColumnInfo) []byte {
	if t, ok := value.(time.Time); ok {
		value = sqliteTime(t, column)
	}
	data, err := plainjson.Marshal(value)
	if err != nil { // JSON has no infinity.
		return plainjson.Quote(fmt.Sprint(value))
	}
	return data
}

// sqliteTime spells a time as SQLite's own functions do.
func sqliteTime(t time.Time, column sqlite.ColumnInfo) string {
	const layout = time.DateTime + ".999999999"
	if _, offset := t.Zone(); offset != 0 {
		return t.Format(layout + "-07:00")
	}
	if strings.EqualFold(column.DeclType, "DATE") {
		return strings.TrimSuffix(t.Format(layout), " 00:00:00")
	}
	return t.Format(layout)
}
