package sqlstore

import (
	"path/filepath"
	"testing"
)

func TestACommitWaitsForAReaderOfARestoredStore(t *testing.T) {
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
	written := make(chan error, 1)
	go func() { written <- db.Write(t.Context(), true, putMeter("beside a reader")) }()

	// SQLite turns new readers away while a commit waits. Each refusal takes a millisecond.
	for refusals := 0; refusals < 20 && len(written) == 0; {
		if _, err := db.files.holder.Exec("SELECT count(*) FROM sqlite_schema"); db.busy(err) {
			refusals++
		}
	}
	must(t, reading.Close())
	must(t, <-written)
}
