package sqlquery

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/mcptools/mcp-tools/schema"
)

// A Database is a pool of connections that tools share.
type Database struct {
	engine  engine
	dialect *dialect
	initSQL string

	ready        atomic.Bool
	initialising *semaphore.Weighted // a lock that a caller can stop waiting for
}

// An engine is what differs between SQLite and PostgreSQL.
type engine interface {
	// initialise runs script in one transaction if the database has no tables,
	// under a lock that other processes respect.
	initialise(ctx context.Context, script string) error
	// run runs stmt and puts its answer in rows.
	run(ctx context.Context, stmt *statement, args schema.Arguments, rows *table) error
	// inspect prepares each statement, runs none, and leaves nothing behind. In a new database it tries
	// script, if there is one. problems has an entry for each statement that was reached; err says why no more were.
	inspect(ctx context.Context, script string, stmts []*statement) (problems []error, err error)
	close() error
}

// Open returns the database at url: "sqlite:" and a path that starts at dir,
// "sqlite::memory:", or a postgres:// URL. It touches nothing until the first
// use, which runs initSQL if the database has no tables. No error quotes url.
func Open(url, dir, initSQL string) (*Database, error) {
	d := &Database{initialising: semaphore.NewWeighted(1)}
	var err error
	switch scheme, rest, _ := strings.Cut(url, ":"); scheme {
	case "sqlite":
		d.dialect = sqliteDialect
		d.engine, err = openSQLite(rest, dir)
	case "postgres", "postgresql":
		d.dialect = postgresDialect
		d.engine, err = openPostgres(url)
	default:
		err = errors.New("write sqlite:FILE or postgres://USER:PASSWORD@HOST/DATABASE")
	}
	if err != nil {
		return nil, err
	}
	d.initSQL = strings.TrimSpace(withoutTransactions(initSQL, d.dialect))
	d.ready.Store(d.initSQL == "")
	return d, nil
}

// An InitError is a failure to initialise a database.
type InitError struct{ Cause error }

func (e *InitError) Error() string { return "initialise the database: " + e.Cause.Error() }

func (e *InitError) Unwrap() error { return e.Cause }

// Close closes the connections.
func (d *Database) Close() error { return d.engine.close() }

// initialise runs the init script once. After a failure, the next use tries again.
func (d *Database) initialise(ctx context.Context) error {
	if d.ready.Load() {
		return nil
	}
	if err := d.initialising.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.initialising.Release(1)
	if d.ready.Load() {
		return nil
	}
	if err := d.engine.initialise(ctx, d.initSQL); err != nil {
		return &InitError{err}
	}
	d.ready.Store(true)
	return nil
}
