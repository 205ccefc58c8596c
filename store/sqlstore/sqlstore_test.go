package sqlstore_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// How the databases behave as stores is tested in package store. Here is what
// can go wrong around them.

// childVariable makes the test binary a process that opens a store and writes to it.
const childVariable = "SQLSTORE_TEST_CHILD"

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	location := os.Getenv(childVariable)
	if location == "" {
		m.Run()
		return
	}
	fmt.Print("!")
	_, _ = io.ReadAll(os.Stdin) // All children start when their stdin closes.
	s, err := sqlstore.Open(context.Background(), location)
	if err == nil {
		_, err = request(context.Background(), s)
	}
	if err != nil {
		panic(err)
	}
}

// request makes a new request.
func request(ctx context.Context, s *store.Store) (*calls.Call, error) {
	w := calls.NewWorker((*calls.Store)(s), quiet)
	defer w.Close()
	return w.Open(ctx, calls.Proposal{
		Request:  approval.Request{ID: rand.Text(), Arguments: []byte(`{}`)},
		Identity: calls.Identity{Arguments: rand.Text()}, Reviewed: true, Inbox: true, Keep: time.Hour,
	}, calls.Start{})
}

func open(t *testing.T, location string) *store.Store {
	t.Helper()
	s, err := sqlstore.Open(t.Context(), location)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func tempFile(t *testing.T) string { return filepath.Join(t.TempDir(), "state.db") }

func execute(t *testing.T, driver, location, statement string, args ...any) {
	t.Helper()
	db, err := sql.Open(driver, location)
	check(t, err)
	defer db.Close()
	_, err = db.Exec(statement, args...)
	check(t, err)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one that says %q", err, text)
	}
}

func openTogether(t *testing.T, location string) {
	const processes = 6
	var children []*exec.Cmd
	gate, release, err := os.Pipe()
	check(t, err)
	defer gate.Close()
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), childVariable+"="+location, "GORACE=atexit_sleep_ms=0")
		child.Stdin, child.Stderr = gate, os.Stderr
		ready, err := child.StdoutPipe()
		check(t, err)
		check(t, child.Start())
		_, err = ready.Read(make([]byte, 1))
		check(t, err)
		children = append(children, child)
	}
	check(t, release.Close())
	for _, child := range children {
		check(t, child.Wait())
	}
	if calls, err := open(t, location).List(t.Context(), store.Filter{}); len(calls) != processes {
		t.Errorf("the store has %d requests, want %d (%v)", len(calls), processes, err)
	}
}

func TestProcessesCreateAStoreTogether(t *testing.T) {
	for range 3 {
		openTogether(t, filepath.Join(t.TempDir(), "new", "state.db"))
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no mode")
	}
	dir := filepath.Join(t.TempDir(), "a ?#%20 é")
	_, err := request(t.Context(), open(t, "sqlite:"+filepath.Join(dir, "state.db")))
	check(t, err)
	for _, name := range []string{".", "state.db", "state.db-wal", "state.db-shm"} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %s", name, info.Mode())
		}
	}
}

func TestARefusedFileIsNotAltered(t *testing.T) {
	for why, spoil := range map[string]func(path string){
		"newer release": func(path string) {
			execute(t, "sqlite", path, "INSERT INTO mcp_tools_version VALUES (1000)")
		},
		"not a database": func(path string) {
			check(t, os.WriteFile(path, bytes.Repeat([]byte("notes\n"), 1000), 0o600))
		},
		"malformed": func(path string) { check(t, os.Truncate(path, 5000)) },
	} {
		path := tempFile(t)
		check(t, open(t, path).Close())
		spoil(path)
		before, err := os.ReadFile(path)
		check(t, err)

		_, err = sqlstore.Open(t.Context(), path)
		wantError(t, err, why)
		wantError(t, err, path)
		after, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(filepath.Dir(path)); !bytes.Equal(before, after) || len(files) != 1 {
			t.Errorf("%s: the store was altered; its folder has %v", why, files)
		}
	}
}

func TestBadLocations(t *testing.T) {
	file := tempFile(t)
	check(t, os.WriteFile(file, nil, 0o600))
	for location, want := range map[string]string{
		"":                              "give the path",
		":memory:":                      "give the path",
		filepath.Dir(file):              "is a folder",
		filepath.Join(file, "state.db"): file,
		"mysql://u:hunter2@db/x":        "mysql:// is not a store",
		"postgres://u:hunter2%zz@db/x":  "percent-encoded",
	} {
		_, err := sqlstore.Open(t.Context(), location)
		if wantError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q has the password", err)
		}
	}
}

func TestAHeldLockIsNamed(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	c, err := request(t.Context(), s)
	check(t, err)
	other, err := sql.Open("sqlite", path+"?_txlock=immediate")
	check(t, err)
	defer other.Close()
	tx, err := other.Begin()
	check(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err = s.Review(ctx, c.ID, approval.Decision{})
	wantError(t, err, "another process holds the store's lock")
	_, err = s.Get(t.Context(), c.ID)
	check(t, err)
	check(t, tx.Rollback())
	_, err = s.Review(t.Context(), c.ID, approval.Decision{})
	check(t, err)
}

func TestADamagedRecordDoesNotStopPruning(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	c, err := request(t.Context(), s)
	check(t, err)
	execute(t, "sqlite", path, "UPDATE mcp_tools_calls SET body = '{', expires_at = 0, keep_until = 0")
	_, err = s.Review(t.Context(), c.ID, approval.Decision{Approved: true})
	wantError(t, err, "is damaged")
	check(t, s.Prune(t.Context()))
	_, err = s.Get(t.Context(), c.ID)
	wantError(t, err, "no such request")
	execute(t, "sqlite", path, "CREATE TABLE no_payload_is_left (n CHECK (n = 0));"+
		"INSERT INTO no_payload_is_left SELECT count(*) FROM mcp_tools_payloads")
}

func TestPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	t.Run("processes migrate together", func(t *testing.T) { openTogether(t, server.NewDatabase(t)) })
	t.Run("a newer store is refused", func(t *testing.T) {
		url := server.NewDatabase(t)
		open(t, url)
		execute(t, "pgx", url, "INSERT INTO mcp_tools_version VALUES (1000)")
		_, err := sqlstore.Open(t.Context(), url)
		wantError(t, err, "newer release")
	})
	t.Run("service resumes after an outage", func(t *testing.T) {
		s := open(t, server.URL)
		c, err := request(t.Context(), s)
		check(t, err)

		server.Stop()
		if _, err := s.Review(t.Context(), c.ID, approval.Decision{}); err == nil || s.Ping(t.Context()) == nil {
			t.Error("a stopped server answers")
		}
		_, err = sqlstore.Open(t.Context(), strings.Replace(server.URL, "@", ":hunter2@", 1))
		if wantError(t, err, "postgres://127.0.0.1"); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q has the password", err)
		}

		server.Restart()
		_, err = s.Review(t.Context(), c.ID, approval.Decision{})
		check(t, err)
	})
}
