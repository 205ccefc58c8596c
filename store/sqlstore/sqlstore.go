// Package sqlstore keeps a store in SQLite or PostgreSQL, so that approvals
// outlive the process and several processes can share them.
//
// Both databases run the same SQL. What differs is gathered in a dialect.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

// Open opens the store at location: a postgres:// URL, or the path of a SQLite
// file. It creates or migrates the store as needed, and refuses one that a
// newer release has written. Only ctx limits how long that may take.
//
// Later operations whose context has no deadline fail if the store has not
// answered in 30 seconds. Warnings go to the default logger of package slog.
func Open(ctx context.Context, location string) (*store.Store, error) {
	return OpenWith(ctx, location, Options{})
}

// Options configure [OpenWith].
type Options struct {
	// Progress, if set, is told now and then how many of the log's entries a migration has converted.
	Progress func(done, total int64)
}

// OpenWith is [Open] with options.
func OpenWith(ctx context.Context, location string, opts Options) (*store.Store, error) {
	db, err := open(ctx, location, opts)
	if err != nil {
		return nil, err
	}
	return (*store.Store)(calls.New(db)), nil
}

func open(ctx context.Context, location string, opts Options) (*database, error) {
	connect := openSQLite
	if strings.Contains(location, "://") {
		connect = openPostgres
	}
	db, err := connect(location)
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	db.runTime = 20 * time.Millisecond
	db.progress = opts.Progress
	if db.progress == nil {
		db.progress = func(_, _ int64) {}
	}
	ctx = withoutWaitLimit(ctx) // A migration takes as long as the store is large.
	err = db.migrate(ctx)
	if err == nil {
		err = db.opened(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", db.name, err), db.Close())
	}
	return db, nil
}

// A dialect is what one database says differently from the other.
type dialect struct {
	// serial declares an ever-growing primary key.
	serial string
	// numbered declares a primary key whose numbers the program gives.
	numbered string
	// now is the database's time in Unix microseconds.
	now string
	// each selects the strings of the JSON array %s.
	each string
	// among follows a column, and holds if its value is one of those strings.
	among string
	// matches selects by a pattern, which is given both as a glob and as a regular expression.
	matches func(where *conditions, column, glob, regexp string)
	// rowsPerInsert weighs round trips against the cost of binding many parameters.
	rowsPerInsert int
	// hasOwnClock says that the database's time may differ from this process's.
	hasOwnClock bool
	// hasVersion counts the tables named mcp_tools_version.
	hasVersion string
	// setup, if any, runs once on a new database, outside any transaction.
	setup string
	// opened runs once the tables are up to date.
	opened func(context.Context, *database) error
	// busy reports an error that means "try again".
	busy func(error) bool
	// rolledBack reports an error of a commit that certainly wrote nothing.
	rolledBack func(error) bool
}

// database implements [storage.DB].
type database struct {
	dialect
	// name has no password in it.
	name string
	// durable commits reach the disk; relaxed ones may be lost in a power cut.
	read, durable, relaxed *sql.DB
	queue                  writeQueue
	// runTime is how long a transaction goes on taking writes, while it keeps other processes waiting.
	runTime time.Duration
	// beforeMigration, if any, runs in the transaction that migrates a store from a version.
	beforeMigration func(t *transaction, version int) error
	// progress is told how far a migration is.
	progress func(done, total int64)
	// files is nil for PostgreSQL.
	files  *sqliteFiles
	health health
}

func (db *database) Close() error {
	return errors.Join(db.read.Close(), db.relaxed.Close(), db.durable.Close(), db.files.close())
}

// A transaction is the only one that writes, among all processes. Its methods go straight to the database.
type transaction struct {
	db  *database
	ctx context.Context
	tx  *sql.Tx
	// clock is the database's time at clockReadAt. Both are zero until a query has told it.
	clock, clockReadAt time.Time
}

func (t *transaction) Now() (time.Time, error) {
	if !t.db.hasOwnClock {
		return time.Now().Truncate(time.Millisecond), nil // The clock that SQLite reads, to its precision.
	}
	if t.clock.IsZero() {
		var now int64
		if err := t.tx.QueryRowContext(t.ctx, "SELECT "+t.db.now).Scan(&now); err != nil {
			return time.Time{}, err
		}
		t.setClock(time.UnixMicro(now))
	}
	return t.clock.Add(time.Since(t.clockReadAt)).Truncate(time.Microsecond), nil
}

func (t *transaction) setClock(now time.Time) { t.clock, t.clockReadAt = now, time.Now() }

func (t *transaction) exec(query string, args ...any) error {
	_, err := t.tx.ExecContext(t.ctx, query, args...)
	if err != nil {
		t.db.health.failed(err)
	}
	return err
}

// pruneBatch keeps the write lock short, however much is overdue.
const pruneBatch = 2000

func (db *database) Prune(ctx context.Context, logKeep time.Duration) error {
	for _, table := range []struct{ name, key, overdue string }{
		{"mcp_tools_calls", "seq", "keep_until <= %[1]s AND lease_until <= %[1]s"},
		{"mcp_tools_meters", "name", "keep_until <= %[1]s"},
		{"mcp_tools_grants", "seq", "keep_until <= %[1]s"},
		{"mcp_tools_spends", "seq", "keep_until <= %[1]s"},
		{"mcp_tools_results", "seq", "keep_until <= %[1]s"},
	} {
		overdue := fmt.Sprintf(table.overdue, "(SELECT "+db.now+")")
		const batchOf = "DELETE FROM %[1]s WHERE %[3]s AND %[2]s IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT %[4]d)"
		query := fmt.Sprintf(batchOf, table.name, table.key, overdue, pruneBatch)
		for deleted := int64(pruneBatch); deleted == pruneBatch; {
			if err := db.write(ctx, false, func(t *transaction) error {
				result, err := t.tx.ExecContext(t.ctx, query)
				if err == nil {
					deleted, err = result.RowsAffected()
				}
				return err
			}); err != nil {
				return err
			}
		}
	}
	return db.pruneLog(ctx, logKeep)
}
