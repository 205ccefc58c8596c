package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// sqliteFiles notices when a store's names stop leading to the files that this
// process has open. SQLite would go on using those, unseen by any process that
// opens the store later, and each of the two could spend the same approval.
//
// It never opens a file itself: closing one would drop this process's locks on it.
// The methods waitForReaders, verify and close do nothing on nil.
type sqliteFiles struct {
	// path is as the user gave it. SQLite keeps the side files beside resolved,
	// which has no symbolic links.
	path, resolved string
	// opened is written only while the store is being opened.
	opened map[string]fs.FileInfo
	// lacksWAL says that the store is in another journal mode, as one that was restored from a dump is.
	lacksWAL bool
	// holder has one connection that lasts as long as the store. It keeps SQLite
	// from deleting the side files, and the system from reusing their identities.
	holder *sql.DB
	// changed stays set, since a file that comes back may have been used meanwhile.
	changed atomic.Pointer[error]
}

func watchFiles(path string) (*sqliteFiles, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &sqliteFiles{path: path, resolved: resolved, opened: map[string]fs.FileInfo{path: info}}, nil
}

// hold opens the side files, and notes which ones they are.
func (f *sqliteFiles) hold(ctx context.Context) error {
	var tables int
	if err := f.holder.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil {
		return err
	}
	for _, path := range []string{f.resolved + "-wal", f.resolved + "-shm"} {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			f.lacksWAL = true
			continue
		}
		if err != nil {
			return err
		}
		f.opened[path] = info
	}
	return nil
}

// waitForReaders is for a transaction that has just begun. Without WAL, its commit must wait until nobody reads,
// and retryBusy cannot repeat a commit. The store is not put in WAL mode, since it may be a backup.
// The connection keeps the longer wait, for its next BEGIN too. Callers can still leave the queue at once.
func (f *sqliteFiles) waitForReaders(ctx context.Context, tx *sql.Tx) error {
	if f == nil || !f.lacksWAL {
		return nil
	}
	_, err := tx.ExecContext(ctx, "PRAGMA busy_timeout = 1000")
	return err
}

// verify returns an error unless each name still leads to the file that was opened.
func (f *sqliteFiles) verify() error {
	if f == nil {
		return nil
	}
	if err := f.changed.Load(); err != nil {
		return *err
	}
	for path, opened := range f.opened {
		current, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return f.refuse(path + " is gone")
		case err != nil:
			return err
		case !os.SameFile(opened, current):
			return f.refuse(path + " is another file")
		case path == f.path && hardLinks(current) > 1:
			// Each name would have side files of its own.
			return f.refuse(path + " has a second name, a hard link, which must be removed")
		}
	}
	return nil
}

func (f *sqliteFiles) refuse(why string) error {
	err := fmt.Errorf("%w: %s; stop every process that uses the store, start them again, "+
		"and revoke any approval whose tool has already run", storage.ErrFilesChanged, why)
	f.changed.Store(&err)
	return err
}

// close must follow the closing of every other connection. The last one to close
// copies its log into the database and deletes the log by name. That rescues a
// deleted log, but would destroy what another process has written under that name
// since. In that case the connection stays open until the process ends.
func (f *sqliteFiles) close() error {
	if f == nil {
		return nil
	}
	if errors.Is(f.verify(), storage.ErrFilesChanged) {
		log, err := os.Stat(f.resolved + "-wal")
		if err == nil && log.Size() > 0 {
			return nil
		}
	}
	return f.holder.Close()
}
