package sqlstore

import (
	"path/filepath"
	"testing"
)

func TestARestoredStoreCommitsBesideAReader(t *testing.T) {
	original := openDatabase(t, filepath.Join(t.TempDir(), "original.db"))
	backup := filepath.Join(t.TempDir(), "backup.db")
	_, err := original.relaxed.Exec("VACUUM INTO $1", backup)
	must(t, err)

	db := openDatabase(t, backup)
	reading, err := db.read.Query("SELECT name FROM sqlite_schema")
	must(t, err)
	defer reading.Close()
	if !reading.Next() {
		t.Fatalf("the backup has no tables: %v", reading.Err())
	}
	must(t, db.Write(t.Context(), true, putMeter("beside a reader")))
}
