package sqlquery

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/schema"
)

// A Database is a pool of connections that tools share.
type Database struct {
	engine  engine
	dialect *dialect
	initSQL string

	ready        atomic.Bool
	initialising chan struct{} // a lock that a caller can stop waiting for
}

// An engine is what differs between SQLite and PostgreSQL.
type engine interface {
	// initialise runs script in one transaction if the database has no tables,
	// under a lock that other processes respect.
	initialise(ctx context.Context, script string) error
	// run runs stmt and puts its answer in rows.
	run(ctx context.Context, stmt *statement, args schema.Arguments, rows *table) error
	ping(ctx context.Context) error
	close() error
}

// Open returns the database at url: "sqlite:" and a path that starts at dir,
// "sqlite::memory:", or a postgres:// URL. It touches nothing until the first
// use, which runs initSQL if the database has no tables. No error quotes url.
func Open(url, dir, initSQL string) (*Database, error) {
	d := &Database{initialising: make(chan struct{}, 1)}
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
	d.initSQL = withoutTransactions(initSQL, d.dialect)
	d.ready.Store(strings.TrimSpace(d.initSQL) == "")
	return d, nil
}

// Ping reaches the database, and initialises it if it is new.
func (d *Database) Ping(ctx context.Context) error {
	if err := d.prepare(ctx); err != nil {
		return err
	}
	return d.engine.ping(ctx)
}

// Close closes the connections.
func (d *Database) Close() error { return d.engine.close() }

// prepare initialises the database once. After a failure, the next use tries again.
func (d *Database) prepare(ctx context.Context) error {
	if d.ready.Load() {
		return nil
	}
	select {
	case d.initialising <- struct{}{}:
		defer func() { <-d.initialising }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if d.ready.Load() {
		return nil
	}
	if err := d.engine.initialise(ctx, d.initSQL); err != nil {
		return fmt.Errorf("initialise the database: %w", err)
	}
	d.ready.Store(true)
	return nil
}
