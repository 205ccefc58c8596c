package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var sqliteDialect = dialect{
	serial:        "INTEGER PRIMARY KEY AUTOINCREMENT",
	numbered:      "INTEGER PRIMARY KEY",
	matches:       func(where *conditions, column, glob, _ string) { where.add(column+" GLOB %s", glob) },
	now:           "CAST(round(unixepoch('subsec') * 1000) AS INTEGER) * 1000",
	each:          "SELECT value FROM json_each(%s)",
	among:         "IN (SELECT value FROM json_each(%s))",
	hasVersion:    "SELECT count(*) FROM sqlite_schema WHERE name = 'mcp_tools_version'",
	rowsPerInsert: 4,
	setup:         "PRAGMA journal_mode = WAL",
	opened: func(ctx context.Context, db *database) error {
		return db.retryBusy(ctx, func() error { return db.files.hold(ctx) })
	},
	busy: func(err error) bool {
		var e *sqlite.Error
		return errors.As(err, &e) && e.Code()&0xff == sqlite3.SQLITE_BUSY
	},
	rolledBack: func(err error) bool {
		// After a failed sync, by contrast, the whole commit may be in the file.
		var e *sqlite.Error
		return errors.As(err, &e) && (e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_WRITE)
	},
}

func openSQLite(location string) (*database, error) {
	if location = strings.TrimPrefix(location, "sqlite:"); location == "" || location == ":memory:" {
		return nil, errors.New("give the path of a SQLite file, or a postgres:// URL")
	}
	path, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	db := &database{dialect: sqliteDialect, name: path}
	if db.files, err = watchFiles(path); err != nil {
		return nil, err
	}
	// EXTRA is FULL, and also durable in a restored store that is not in WAL mode.
	for _, p := range []struct {
		pool        **sql.DB
		size        int
		synchronous string
	}{{&db.read, 2, "NORMAL"}, {&db.durable, 1, "EXTRA"}, {&db.relaxed, 1, "NORMAL"}, {&db.files.holder, 1, "NORMAL"}} {
		// SQLite's own wait for a lock cannot be cancelled, so it is kept short
		// and repeated by retryBusy. Without fullfsync, macOS leaves a commit in
		// the drive's cache.
		settings := url.Values{
			"mode": {"rw"}, "_txlock": {"immediate"},
			"_pragma": {"busy_timeout(1)", "foreign_keys(ON)", "synchronous(" + p.synchronous + ")", "fullfsync(1)"},
		}
		rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
		uri := url.URL{Scheme: "file", Path: rooted, RawQuery: settings.Encode()}
		connector, err := sqlite.NewConnector(uri.String())
		if err != nil {
			return nil, err
		}
		*p.pool = sql.OpenDB(preparing{connector})
		(*p.pool).SetMaxOpenConns(p.size)
	}
	return db, nil
}

// creating keeps this process from locking a new file before its maker has closed it.
var creating sync.Mutex

// createPrivate makes a missing store readable by its user alone: whoever can
// write it can approve. SQLite gives its side files the same mode.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := createFolder(filepath.Dir(path)); err != nil {
		return err
	}
	// An existing file is not opened here: closing it would drop the locks that
	// other connections of this process hold on it.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		return f.Close()
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file in it, such as state.db", path)
	}
	return nil
}

// createFolder makes a folder and its missing parents, and takes their names to
// the disk. SQLite syncs only the names inside the store's own folder.
func createFolder(folder string) error {
	parent := filepath.Dir(folder)
	_, err := os.Stat(folder)
	if !errors.Is(err, fs.ErrNotExist) || parent == folder {
		return os.MkdirAll(folder, 0o700) // It has the right error for a file in the way.
	}
	if err := createFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	// Not every system can open or sync a folder, and SQLite ignores that too.
	if f, err := os.Open(parent); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
	return nil
}
