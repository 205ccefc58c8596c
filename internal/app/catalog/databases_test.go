package catalog_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
)

// writeWithScript writes a manifest, and schema.sql beside it.
func writeWithScript(t *testing.T, text, script string) string {
	t.Helper()
	path := write(t, text)
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "schema.sql"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestProbePreparesStatementsAndCreatesNothing(t *testing.T) {
	path := writeWithScript(t, `databases:
  new: {url: "sqlite:new.db", init: schema.sql}
  lost: {url: "sqlite:no/such/folder.db", init: schema.sql}
tools:
  - {name: a, description: d, sql: {database: lost, statement: SELECT name FROM people}}
  - {name: b, description: d, sql: {database: new, statement: SELECT nmae FROM people}}
  - {name: c, description: d, sql: {database: new, statement: DELETE FROM people}}
`, "CREATE TABLE people (name TEXT)")
	contain(t, open(t, path).Probe(t.Context()),
		":6: the statement of b: SQL logic error: no such column: nmae",
		`:3: the database "lost" does not answer, so its statements are not checked`)
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), "new.db")); err == nil {
		t.Error("the probe created the database")
	}
}

const greeting = `databases: {db: {url: "sqlite::memory:", init: schema.sql}}
tools: [{name: read, description: d, sql: {database: db, statement: SELECT s FROM t}}]`

func TestProbeNamesAScriptThatFails(t *testing.T) {
	set := open(t, writeWithScript(t, greeting, "CREATE TABEL t (s)"))
	contain(t, set.Probe(t.Context()), ":1: the `init` of the database \"db\" fails")
}

func TestAScriptMustBeUTF8(t *testing.T) {
	for script, line := range map[string]int{
		"-- Seed\r\nCREATE TABLE t AS SELECT 'caf\xe9' AS s": 2,
		"\uFEFFCREATE TABLE t AS SELECT 'caf\xe9' AS s":      1,
		"-\x00-\x00\n\x00": 1,
	} {
		_, err := catalog.Open(t.Context(), writeWithScript(t, greeting, script), quiet)
		message := fmt.Sprint(err)
		if !strings.Contains(message, fmt.Sprintf("line %d of ", line)) ||
			!strings.Contains(message, "schema.sql is not UTF-8") {
			t.Errorf("%q gives %v", script, err)
		}
	}
}

func TestManyRowsAreCutBetweenRowsAndCountedTruly(t *testing.T) {
	call := serve(t, open(t, writeWithScript(t, `databases: {db: {url: "sqlite::memory:", init: schema.sql}}
tools:
  - {name: capped, description: d, sql: {database: db, statement: SELECT * FROM t ORDER BY id}}
  - {name: uncapped, description: d, sql: {database: db, statement: SELECT * FROM t ORDER BY id, max_rows: 5000}}
`, `CREATE TABLE t AS WITH RECURSIVE c(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM c WHERE id < 3000)
	SELECT id, printf('%.150c', 'x') AS text FROM c`)), false)

	for tool, note := range map[string]string{
		"capped":   "Only the first %d items of result are shown; the output was longer.",
		"uncapped": "Only the first %d of the 3000 items of result are shown.",
	} {
		var answer struct {
			Result []struct {
				ID   int
				Text string
			}
			Truncated bool
			Note      string
		}
		if err := json.Unmarshal([]byte(call(tool, `{}`)), &answer); err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		arrived := len(answer.Result)
		if arrived < 300 || !answer.Truncated || answer.Note != fmt.Sprintf(note, arrived) {
			t.Errorf("%s: %d rows arrive, with the note %q", tool, arrived, answer.Note)
		}
		for i, row := range answer.Result {
			if row.ID != i+1 || len(row.Text) != 150 {
				t.Fatalf("%s: row %d is %v", tool, i+1, row)
			}
		}
	}
}
