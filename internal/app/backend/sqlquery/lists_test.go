package sqlquery

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

// testLists runs what IN must do alike in both databases. url names an empty one.
func testLists(t *testing.T, url string) {
	const (
		in    = "SELECT id FROM people WHERE id IN (:ids) ORDER BY id"
		notIn = "SELECT id FROM people WHERE id not in ( :ids ) ORDER BY id"
		all   = `[{"id":1},{"id":2},{"id":3}]`
	)
	db := open(t, url, "", script)
	run(t, db,
		sqlStep(in, `{"ids":[1,3]}`, `[{"id":1},{"id":3}]`),
		sqlStep(notIn, `{"ids":[1,3]}`, `[{"id":2}]`),
		sqlStep(in, `{"ids":[]}`, `[]`),
		sqlStep(notIn, `{"ids":[]}`, all),
		sqlStep(in, `{"ids":[1,null]}`, `[{"id":1}]`),
		sqlStep(notIn, `{"ids":[1,null]}`, `[]`),
		sqlStep(in, `{}`, `[]`),
		sqlStep(notIn, `{}`, `[]`),
		sqlStep(notIn, `{"ids":null}`, `[]`),
		sqlStep(in, `{"ids":[`+strings.Repeat("9,", 70000)+`2]}`, `[{"id":2}]`),
		sqlStep("SELECT id FROM people WHERE :ids IS NULL OR id IN(:ids) ORDER BY id", `{}`, all),
		sqlStep("SELECT id FROM people WHERE name IN (:v)", `{"v":["b","a\",\"c","a' OR '1"]}`, `[{"id":2}]`),
		sqlStep("SELECT id FROM people WHERE name IN (:v)", `{"v":"c"}`, `[{"id":3}]`),
		sqlStep("SELECT id FROM people WHERE born IN (:v)", `{"v":["2001-02-03"]}`, `[{"id":1}]`),
		sqlStep("SELECT id FROM people WHERE id IN (:v)", `{"v":["2"]}`, `[{"id":2}]`),
		sqlStep("SELECT id FROM people WHERE id IN (:i, 3) ORDER BY id", `{"i":1}`, `[{"id":1},{"id":3}]`),
		sqlStep("DELETE FROM people WHERE id NOT IN (:v)", `{"v":[[1,2]]}`, "invalid: v: ..."),
		sqlStep("DELETE FROM people WHERE id NOT IN (:v)", `{"v":{"id":1}}`, "invalid: v: ..."),
		sqlStep("DELETE FROM people WHERE name NOT IN ('a', :v)", `{"v":["b"]}`, "invalid: v: ..."),
		sqlStep("INSERT INTO people (id, name) VALUES (9007199254740993, '7'), (9007199254740992, '8')", `{}`,
			`{"rows_affected":2}`),
		sqlStep(in, `{"ids":[9007199254740993]}`, `[{"id":9007199254740993}]`),
		sqlStep("SELECT name FROM people WHERE name IN (:ids)", `{"ids":[7]}`, `[{"name":"7"}]`),
		sqlStep("DELETE FROM people WHERE id NOT IN (:ids)", `{"ids":[1,3]}`, `{"rows_affected":3}`),
	)
	testExclusions(t, db)
}

// testExclusions sets a whole array against a column of plain text, and against one of JSON text.
func testExclusions(t *testing.T, db *Database) {
	const ids = `{"ids":[1,3]}`
	run(t, db,
		sqlStep("CREATE TABLE posts (title TEXT, tags TEXT)", `{}`, `{"rows_affected":0}`),
		sqlStep("INSERT INTO posts VALUES ('a', '[1,3]'), ('[draft] b', '[2]')", `{}`, `{"rows_affected":2}`),
	)
	conditions := []string{
		"%s <> :ids", ":ids != posts.%s", "%s IS DISTINCT FROM :ids", ":ids IS DISTINCT FROM %s", "(%s) <> (:ids)",
		"lower(%s) <> coalesce(:ids, '')", "%s <> (SELECT :ids)",
	}
	if db.dialect.postgres {
		conditions = append(conditions, "%s NOT IN (SELECT :ids)", "%s NOT IN (VALUES (:ids))")
	} else {
		conditions = append(conditions, "%s IS NOT :ids", "%s NOT IN (json(:ids))")
	}
	for _, condition := range conditions {
		plain, asJSON := fmt.Sprintf(condition, "title"), fmt.Sprintf(condition, "tags")
		run(t, db,
			sqlStep("SELECT title FROM posts WHERE "+asJSON, ids, `[{"title":"[draft] b"}]`),
			sqlStep("SELECT title FROM posts WHERE "+plain, ids, "tool-error: ...:ids...title holds plain text..."),
		)
	}
}

const collections = `{"ids":{"type":"array"},"doc":{"type":"object"},"pairs":{"type":"array","items":{"type":"array"}}}`

