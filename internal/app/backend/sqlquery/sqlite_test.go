package sqlquery

import (
	"context"
	"database/sql"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func TestSQLiteRefusalsReachTheModelAndChangeNothing(t *testing.T) {
	db := open(t, "sqlite::memory:", "", `
		CREATE TABLE t (id INTEGER PRIMARY KEY, n INT);
		CREATE TRIGGER cap BEFORE INSERT ON t BEGIN
			SELECT RAISE(ABORT, 'credit limit exceeded') WHERE new.n = 100;
			SELECT RAISE(FAIL, 'failed half way') WHERE new.n = 200;
			SELECT RAISE(ROLLBACK, 'rolled back') WHERE new.n = 300;
		END;`)
	const insert = "INSERT INTO t (n) VALUES (1), (:i)"
	run(t, db,
		sqlStep(insert, `{"i":100}`, "tool-error: the database refused the change: credit limit exceeded"),
		sqlStep(insert, `{"i":200}`, "tool-error: the database refused the change: failed half way"),
		sqlStep(insert, `{"i":300}`, "tool-error: the database refused the change: rolled back"),
		sqlStep("INSERT OR FAIL INTO t (id) VALUES (7), (7)", `{}`, "tool-error: ...UNIQUE..."),
		sqlStep("INSERT INTO t (id) VALUES (:s)", `{"s":"order-17"}`, "tool-error: ...: datatype mismatch"),
		sqlStep("SELECT json(:s)", `{"s":"{"}`, "tool-error: the database refused the statement: malformed JSON"),
		sqlStep("SELECT abs(:i)", `{"i":-9223372036854775808}`, "tool-error: ...: integer overflow"),
		sqlStep("INSERT INTO t (n) VALUES (1) RETURNING zeroblob(40000000)", `{}`,
			"tool-error: a row is over 32 MiB..."),
		sqlStep("SELECT count(*) AS n FROM t", `{}`, `[{"n":0}]`),
		sqlStep("SELECT unhex(:s) = x'00ff' AS same", `{"s":"00FF"}`, `[{"same":1}]`),
		sqlStep("VACUUM", `{}`, `{"rows_affected":0}`),
		sqlStep("SELECT :s AS s WHERE :s IN (:v)", `{"s":"a\u0000b","v":["a\u0000b"]}`, `[{"s":"a\u0000b"}]`),
	)
}

func TestSQLiteWriteThatTimesOutLeavesNoTransactionOpen(t *testing.T) {
	db := open(t, "sqlite::memory:", "", "CREATE TABLE t (x INT)")
	count := sqlStep("SELECT count(*) AS n FROM t", `{}`, `[{"n":0}]`)
	run(t, db, count)
	r, _ := New(Settings{Database: db, Statement: "INSERT INTO t " + endless}, backendtest.Params(t, params))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	backendtest.Expect(t, backendtest.Call(ctx, t, r, `{}`), "failed: context deadline exceeded")
	run(t, db, count, sqlStep("WITH v(x) AS (VALUES (1)) INSERT INTO t SELECT x FROM v", `{}`, `{"rows_affected":1}`))
}

func TestSQLiteWritersThatWaitDoNotHoldUpReaders(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	db := open(t, "sqlite:"+path, "", script)
	run(t, db, commonSteps[0])
	other, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if _, err := other.ExecContext(t.Context(), "BEGIN IMMEDIATE"); err != nil {
		t.Fatal(err)
	}

	writer, _ := New(Settings{Database: db, Statement: "DELETE FROM pets"}, backendtest.Params(t, params))
	const read = "SELECT 1 AS n FROM people LIMIT 1"
	reader, _ := New(Settings{Database: db, Statement: read}, backendtest.Params(t, params))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { backendtest.Call(ctx, t, writer, `{}`) })
	}
	// Many reads, so that some come after every writer has begun to wait.
	for i := 0; i < 300 && !t.Failed(); i++ {
		backendtest.Expect(t, backendtest.Call(ctx, t, reader, `{}`), `[{"n":1}]`)
	}
	cancel()
	writers.Wait()
}
