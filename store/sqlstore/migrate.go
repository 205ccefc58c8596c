package sqlstore

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// The number of migrations is the store's format version. A released migration
// never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the store up to date. Processes may do so at the same moment.
func (db *database) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// Looking first leaves a current store, and a newer one, untouched.
	var version int
	if err := db.retryBusy(ctx, func() (err error) {
		version, err = db.version(ctx, db.read, len(files))
		return err
	}); err != nil || version == len(files) {
		return err
	}
	if db.setup != "" {
		if err := db.retryBusy(ctx, func() error {
			_, err := db.relaxed.ExecContext(ctx, db.setup)
			return err
		}); err != nil {
			return err
		}
	}
	// A migration lost in a power cut is run again, and the first durable step takes it to the disk.
	return db.write(ctx, false, func(t *transaction) error {
		version, err := db.version(ctx, t.tx, len(files))
		if err == nil && db.beforeMigration != nil {
			err = db.beforeMigration(t, version)
		}
		for ; err == nil && version < len(files); version++ {
			err = t.apply(files[version], version+1)
		}
		return err
	})
}

// version returns the store's format version, unless that is beyond known.
func (db *database) version(ctx context.Context, q querier, known int) (int, error) {
	var tables, version int
	if err := q.QueryRowContext(ctx, db.hasVersion).Scan(&tables); err != nil || tables == 0 {
		return 0, err
	}
	err := q.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM mcp_tools_version").Scan(&version)
	if err != nil {
		return 0, err
	}
	if version > known {
		return 0, fmt.Errorf("a newer release wrote it (format %d; this one knows %d): upgrade mcp-tools, or use "+
			"another store", version, known)
	}
	return version, nil
}

func (t *transaction) apply(file string, version int) error {
	script, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	if err := t.exec("CREATE TABLE IF NOT EXISTS mcp_tools_version (version INTEGER PRIMARY KEY)"); err != nil {
		return err
	}
	inDialect := strings.NewReplacer("{{serial}}", t.db.serial, "{{numbered}}", t.db.numbered)
	if err := t.exec(inDialect.Replace(string(script))); err != nil {
		return fmt.Errorf("migration %d: %w", version, err)
	}
	for _, convert := range conversions[version] {
		if err := convert(t); err != nil {
			return fmt.Errorf("migration %d: %w", version, err)
		}
	}
	return t.exec("INSERT INTO mcp_tools_version (version) VALUES ($1)", version)
}

// conversions follow the script of the same version, and do what SQL cannot.
var conversions = map[int][]func(*transaction) error{2: {chainFormat1Log, convertFormat1Calls}}

// convertFormat1Calls takes one call at a time, since each may be large.
func convertFormat1Calls(t *transaction) error {
	index, err := t.Calls(storage.Query{Detail: storage.ColumnsOnly})
	if err != nil {
		return err
	}
	for _, indexed := range index {
		rows, err := t.Calls(storage.Query{IDs: []string{indexed.ID}})
		if err != nil {
			return err
		}
		row, err := calls.UpgradeFormat1(rows[0])
		if err != nil {
			return err
		}
		if err := t.exec("UPDATE mcp_tools_calls SET identity_key = $1 WHERE id = $2", row.Key, row.ID); err != nil {
			return err
		}
		if err := t.putCalls([]storage.Call{row}); err != nil {
			return err
		}
	}
	return nil
}
