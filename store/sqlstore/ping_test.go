package sqlstore_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
)

// awaitPing polls, since a store remembers an answer for a moment.
func awaitPing(t *testing.T, s *store.Store, wantUp bool) {
	t.Helper()
	var err error
	for began := time.Now(); time.Since(began) < 10*time.Second; time.Sleep(20 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		err = s.Ping(ctx)
		cancel()
		if (err == nil) == wantUp {
			return
		}
	}
	t.Fatalf("Ping = %v, want up = %t", err, wantUp)
}

// hold runs a statement in a transaction that stays open until release is called.
func hold(t *testing.T, driver, location, statement string) (release func()) {
	db, err := sql.Open(driver, location)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	tx, err := db.BeginTx(t.Context(), nil)
	check(t, err)
	_, err = tx.Exec(statement)
	check(t, err)
	return func() { check(t, tx.Rollback()) }
}

func TestPingFailsWhileSQLiteIsLocked(t *testing.T) {
	t.Parallel()
	path := tempFile(t)
	s := open(t, path)
	release := hold(t, "sqlite", path, "DELETE FROM mcp_tools_log")
	awaitPing(t, s, false)
	release()
	awaitPing(t, s, true)
}

func TestPingFailsWhilePostgreSQLIsLocked(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := open(t, server.URL)
	for _, statement := range []string{
		"LOCK mcp_tools_calls IN SHARE MODE",
		"LOCK mcp_tools_log IN SHARE MODE",
		"SELECT * FROM mcp_tools_log_head FOR UPDATE",
	} {
		release := hold(t, "pgx", server.URL, statement)
		awaitPing(t, s, false)
		release()
		awaitPing(t, s, true)
	}
}

func TestPingFailsWhilePostgreSQLIsReadOnly(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	location := server.NewDatabase(t)
	name := queryText(t, location, "SELECT current_database()")
	open(t, location)
	execute(t, "pgx", server.URL, "ALTER DATABASE "+name+" SET default_transaction_read_only = on")
	s := open(t, location)
	awaitPing(t, s, false)
	// Sessions that are already open stay read-only.
	execute(t, "pgx", server.URL, "ALTER DATABASE "+name+" RESET default_transaction_read_only")
	awaitPing(t, s, true)
}

func TestAHotStandbyCanBeReadAndIsReadyOncePromoted(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	_, err := request(t.Context(), open(t, server.URL))
	check(t, err)
	execute(t, "pgx", server.URL, "CHECKPOINT")
	server.BecomeStandby()

	s := open(t, server.URL)
	if calls, err := s.List(t.Context(), store.Filter{}); len(calls) != 1 {
		t.Errorf("the standby lists %d requests, want 1 (%v)", len(calls), err)
	}
	awaitPing(t, s, false)
	execute(t, "pgx", server.URL, "SELECT pg_promote()")
	awaitPing(t, s, true)
}

func TestFrequentPingsShareAWrite(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := open(t, server.URL)
	// Only a transaction that writes takes an id.
	const nextID = "SELECT pg_snapshot_xmax(pg_current_snapshot())"
	before := queryText(t, server.URL, nextID)
	const pings = 300
	for range pings {
		check(t, s.Ping(t.Context()))
	}
	if queryText(t, server.URL, nextID+"::text::int - "+before+" < 30") != "true" {
		t.Errorf("%d pings wrote 30 times or more", pings)
	}
}
