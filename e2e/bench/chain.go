package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// fillFormat1 is the same in both databases. $1 is the number of entries, and $2 their time.
const fillFormat1 = `
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
INSERT INTO mcp_tools_log (logged_at, scope, call_id, run_id, caller, tool, outcome, body)
SELECT CAST($2 AS BIGINT) + i, 'bench', 'call-' || i, 'run', 'local', 'add', 'ok',
	'{"time":"2026-01-31T09:00:00Z","name":"bench","call_id":"call-' || i ||
	'","run_id":"run","caller":"local","tool":"add","outcome":"ok","duration_ms":0.25}'
FROM n`

// chain migrates and verifies logs that the first release's binary has created.
func (b *bench) chain(ctx context.Context) (*table, error) {
	then, err := b.buildRelease(ctx)
	if err != nil {
		return nil, err
	}
	postgres, stop, err := startPostgres(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	t := newTable("A log of format 1", "100,000 entries", "1,000,000", "Growth")
	for _, kind := range b.databases(postgres) {
		var readings [2][]reading
		for i, entries := range []int{100_000, 1_000_000} {
			if readings[i], err = b.migrateAndVerify(ctx, then, kind, entries); err != nil {
				return nil, fmt.Errorf("%s: %w", kind.name, err)
			}
		}
		for i, small := range readings[0] {
			large := readings[1][i].value
			t.add(kind.name+": "+small.what, figure(small.value), figure(large), ratio(large, small.value))
		}
	}
	return t, nil
}

func (b *bench) migrateAndVerify(ctx context.Context, release string, kind database, entries int) ([]reading, error) {
	location, db, err := kind.create(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if _, err := command(ctx, ".", filepath.Join(release, "mcp-tools"), "log", "--store", location); err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, fillFormat1, entries, time.Now().UnixMicro()); err != nil {
		return nil, err
	}
	var readings []reading
	for _, step := range [][2]string{{"migrating", "checkpoint"}, {"verifying", "verify"}} {
		if err := resetOwnPeakMemory(); err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, b.binary("mcp-tools"), "log", step[1], "--store", location)
		began := time.Now()
		out, err := cmd.Output()
		if err != nil || !strings.Contains(string(out), fmt.Sprint(entries)) {
			return nil, fmt.Errorf("log %s printed %q: %w", step[1], out, err)
		}
		peakKiB := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		readings = append(readings,
			reading{step[0] + ", s", time.Since(began).Seconds()},
			reading{step[0] + ", peak resident MB", float64(peakKiB) * 1024 / 1e6})
	}
	return readings, nil
}

// A database makes empty places for stores.
type database struct {
	name   string
	create func(context.Context) (location string, db *sql.DB, err error)
}

func (b *bench) databases(postgres string) []database {
	return []database{
		{"SQLite", func(context.Context) (string, *sql.DB, error) {
			path := filepath.Join(b.scratch, rand.Text()+".db")
			db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(5000)")
			return path, db, err
		}},
		{"PostgreSQL", func(ctx context.Context) (string, *sql.DB, error) {
			schema := "s" + strings.ToLower(rand.Text())
			url := postgres + "&search_path=" + schema
			db, err := sql.Open("pgx", url)
			if err == nil {
				_, err = db.ExecContext(ctx, "CREATE SCHEMA "+schema)
			}
			return url, db, err
		}},
	}
}

// resetOwnPeakMemory is needed because Linux starts a child's peak at that of its parent.
func resetOwnPeakMemory() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600)
}