func TestACollectionWhereItCannotBeMeantIsAMistake(t *testing.T) {
	both := []string{
		"id NOT IN (0, :ids)", "id IN (:ids, 0)", "id NOT IN ((:ids))", "id IN :ids", "id IN (:doc)",
		"(a, b) IN (:pairs)", "name NOT LIKE :ids", "true LIMIT :ids", "true LIMIT 1 OFFSET :doc",
	}
	for url, conditions := range map[string][]string{
		"postgres://localhost/unused": both,
		"sqlite::memory:": append([]string{
			"id < :ids", ":ids >= id", "id = 1 + :doc", "id NOT IN (SELECT :ids)", "id NOT IN (VALUES (:ids))",
			"id NOT IN (coalesce(:ids, 0))", "id NOT IN (trim(:ids, '[]'))", "id NOT IN (CAST(:ids AS TEXT))",
			"id NOT IN (SELECT id FROM u UNION SELECT :ids)", "id NOT IN (:ids || '')",
			"id NOT IN (CASE WHEN a THEN :ids END)",
		}, both...),
	} {
		db := open(t, url, "", "")
		for _, condition := range conditions {
			settings := Settings{Database: db, Statement: "SELECT 1 FROM t WHERE " + condition}
			_, err := New(settings, backendtest.Params(t, collections))
			if err == nil {
				t.Errorf("%s: %s loads", url, condition)
			}
		}
	}
}

func TestACollectionWhereItCanBeMeantLoads(t *testing.T) {
	for url, statements := range map[string][]string{
		"postgres://localhost/unused": {
			"SELECT 1 FROM t WHERE id = ANY(:ids) AND doc @> :doc AND tags = :ids AND tags < :ids",
			"SELECT 1 FROM t WHERE name LIKE ANY(:ids) AND tags IN (:ids::text[], '{}')",
		},
		"sqlite::memory:": {
			"SELECT 1 FROM t WHERE id IN (SELECT value FROM json_each(:ids)) AND n > :doc ->> 'n'",
			"SELECT 1 FROM t WHERE id IN (1, json_array_length(:ids)) AND tags = json(:ids) LIMIT :doc->>'n'",
			"SELECT 1 FROM t WHERE id IN (SELECT id FROM u WHERE json_patch(doc, :doc) = doc)",
			"SELECT 1 FROM t WHERE id IN (json_extract(:doc, '$.id'), coalesce(:doc, '{}') ->> 'id', length(:ids))",
			"SELECT 1 FROM t WHERE id IN (SELECT value FROM json_each(coalesce(:ids, '[]'))) OR :ids IS NOT NULL",
			"SELECT 1 FROM t WHERE (id, tags) IN (VALUES (1, :ids)) OR coalesce(:ids, '[]') = '[]'",
			"SELECT 1 FROM t WHERE id IN (SELECT iif(:ids IS NULL, id, 0) FROM u WHERE instr(:ids, name))",
			"UPDATE t SET (tags, doc) = (:ids, :doc), more = coalesce(:ids, more)",
			"INSERT INTO t VALUES (:ids, :doc) ON CONFLICT DO UPDATE SET tags = :ids, doc = :doc",
		},
	} {
		db := open(t, url, "", "")
		for _, statement := range statements {
			r, err := New(Settings{Database: db, Statement: statement}, backendtest.Params(t, collections))
			if err != nil {
				t.Errorf("%s: %v", statement, err)
			}
			for _, warning := range r.Warnings {
				if !strings.Contains(warning.Message, "passed nowhere") {
					t.Errorf("%s: %v", statement, warning)
				}
			}
		}
	}
}

func TestSQLiteComparesACollectionOnlyWithText(t *testing.T) {
	db := open(t, "sqlite::memory:", "", script)
	for _, condition := range []string{
		"id IS NOT :ids", "id IS :ids", ":ids IS NOT id", "id IS NOT DISTINCT FROM :ids", "id NOT IN (json(:ids))",
		"id <> json(:ids)", "(id) <> :ids", "rowid <> :ids",
	} {
		run(t, db, sqlStep("SELECT id FROM people WHERE "+condition, `{"ids":[1]}`, "tool-error: ...holds numbers..."))
	}
	run(t, db,
		sqlStep("DELETE FROM people WHERE id <> :ids", `{"ids":[1]}`,
			"tool-error: ...:ids...column id holds numbers..."),
		sqlStep(`DELETE FROM people AS p WHERE :v != p."ID"`, `{"v":[1]}`, "tool-error: ...:v...holds numbers..."),
		sqlStep("SELECT id FROM people WHERE id = :v", `{"v":1}`, `[{"id":1}]`),
		sqlStep("UPDATE people SET name = :ids WHERE id = 2", `{"ids":[1,2]}`, `{"rows_affected":1}`),
		sqlStep("SELECT id FROM people WHERE name = :ids", `{"ids":[1,2]}`, `[{"id":2}]`),
	)
	settings := Settings{Database: db, Statement: "DELETE FROM people WHERE name != :ids"}
	r, err := New(settings, backendtest.Params(t, `{"ids":{"type":"array"}}`))
	if err != nil || len(r.Warnings) != 1 {
		t.Fatalf("got %v and the warnings %v", err, r.Warnings)
	}
	backendtest.Expect(t, r.Warnings[0].Message, ":ids is compared as one JSON text...IN (:ids)...")
}
