package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

// A lineWriter passes on each line of a log.
type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) {
	w <- string(bytes.TrimSpace(line))
	return len(line), nil
}

func TestNothingWaitsInSilenceOrForGood(t *testing.T) {
	sqlite := filepath.Join(t.TempDir(), "state.db")
	postgres := pgtest.Start(t).URL
	write := func(ctx context.Context, db *database) error { return db.Write(ctx, true, putMeter("row")) }
	read := func(ctx context.Context, db *database) error {
		_, err := db.Log(ctx, storage.LogQuery{})
		return err
	}
	for name, c := range map[string]struct {
		location, lock, want string
		use                  func(context.Context, *database) error
	}{
		"a write to SQLite":     {sqlite, "DELETE FROM mcp_tools_log", "resume it or end it", write},
		"a write to PostgreSQL": {postgres, "LOCK mcp_tools_meters", "did not answer", write},
		"a read of PostgreSQL":  {postgres, "LOCK mcp_tools_log", "did not answer", read},
	} {
		t.Run(name, func(t *testing.T) {
			db := openDatabase(t, c.location)
			holder, err := openDatabase(t, c.location).durable.BeginTx(t.Context(), nil)
			must(t, err)
			defer holder.Rollback() //nolint:errcheck // The test is over.
			_, err = holder.Exec(c.lock)
			must(t, err)

			log := make(lineWriter, 10)
			defer slog.SetDefault(slog.Default())
			slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
			usualNotice, usualLimit := noticeAfter, giveUpAfter
			defer func() { noticeAfter, giveUpAfter = usualNotice, usualLimit }()
			noticeAfter, giveUpAfter = time.Millisecond, time.Second

			err = c.use(t.Context(), db)
			if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v, want a timeout that says %q", err, c.want)
			}
			if len(log) != 1 || !strings.Contains(<-log, "waiting for the store") {
				t.Error("the wait was not announced once")
			}
		})
	}
}

func TestFilesThatChangeDuringATransactionLeaveItInDoubt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	db := openDatabase(t, path)
	err := db.Write(t.Context(), true, func(tx storage.Tx) error {
		if err := os.Remove(path + "-wal"); err != nil {
			t.Skipf("this system keeps an open file from being deleted: %v", err)
		}
		return putMeter("row")(tx)
	})
	if !errors.Is(err, storage.ErrCommitUnknown) || !errors.Is(err, storage.ErrFilesChanged) {
		t.Errorf("error = %v, want a commit in doubt because the files changed", err)
	}
}
