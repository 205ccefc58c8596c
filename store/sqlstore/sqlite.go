package sqlstore

import (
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
	serial:     "INTEGER PRIMARY KEY AUTOINCREMENT",
	now:        "CAST(round(unixepoch('subsec') * 1000) AS INTEGER) * 1000",
	each:       "SELECT value FROM json_each(%s)",
	hasVersion: "SELECT count(*) FROM sqlite_schema WHERE name = 'mcp_tools_version'",
	setup:      "PRAGMA journal_mode = WAL",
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
	db := &database{dialect: sqliteDialect, name: path, writers: make(chan struct{}, 1)}
	for _, p := range []struct {
		pool        **sql.DB
		size        int
		synchronous string
	}{{&db.read, 2, "NORMAL"}, {&db.durable, 1, "FULL"}, {&db.relaxed, 1, "NORMAL"}} {
		// SQLite's own wait for a lock cannot be cancelled, so it is kept short
		// and repeated by patiently.
		settings := url.Values{
			"mode": {"rw"}, "_txlock": {"immediate"},
			"_pragma": {"busy_timeout(20)", "synchronous(" + p.synchronous + ")"},
		}
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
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
